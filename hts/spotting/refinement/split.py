"""Splitting lines that the detector ran across the gutter between two columns."""

import itertools

import numpy as np
import shapely

from hts.arrays import Array
from hts.geometry import align, bezier
from hts.spotting.layout.order import deskewed
from hts.spotting.layout.words import cut_words
from hts.structures import Reading, TextLines

# In line heights.
MIN_GUTTER_WIDTH, MIN_COLUMN_WIDTH = 0.5, 5
GUTTER_REACH = 11  # How far up and down a gutter is followed.
MAX_GUTTER_WIDTH, LINE_END_REACH, MIN_LINE_ENDS = 2, 4, 2  # Where only a word or two stand before it.
MAX_MISALIGNMENT = 0.3  # Between the starts of words in one column.
# The evidence for a gutter: lines that start at it, or else words that do, if it is wider than the line's other spaces.
MIN_LINE_STARTS, MIN_WORD_STARTS, MIN_SPACE_RATIO = 2, 5, 1.3
MIN_SURE_WIDTH, MIN_SURE_STARTS = 0.75, 7  # A narrower gutter, or one before a short line, needs this many words.


def split_at_gutters(lines: TextLines) -> TextLines:
    """Cut a line at a wide space if the rows above and below leave it blank, and begin a word at its end too."""
    length, height = bezier.size(lines.curves)
    if len(lines) < 4 or (length < 2 * MIN_COLUMN_WIDTH * height).all():
        return lines
    if not len((words := cut_words(lines.readings)).starts):
        return lines

    # Each word's first and last character, and the points (W, 2, 2) where it begins and ends on the levelled page.
    ends = np.stack([words.starts, words.starts + words.lengths - 1], 1)
    u = words.boxes[ends, [0, 2]]
    points = align.to_image(lines.curves[words.lines], np.stack([u, np.full_like(u, 0.5)], -1)) @ deskewed(lines.curves)
    firsts = np.searchsorted(words.lines, np.arange(len(lines) + 1))  # Line n has the words firsts[n]:firsts[n + 1].
    opens_line = np.diff(words.lines, prepend=-1) > 0

    # The words that follow a wide space, with a column before it: in their own line, or in the lines about it.
    left, right, unit = points[:, 0, 0], points[:, 1, 0], height[words.lines]
    gaps = left - np.roll(right, 1)
    before, after = np.roll(right, 1) - left[firsts[words.lines]], right[firsts[words.lines + 1] - 1] - left
    wide = ~opens_line & (gaps > MIN_GUTTER_WIDTH * unit)
    short = np.flatnonzero(wide & (before < MIN_COLUMN_WIDTH * unit))
    closing = np.roll(opens_line | wide, -1) & (right - left[firsts[words.lines]] >= MIN_COLUMN_WIDTH * unit)
    corners = np.tile(points[short, 0], 2) + unit[short, None] * [-MAX_GUTTER_WIDTH, -LINE_END_REACH, 0, LINE_END_REACH]
    near, _ = shapely.STRtree(shapely.points(points[closing, 1])).query(shapely.box(*corners.T))
    wide[short] = np.bincount(near, minlength=len(short)) >= MIN_LINE_ENDS
    if not wide.any():
        return lines

    tree, cuts = shapely.STRtree(shapely.linestrings(points)), dict[int, list[int]]()
    for word in np.flatnonzero(wide).tolist():
        line, starters = int(words.lines[word]), _words_starting_at(points[word, 0], unit[word], points, tree)
        # Fixed-width text lines its spaces up too, but they are all of one width.
        stands_out = gaps[word] > MIN_SPACE_RATIO * np.median(gaps[firsts[line] + 1 : firsts[line + 1]])
        is_likely = opens_line[starters].sum() >= MIN_LINE_STARTS or (len(starters) >= MIN_WORD_STARTS and stands_out)
        is_roomy = gaps[word] > MIN_SURE_WIDTH * unit[word] and after[word] >= MIN_COLUMN_WIDTH * unit[word]
        if (is_likely and is_roomy) or len(starters) >= MIN_SURE_STARTS:
            cuts.setdefault(line, []).append(word)

    parts, places = {}, words.places[ends]
    for line, own in cuts.items():
        runs = itertools.pairwise([firsts[line], *own, firsts[line + 1]])
        readings = (lines.readings[line][places[a, 0] : places[b - 1, 1] + 1] for a, b in runs)
        parts[line] = [_on_its_own(lines.curves[line], reading) for reading in readings]
    return lines.divided(parts)


def _words_starting_at(point: Array, unit: float, points: Array, tree: shapely.STRtree) -> Array:
    """The words that begin above or below `point` (2,), as far as the first ones that run across it."""
    (x, y), slack, reach = point, MAX_MISALIGNMENT * unit, GUTTER_REACH * unit
    near = tree.query(shapely.box(x - 1.2 * slack, y - reach, x + slack, y + reach))
    rise, aligned = points[near, 0, 1] - y, points[near, 0, 0] > x - slack
    crossing = rise[~aligned]
    top, bottom = crossing[crossing < 0].max(initial=-np.inf), crossing[crossing > 0].min(initial=np.inf)
    return near[aligned & (rise > top) & (rise < bottom)]


def _on_its_own(curves: Array, part: Reading) -> tuple[Array, Reading]:
    """A part of the reading of a line (2, 4, 2), with curves of its own and its boxes in their frame."""
    low, high = part.outlines[0, 0], part.outlines[-1, 2]
    sides = align.to_image(curves, np.stack(np.meshgrid(np.linspace(low, high, 8), [0.0, 1]), -1))
    shift, span = np.array([low, 0, low, 0]), np.array([high - low, 1, high - low, 1]).clip(1e-6)
    boxes, outlines = (part.boxes - shift) / span, (part.outlines - shift) / span
    return bezier.fit(sides), Reading(part.classes, part.scores, boxes, outlines, part.clarity)
