"""Runs of words without a wide gap, and the rows that they stand in. Coordinates are pixels of the levelled page."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hts.arrays import Array
from hts.geometry import bezier
from hts.page import Line

MAX_LEAN = 0.15  # In radians, for a line to be level. One of a character or two always is,
MAX_RISE = 0.45  # and so is one whose ends differ by less, in line heights: a descender can tilt a short word.
# In line heights.
MAX_ROW_STEP, MAX_ROW_SPREAD = 0.3, 0.6  # Between the middles of two fragments of a row, and of all of them.
MIN_CELL_GAP, MIN_SPACE_RATIO = 0.7, 1.6  # A gap parts fragments if it is this wide, and this many ordinary spaces.
_NUMBER = re.compile(r"[\W_]*(\d[\W\d_]*[^\W\d_]{0,2}\W*)?")


class PlacedWord(NamedTuple):
    text: str
    left: float
    right: float
    y: float  # Of the middle of its line.


class Fragment:
    """The `words` of a line, from its word `first` on."""

    __slots__ = "first", "height", "left", "line", "right", "text", "words", "y"

    def __init__(self, line: int, first: int, words: Sequence[PlacedWord], height: float) -> None:
        self.line, self.first, self.words, self.height = line, first, words, height
        self.left, self.right, self.y = words[0].left, words[-1].right, (words[0].y + words[-1].y) / 2
        self.text = " ".join(word.text for word in words)

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def is_value(self) -> bool:
        """Whether it is a number, with any signs or a short unit, or a mark that stands for one."""
        return _NUMBER.fullmatch(self.text) is not None

    @property
    def runs_on(self) -> bool:
        """Whether it begins as the later lines of wrapped text do."""
        return self.text[0].islower() or self.text[0] in "(&"

    @property
    def spaces(self) -> list[tuple[float, float]]:
        return [(before.right, after.left) for before, after in itertools.pairwise(self.words)]

    def after(self, prefix: "Fragment") -> "Fragment":
        return Fragment(self.line, self.first, [*prefix.words, *self.words], self.height)

    def split(self, at: Sequence[bool]) -> list["Fragment"]:
        """Cut at those of its `spaces` that are marked."""
        if not any(at):
            return [self]
        ends = itertools.pairwise([0, *itertools.compress(itertools.count(1), at), len(self.words)])
        return [Fragment(self.line, self.first + a, self.words[a:b], self.height) for a, b in ends]


Row = list[Fragment]  # From left to right.


def level_lines(lines: Sequence[Line], curves: Array, rotation: Array) -> list[Fragment]:
    """A fragment for each of the lines (N, 2, 4, 2) that has words, and that `points @ rotation` levels."""
    ends = bezier.sample(curves, 2).mean(1) @ rotation
    slopes = np.angle((ends[:, 1] - ends[:, 0]) @ [1, 1j])
    (a, _), (b, _) = rotation.tolist()  # A point's x on the levelled page is a * x + b * y.
    found = []
    fields = zip(lines, ends[:, 0].tolist(), slopes.tolist(), bezier.size(curves)[1].tolist(), strict=True)
    for index, (line, (x, y), slope, height) in enumerate(fields):
        if not line.words or line.vertical:
            continue
        if abs(slope) > MAX_LEAN:
            run, rise = ends[index, 1] - ends[index, 0]
            if len(line.text) > 2 and (run < 0 or abs(rise) > MAX_RISE * height):
                continue
            slope, y = 0, float(ends[index, :, 1].mean())
        words = []
        for word in line.words:
            (x0, y0), (x1, y1) = word.chars[0].polygon[0], word.chars[-1].polygon[1]
            left, right = sorted((a * x0 + b * y0, a * x1 + b * y1))
            words.append(PlacedWord(word.text, left, right, y + slope * ((left + right) / 2 - x)))
        found.append(Fragment(index, 0, words, height))
    return found


def usual_space(lines: Iterable[Fragment]) -> float:
    """Between words, in line heights."""
    widths = [(end - start) / line.height for line in lines for start, end in line.spaces]
    return float(np.quantile(widths, 0.35)) if widths else 0


def split_at_gaps(lines: Iterable[Fragment], space: float) -> Iterator[Fragment]:
    least = min(max(MIN_CELL_GAP, MIN_SPACE_RATIO * space), 2 * MIN_CELL_GAP)
    for line in lines:
        yield from line.split([end - start > least * line.height for start, end in line.spaces])


def in_rows(fragments: Iterable[Fragment]) -> list[Row]:
    """From the top down."""
    rows: list[Row] = []
    for fragment in sorted(fragments, key=lambda fragment: fragment.y):
        row = rows[-1] if rows else [fragment]
        unit = min(fragment.height, row[-1].height)
        if rows and fragment.y - row[-1].y < MAX_ROW_STEP * unit and fragment.y - row[0].y < MAX_ROW_SPREAD * unit:
            row.append(fragment)
        else:
            rows.append([fragment])
    return [sorted(row, key=lambda fragment: fragment.left) for row in rows]


def middle(row: Row) -> float:
    return sum(fragment.y for fragment in row) / len(row)


def gaps(row: Row) -> list[tuple[float, float]]:
    return [(a.right, b.left) for a, b in itertools.pairwise(row) if a.right < b.left]


def box_of(fragments: Sequence[Fragment]) -> tuple[float, float, float, float]:
    """(x0, y0, x1, y1)."""
    top, bottom = min(f.y - f.height / 2 for f in fragments), max(f.y + f.height / 2 for f in fragments)
    return min(f.left for f in fragments), top, max(f.right for f in fragments), bottom


def usual_height(fragments: Sequence[Fragment]) -> float:
    return sorted(fragment.height for fragment in fragments)[len(fragments) // 2]
