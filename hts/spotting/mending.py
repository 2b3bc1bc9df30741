"""Joining lines that the detector broke, and cutting those that it ran across a gutter."""

import itertools

import numpy as np
import shapely

from hts.arrays import Array
from hts.geometry import align, bezier, polygons
from hts.spotting import layout
from hts.spotting.detection import Lines
from hts.spotting.order import upright
from hts.spotting.recognition import Reading
from hts.spotting.words import cut_words

BREAK = 0.25  # Pieces of one line are less than this many heights apart.
GUTTER = 0.75  # The least width of a gutter, in line heights.
COLUMN = 5  # The least length of a line on each side of one.
ROWS_SEEN = 7  # How far up and down a gutter is followed.


def regroup(found: Lines, parts: dict[int, list[Reading]]) -> tuple[Lines, list[Reading]]:
    """The readings that have replaced each line, and for each of them the line that it came from."""
    origins = np.array([index for index, own in parts.items() for _ in own], int)
    return found.take(origins), [reading for own in parts.values() for reading in own]


def join_pieces(found: Lines) -> Lines:
    """With pieces that overlap or touch end to end as one line, so that no letter is read twice."""
    curves, (length, height) = found.curves, bezier.size(found.curves)
    centres = bezier.sample(curves, 9).mean(1) @ [1, 1j]
    start, end = (shapely.points(z.real, z.imag) for z in (centres[:, 0], centres[:, -1]))
    i, j = shapely.STRtree(start).query(end, "dwithin", 1.5 * height)
    heading = np.exp(1j * np.angle(centres[i, -1] - centres[i, -2]))
    jump = (centres[j, 0] - centres[i, -1]) / heading / np.minimum(height[i], height[j])
    turn = np.abs(np.angle((centres[j, 1] - centres[j, 0]) / heading))
    follows = (
        (jump.real < BREAK) & (np.abs(jump.imag) < 0.25) & (turn < 0.2) & (np.abs(np.log(height[i] / height[j])) < 0.25)
    )
    follows &= (np.minimum(length[i], length[j]) > 1.5 * height[i]) & (np.abs(curves[i] - curves[j]).max((1, 2, 3)) > 0)
    follows &= np.abs(np.angle((centres[j, -1] - centres[j, 0]) / (centres[i, -1] - centres[i, 0] + 1e-9))) < 0.2
    groups = layout.connected(len(curves), np.stack([i, j], 1)[follows])
    if len(groups) == len(curves):
        return found
    joined = found.take(np.array([max(group, key=length.__getitem__) for group in groups]))
    for row, group in enumerate(groups):
        if len(group) > 1:
            group.sort(key=lambda k: (centres[k, 4] / complex(*bezier.chord(joined.curves[row]))).real)
            sides = bezier.sample(curves[group], 8)
            joined.curves[row] = polygons.fit_line([sides[0, :, :-2], *sides[1:-1, :, 2:-2], sides[-1, :, 2:]])
    return joined


def _word_spans(readings: list[Reading], curves: Array) -> tuple[Array, Array, Array]:
    """Each word's line (W,), and its ends as indices into that reading (W, 2) and in the levelled page (W, 2, 2)."""
    words = cut_words(readings)
    ends = np.stack([words.starts, words.starts + words.lengths - 1], 1)
    u = words.boxes[ends, [0, 2]]
    points = align.to_image(curves[words.owners], np.stack([u, np.full_like(u, 0.5)], -1))
    return words.owners, words.places[ends], points @ upright(curves)


def _part(reading: Reading, first: int, last: int) -> Reading:
    own = slice(first, last + 1)
    low, high = reading.outlines[first, 0], reading.outlines[last, 2]
    points = np.stack(np.meshgrid(np.linspace(low, high, 8), [0.0, 1]), -1)
    shift, span = np.array([low, 0, low, 0]), np.array([high - low, 1, high - low, 1]).clip(1e-6)
    boxes, outlines = ((box[own] - shift) / span for box in (reading.boxes, reading.outlines))
    curves = bezier.fit(align.to_image(reading.curves, points))
    return Reading(curves, reading.classes[own], reading.scores[own], boxes, outlines, reading.clarity)


def cut_at_gutters(found: Lines, readings: list[Reading]) -> tuple[Lines, list[Reading]]:
    """Cut a line at a wide space if the rows above and below leave it blank, and begin a word at its end too."""
    if len(readings) < 4:
        return found, readings
    curves = np.stack([reading.curves for reading in readings])
    (length, height), (owners, ends, words) = bezier.size(curves), _word_spans(readings, curves)
    spans, places = (np.split(x, np.searchsorted(owners, range(1, len(readings)))) for x in (ends, words))
    opens_line = np.diff(owners, prepend=-1) > 0
    tree = None
    parts: dict[int, list[Reading]] = {index: [reading] for index, reading in enumerate(readings)}
    for index in np.flatnonzero(length > 2 * COLUMN * height).tolist():
        (left, right), unit = places[index][..., 0].T, height[index]
        gaps, cuts = left[1:] - right[:-1], []
        for k in np.flatnonzero(gaps > GUTTER * unit).tolist():
            x, y = places[index][k + 1, 0]
            if min(right[k] - left[0], right[-1] - x) < COLUMN * unit:
                continue
            tree = tree or shapely.STRtree(shapely.linestrings(words))
            near = tree.query(shapely.box(x - 0.6 * unit, y - ROWS_SEEN * unit, x + 0.3 * unit, y + ROWS_SEEN * unit))
            rise, aligned = words[near, 0, 1] - y, words[near, 0, 0] > x - 0.3 * unit
            blocked = rise[~aligned]
            clear = (rise > blocked[blocked < 0].max(initial=-np.inf)) & (
                rise < blocked[blocked > 0].min(initial=np.inf)
            )
            beginnings = opens_line[near[aligned & clear]]
            # Fixed-width text lines its spaces up too, but they are all of one width.
            if beginnings.sum() >= 2 or (len(beginnings) >= 5 and gaps[k] > 1.3 * np.median(gaps)):
                cuts.append(k + 1)
        if cuts:
            runs = itertools.pairwise([0, *cuts, len(left)])
            parts[index] = [_part(readings[index], spans[index][a, 0], spans[index][b - 1, 1]) for a, b in runs]
    return regroup(found, parts)
