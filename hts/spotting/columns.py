"""Lone characters, columns of digits and stacked letters.

One character has no long axis to tell the detector its direction, and a column of them lies on the border between
many lines and one. So these are read again, upright and as a whole, and the recognizer decides.
"""

from collections.abc import Callable

import numpy as np
import shapely

from hts.alphabet import SPACE, UNKNOWN, Alphabet
from hts.arrays import Array
from hts.geometry import align, bezier
from hts.geometry.polygons import bounds, box_corners
from hts.spotting import layout
from hts.spotting.detection import Lines
from hts.spotting.mending import regroup
from hts.spotting.recognition import Reading

Read = Callable[[Array], list[Reading]]  # Reads lines (N, 2, 4, 2) just as they run.
LONE = 1.35  # A line shorter than this many heights may be one character.
UPRIGHT_BONUS = 0.15  # How much worse a lone character may read upright, and still be taken so.
STACKED_GAP = 1.2  # Letters further apart than this many of their heights are rows, not a stacked word.
MISSED = 1.6  # The room that one more stacked letter takes, in widths of the column.
SURE = 0.75


def _boxes(curves: Array) -> Array:
    return bounds(bezier.outline(bezier.sample(curves, 5)))


def _letters(reading: Reading) -> Array:
    return np.flatnonzero(reading.classes != SPACE)


def _is_lone(readings: list[Reading]) -> Array:
    length, height = bezier.size(np.stack([reading.curves for reading in readings]))
    return (length < LONE * height) & np.array([len(_letters(reading)) < 2 for reading in readings])


def _stand_up(readings: list[Reading], read: Read) -> list[Reading]:
    """With each lone character that leans or lies read upright, unless that is much worse."""
    curves = np.stack([reading.curves for reading in readings])
    length, height = bezier.size(curves)
    leaning = np.abs(np.angle(bezier.chord(curves) @ [1, 1j])) > 0.15
    which = np.flatnonzero(leaning & (length < LONE * height))
    if not len(which):
        return readings
    boxes = _boxes(curves[which])
    centre, size = (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2]
    size *= np.sqrt((length * height)[which] / size.prod(1).clip(1e-6))[:, None]
    upright = read(np.stack(list(map(bezier.from_box, np.hstack([centre - size / 2, centre + size / 2])))))
    readings = list(readings)
    for index, reading in zip(which.tolist(), upright, strict=True):
        if len(_letters(reading)) == 1 and reading.merit() > max(0.5, readings[index].merit() - UPRIGHT_BONUS):
            readings[index] = reading
    return readings


def _chains(boxes: Array) -> list[list[int]]:
    """Groups of boxes (N, 4) that follow one another downwards, each from the top."""
    middle, width = boxes[:, ::2].mean(1), boxes[:, 2] - boxes[:, 0]
    reach = shapely.box(
        middle - 0.3 * width, boxes[:, 1] - 0.7 * width, middle + 0.3 * width, boxes[:, 3] + 0.7 * width
    )
    i, j = shapely.STRtree(reach).query(reach)
    alike = np.maximum(width[i], width[j]) < 2.5 * np.minimum(width[i], width[j])
    return [sorted(g, key=lambda k: boxes[k, 1]) for g in layout.connected(len(boxes), np.stack([i, j], 1)[alike])]


def _strips(curves: Array) -> Array:
    """Curves (4, 2, 4, 2) straight down a chain of lines (N, 2, 4, 2), with and without room for a missed end."""
    boxes, (length, height) = _boxes(curves), bezier.size(curves)
    points = bezier.sample(curves, 5).mean(1)
    points = np.where((length < LONE * height)[:, None, None], points.mean(1, keepdims=True), points).reshape(-1, 2)
    x, y = (points - points.mean(0)).T
    slope = x @ y / (y @ y + len(y) * height.mean() ** 2)
    width = np.average(np.minimum(height, boxes[:, 2] - boxes[:, 0]), weights=length)
    above, below = MISSED * width * np.array([[0, 1, 0, 1], [0, 0, 1, 1]])
    rows = np.linspace(boxes[:, 1].min() - above, boxes[:, 3].max() + below, 4, axis=1)
    centre = np.stack([points[:, 0].mean() + slope * (rows - points[:, 1].mean()), rows], -1)
    return bezier.around_centre(centre, np.broadcast_to([0.0, 1], centre.shape), np.full(rows.shape, width))


def _worth(reading: Reading) -> float:
    """Each letter counts for it or against it, so a longer reading wins only if what it adds is sure."""
    letters = _letters(reading)
    return float((reading.scores[letters] * (reading.classes[letters] != UNKNOWN) - SURE).sum())


def _heads_rows(chain: Array, boxes: Array) -> bool:
    """Whether most of the chain's boxes, among all (N, 4), have another line level with them, as in a table."""
    middle, height = boxes[:, 1::2].mean(1), boxes[:, 3] - boxes[:, 1]
    level = np.abs(np.delete(middle, chain) - middle[chain, None]) < 0.3 * height[chain, None]
    return bool(level.any(1).mean() > 0.7)


def _is_close_set(reading: Reading) -> bool:
    start, stop = reading.boxes[_letters(reading), ::2].T
    return bool(np.median(start[1:] - stop[:-1]) < STACKED_GAP * np.median(stop - start))


def _rows(reading: Reading) -> list[Reading]:
    """A stacked reading as one upright line for each character."""
    rows, unit = [], np.array([[0.0, 0, 1, 1]])
    for index in _letters(reading).tolist():
        corners = align.to_image(reading.curves, box_corners(reading.boxes[index]))[[[3, 0], [2, 1]]]
        curves = np.linspace(corners[:, 0], corners[:, 1], 4, axis=1)
        rows.append(Reading(curves, reading.classes[[index]], reading.scores[[index]], unit, unit, reading.clarity))
    return rows


def repair(found: Lines, readings: list[Reading], read: Read, alphabet: Alphabet) -> tuple[Lines, list[Reading]]:
    """The lines and readings of an upright image, with each column as one stacked word or a line for each digit."""
    if not readings:
        return found, readings
    readings = _stand_up(readings, read)
    curves, lone = np.stack([reading.curves for reading in readings]), _is_lone(readings)
    dx, dy = np.abs(bezier.chord(curves)).T
    texts = ["".join(alphabet.decode(reading.classes).split()) for reading in readings]
    boxes, members = _boxes(curves), np.flatnonzero(lone | (dy > 2 * dx))
    stacked = found.chances[:, 2].copy()

    def is_settled(chain: Array) -> bool:
        if lone[chain].all():
            digits = all(texts[k].isdigit() and readings[k].scores.min() > 0.5 for k in chain)
            return len(chain) < 3 or digits or _heads_rows(chain, boxes)
        return not (lone[chain].any() or stacked[chain].max() > 0.2)

    kept = {index: [reading] for index, reading in enumerate(readings)}
    for chain in (members[chain] for chain in _chains(boxes[members])):
        if is_settled(chain):
            continue
        whole = max(read(_strips(curves[chain])), key=_worth)
        text = "".join(alphabet.decode(whole.classes).split())
        if len(text) < 2 or _worth(whole) <= max(0, max(_worth(readings[k]) for k in chain) - 0.1):
            continue
        if text.isdigit() or (len(text) > 2 and _is_close_set(whole)):
            first = chain[found.chances[chain, 0].argmax()]
            kept |= {index: [] for index in chain.tolist()} | {int(first): [whole]}
            texts[first], stacked[first] = text, 1
    for index in np.flatnonzero(stacked > 0.5).tolist():
        if kept[index] and len(texts[index]) > 1 and texts[index].isdigit():
            kept[index], stacked[index] = _rows(kept[index][0]), 0
        elif len(texts[index]) < 2 and dx[index] > dy[index]:
            stacked[index] = 0
    return regroup(found._replace(chances=np.c_[found.chances[:, :2], stacked]), kept)
