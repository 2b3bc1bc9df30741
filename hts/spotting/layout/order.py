"""Reading order: columns one after another, tables row by row, and tilted pages as if upright."""

import itertools

import cv2
import numpy as np

from hts.arrays import Array
from hts.geometry import bezier
from hts.geometry.polygons import bounds

MAX_CELL_ASPECT = 10  # Single lines shorter than this many heights may be a table's cells.
MIN_CELL_SHARE = 0.6  # Of a column's paragraphs that are such cells, for it to be a table's.
MIN_DESKEWED_LINES = 6
SLOPES = np.linspace(-0.03, 0.03, 41)  # That are tried, about the lines' own mean.
PROFILE_BIN, SLOPE_PENALTY = 0.08, 2  # The first is in line heights. The second is a share of sharpness for each unit.


def upright(curves: Array) -> Array:
    """The rotation (2, 2), applied as `points @ rotation`, that levels most of the lines (N, 2, 4, 2)."""
    # Take the trial direction that the most text runs near to, favouring rightwards, then the mean of that text.
    chords = bezier.chord(curves) @ [1, 1j]
    angles, lengths = np.angle(chords), np.abs(chords)
    trials = np.linspace(-np.pi, np.pi, 24, endpoint=False)
    support = (np.cos(angles - trials[:, None]).clip(0) ** 8 * lengths).sum(1) * (2 + np.cos(trials))
    near = np.cos(angles - trials[support.argmax()]) > 0.8
    return _rotation(np.angle(chords[near].sum()))


def deskewed(curves: Array) -> Array:
    """As `upright`, refined by projection profiles: short lines say little of a page's tilt, but their rows do."""
    rough, (length, height) = upright(curves), bezier.size(curves)
    if len(curves) < MIN_DESKEWED_LINES:
        return rough
    # Take points along the lines, more of them on longer ones.
    unit, counts = np.median(height), np.clip(length / height / 3, 1, 16).astype(int)
    owners = np.repeat(np.arange(len(curves)), counts)
    t = (np.arange(len(owners)) - np.searchsorted(owners, owners) + 0.5) / counts[owners]
    x, y = (np.einsum("pk,pkd->pd", bezier.basis(t), curves.mean(1)[owners]) @ rough).T

    # The right slope gathers them into the fewest and fullest rows.
    bins = ((y - SLOPES[:, None] * x) / (PROFILE_BIN * unit)).astype(int)
    bins -= bins.min()
    width = int(bins.max()) + 1
    filled = np.bincount((bins + width * np.arange(len(SLOPES))[:, None]).ravel(), minlength=width * len(SLOPES))
    profiles = cv2.GaussianBlur(filled.reshape(-1, width).astype(np.float32), (7, 1), 0, borderType=cv2.BORDER_CONSTANT)
    sharpness = np.square(profiles).sum(1) * (1 - SLOPE_PENALTY * np.abs(SLOPES))
    return rough @ _rotation(np.arctan(SLOPES[sharpness.argmax()]))


def _rotation(angle: float) -> Array:
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def reading_order(curves: Array, paragraphs: list[list[int]], rotation: Array | None = None) -> list[list[int]]:
    """The paragraphs, as lists of indices into the lines (N, 2, 4, 2), with both levels sorted.

    `rotation` is that of `deskewed`, if it is known.
    """
    length, height = bezier.size(curves)
    slim = bezier.outline(bezier.sample(bezier.scale_height(curves, 0.5), 5))  # Neighbouring rows may overlap.
    points = slim @ (deskewed(curves) if rotation is None else rotation)
    boxes = np.array([bounds(points[lines].reshape(-1, 2)) for lines in paragraphs])
    single = np.array([len(lines) == 1 for lines in paragraphs])
    cells = single & (length < MAX_CELL_ASPECT * height)[[lines[0] for lines in paragraphs]]
    return [_sort_lines(curves, height, paragraphs[index]) for index in _cut(boxes, single, cells)]


def _sort_lines(curves: Array, height: Array, lines: list[int]) -> list[int]:
    if len(lines) == 1:
        return lines
    middle = bezier.sample(curves[lines], 3).mean(1)[:, 1] @ upright(curves[lines])
    reach = 0.2 * height[lines]
    rows = _runs(np.arange(len(lines)), middle[:, 1] - reach, middle[:, 1] + reach)
    return [lines[index] for row in rows for index in row[np.argsort(middle[row, 0])]]


def _runs(members: Array, low: Array, high: Array) -> list[Array]:
    """The members, split wherever their intervals from `low` to `high` leave a gap."""
    order = members[np.argsort(low[members], kind="stable")]
    return np.split(order, np.flatnonzero(low[order[1:]] > np.maximum.accumulate(high[order])[:-1]) + 1)


def _cut(boxes: Array, single: Array, cells: Array) -> list[int]:
    """Order boxes (P, 4) by cutting along gaps. `single` (P,) marks lone lines, and `cells` the short ones."""

    def columns(members: Array) -> list[Array]:
        return _runs(members, boxes[:, 0], boxes[:, 2])

    def is_table(parts: list[Array]) -> bool:
        """Whether some column is mostly short cells, each level with something in the column beside it."""
        for pair in itertools.pairwise(parts):
            for own, other in (pair, pair[::-1]):
                tops = np.sort(boxes[other, 1])
                slack = (boxes[own, 3] - boxes[own, 1]) / 2
                level = np.searchsorted(tops, boxes[own, 1] - slack) < np.searchsorted(tops, boxes[own, 1] + slack)
                if len(own) > 1 and (cells[own] & level).mean() > MIN_CELL_SHARE:
                    return True
        return False

    def is_header(band: Array, parts: list[Array]) -> bool:
        """Whether a row of single lines is all that makes columns of what is below it."""
        return bool(single[band].all()) and sum(not np.isin(part, band).all() for part in parts) == 1

    def is_caption(above: Array, band: Array, below: Array | None) -> bool:
        """Whether a band is one line that heads what is below it, which ends the columns above."""
        if below is None or len(band) > 1 or not single[band[0]] or len(columns(np.r_[above, below])) > 1:
            return False
        return bool(boxes[below, 1].min() - boxes[band[0], 3] < boxes[band[0], 1] - boxes[above, 3].max())

    # A recursive XY-cut: by columns where there are any and they are not a table's, else by horizontal bands.
    order, pending = [], [np.arange(len(boxes))]
    while pending:
        members = pending.pop()
        parts, bands = columns(members), _runs(members, boxes[:, 1], boxes[:, 3])
        if len(parts) == 1:
            # Bands that share a gutter belong together, or columns would break wherever their gaps line up.
            parts = bands[:1]
            for band, below in itertools.zip_longest(bands[1:], bands[2:]):
                joined = np.concatenate([parts[-1], band])
                if len(columns(joined)) >= len(columns(parts[-1])) > 1 and not is_caption(parts[-1], band, below):
                    parts[-1] = joined
                else:
                    parts.append(band)
        elif len(bands) > 1 and (is_table(parts) or is_header(bands[0], parts)):
            parts = bands
        if len(parts) > 1:
            pending += reversed(parts)
        else:
            order += members[np.lexsort((boxes[members, 0], boxes[members, 1]))].tolist()
    return order
