"""Vertical text: letters stacked upright make one line, and in a column of digits each is a line.

Such a column lies on the border between many lines and one, so the detector gives either, or some of each.
It is read again as a whole, and the recognizer decides.
"""

from dataclasses import replace

import numpy as np
import shapely

from hts.alphabet import UNKNOWN
from hts.arrays import Array
from hts.geometry import align, bezier
from hts.geometry.polygons import box_corners
from hts.spotting.layout.paragraphs import connected
from hts.spotting.recognition.reader import LineReader
from hts.structures import Reading, TextLines

MAX_LONE_ASPECT = 1.35  # A line shorter than this many heights may be one character.
MIN_POSSIBLE_VERTICAL_SCORE = 0.2  # For a steep line to be read again as vertical text.
MIN_STACKED_PITCH = 0.72  # In line heights for each letter. Those of a line that is merely turned take less.
MAX_STACKED_GAP = 1.2  # In letter heights. Letters further apart are rows, not a word.
MAX_WIDTH_RATIO = 2.5  # Between neighbours in a column.
MISSED_LETTER_ROOM = 1.6  # In widths of the column: what one more letter at its end would take.
BREAK_EVEN_SCORE = 0.75  # A letter adds to a reading's worth if it scores more.
MAX_WORTH_LOST = 0.1  # By reading a column whole, beside its best part.
MIN_DIGIT_SCORE = 0.5  # For a column of digits to be left as it is.
MIN_TABLE_SHARE = 0.7  # Of a column's characters that have another line level with them, for it to be a table's.


def check_vertical_scores(lines: TextLines) -> TextLines:
    """Without the score of lines whose readings have too many letters to be stacked."""
    length, height = bezier.size(lines.curves)
    roomy = length > MIN_STACKED_PITCH * height * [len(reading.classes) for reading in lines.readings]
    return replace(lines, vertical_scores=lines.vertical_scores * roomy)


def resolve_columns(lines: TextLines, reader: LineReader) -> TextLines:
    """The lines of an upright image, with each column as one vertical line or as a line for each digit."""
    length, height = bezier.size(lines.curves)
    dx, dy = np.abs(bezier.chord(lines.curves)).T
    lone = length < MAX_LONE_ASPECT * height
    lone[lone] = [len(reading.letters) < 2 for reading in lines.readings[lone]]
    steep = (dy > 2 * dx) | ((2 * dy > dx) & (lines.vertical_scores > MIN_POSSIBLE_VERTICAL_SCORE))
    members, boxes = np.flatnonzero(lone | steep), bezier.boxes(lines.curves)

    def text(reading: Reading) -> str:
        return reader.recognizer.alphabet.decode(reading.classes[reading.letters])

    def is_settled(column: Array) -> bool:
        if not lone[column].all():
            return not lone[column].any() and lines.vertical_scores[column].max() <= MIN_POSSIBLE_VERTICAL_SCORE
        digits = all(text(r).isdigit() and r.scores.min() > MIN_DIGIT_SCORE for r in lines.readings[column])
        return len(column) < 3 or digits or _is_in_table(column, boxes)

    # Read each unsettled column whole. If that is as good as its parts, its surest line takes the reading.
    parts: dict[int, list[tuple[Array, Reading]]] = {}
    for column in (members[column] for column in _columns(boxes[members])):
        if is_settled(column):
            continue
        strips = reader.read(TextLines.from_curves(_strips(lines.curves[column])))
        best = int(np.argmax(list(map(_worth, strips.readings))))
        whole, to_beat = strips.readings[best], max(map(_worth, lines.readings[column])) - MAX_WORTH_LOST
        count = len(whole.letters)
        plausible = (count > 1 and text(whole).isdigit()) or (count > 2 and _is_close_set(whole))
        if plausible and _worth(whole) > max(0, to_beat):
            kept = int(column[lines.scores[column].argmax()])
            lines = lines.updated(kept, curves=strips.curves[best], readings=whole, vertical_scores=1)
            parts |= {index: [] for index in column.tolist() if index != kept}

    # Stacked digits are a column of numbers, and one upright character is not vertical text.
    for index in np.flatnonzero(lines.vertical).tolist():
        letters = text(lines.readings[index])
        if len(letters) > 1 and letters.isdigit():
            parts.setdefault(index, _rows(lines.curves[index], lines.readings[index]))
        if index in parts or (len(letters) < 2 and dx[index] > dy[index]):
            lines = lines.updated(index, vertical_scores=0)
    return lines.divided(parts)


def _columns(boxes: Array) -> list[list[int]]:
    """Groups of boxes (N, 4) that follow one another downwards, each from the top."""
    if not len(boxes):
        return []
    middle, width = boxes[:, ::2].mean(1), boxes[:, 2] - boxes[:, 0]
    aside, along = 0.3 * width, 0.7 * width
    reach = shapely.box(middle - aside, boxes[:, 1] - along, middle + aside, boxes[:, 3] + along)
    i, j = shapely.STRtree(reach).query(reach)
    alike = np.maximum(width[i], width[j]) < MAX_WIDTH_RATIO * np.minimum(width[i], width[j])
    return [sorted(group, key=lambda k: boxes[k, 1]) for group in connected(len(boxes), np.stack([i, j], 1)[alike])]


def _strips(curves: Array) -> Array:
    """Curves (4, 2, 4, 2) straight down a column of lines (N, 2, 4, 2), with and without room for a missed end."""
    boxes, (length, height) = bezier.boxes(curves), bezier.size(curves)
    # Fit the column's lean to the centre lines, a lone character counting as a point. The ridge favours upright.
    points = bezier.sample(curves, 5).mean(1)
    lone = (length < MAX_LONE_ASPECT * height)[:, None, None]
    points = np.where(lone, points.mean(1, keepdims=True), points).reshape(-1, 2)
    x, y = (points - points.mean(0)).T
    slope = x @ y / (y @ y + len(y) * height.mean() ** 2)

    width = np.average(np.minimum(height, boxes[:, 2] - boxes[:, 0]), weights=length)
    above, below = MISSED_LETTER_ROOM * width * np.array([[0, 1, 0, 1], [0, 0, 1, 1]])
    rows = np.linspace(boxes[:, 1].min() - above, boxes[:, 3].max() + below, 4, axis=1)
    centre = np.stack([points[:, 0].mean() + slope * (rows - points[:, 1].mean()), rows], -1)
    return bezier.around_centre(centre, np.broadcast_to([0.0, 1], centre.shape), np.full(rows.shape, width))


def _worth(reading: Reading) -> float:
    """Each letter counts for it or against it, so a longer reading wins only if what it adds is sure."""
    letters = reading[reading.letters]
    return float((letters.scores * (letters.classes != UNKNOWN) - BREAK_EVEN_SCORE).sum())


def _is_in_table(column: Array, boxes: Array) -> bool:
    """`column` indexes the boxes (N, 4) of all the lines."""
    middle, height = boxes[:, 1::2].mean(1), boxes[:, 3] - boxes[:, 1]
    level = np.abs(np.delete(middle, column) - middle[column, None]) < 0.3 * height[column, None]
    return bool(level.any(1).mean() > MIN_TABLE_SHARE)


def _is_close_set(reading: Reading) -> bool:
    start, stop = reading.boxes[reading.letters, ::2].T
    return bool(np.median(start[1:] - stop[:-1]) < MAX_STACKED_GAP * np.median(stop - start))


def _rows(curves: Array, reading: Reading) -> list[tuple[Array, Reading]]:
    """A vertical line (2, 4, 2) as one upright line for each character."""
    rows, whole = [], np.array([[0.0, 0, 1, 1]])
    for index in reading.letters.tolist():
        corners = align.to_image(curves, box_corners(reading.boxes[index]))[[[3, 0], [2, 1]]]
        own = np.linspace(corners[:, 0], corners[:, 1], 4, axis=1)
        rows.append((own, replace(reading[[index]], boxes=whole, outlines=whole)))
    return rows
