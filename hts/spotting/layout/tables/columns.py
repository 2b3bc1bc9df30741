"""The borders between a table's columns."""

import bisect
import itertools
import re
from collections.abc import Iterator, Sequence

import numpy as np

from hts.arrays import Array
from hts.spotting.layout.tables.fragments import Fragment, Row, box_of, gaps, in_rows, usual_height
from hts.spotting.layout.tables.rulings import clustered, coverage

# Lengths are in line heights.
RULING_TOLERANCE = 0.5  # Rulings this near are one border.
MIN_NARROW_GAP, NARROW_SPACE_RATIO = 0.4, 1.25  # A space this wide is cut where a border passes through it.
CROSSING_COST = 1.5  # Of a fragment that a border would pass through, in gaps that it explains.
MIN_GAPS, MIN_GAPS_IN_GRID, MIN_ROW_SHARE_IN_GRID = 2, 3, 0.5  # For a border that is not ruled.
# These belong with what follows them, however far off it is set.
_PREFIX = re.compile(r"[$€£¥•·▪●◦■]")


class Columns:
    """`borders` holds the x of each one between two columns, and `rulings` (V, 3) what is drawn along it."""

    def __init__(self, fragments: Sequence[Fragment], down: Array, space: float) -> None:
        self.unit, self._space = usual_height(fragments), space
        self.left, self.top, self.right, self.bottom = box_of(fragments)
        drawn = {float(own[:, 0].mean()): own for own in clustered(down, RULING_TOLERANCE * self.unit)}
        self.borders, self.rulings = list(drawn), list(drawn.values())

        # A ruling is a border if text stands on both sides of it, and gaps that none explains suggest further ones.
        rows = in_rows(self.split(fragments))
        centres = sorted((f.left + f.right) / 2 for row in rows for f in row)
        sides = {bisect.bisect(centres, x): x for x in drawn}
        ruled = [x for count, x in sides.items() if 0 < count < len(centres)]
        is_grid = any(coverage(drawn[x], self.top, self.bottom) > 0.5 for x in ruled)
        self.borders = sorted([*ruled, *_blank_borders(rows, ruled, is_grid)])
        self.rulings = [drawn.get(x, down[:0]) for x in self.borders]

    def __len__(self) -> int:
        return len(self.borders) + 1

    def is_ruled(self, border: int, y: float) -> bool:
        return any(start < y < end for _, start, end in self.rulings[border].tolist())

    def split(self, fragments: Sequence[Fragment]) -> Iterator[Fragment]:
        """Cut at each space that holds a border, if that is ruled there or the space is wider than usual."""
        least = max(MIN_NARROW_GAP, NARROW_SPACE_RATIO * self._space)
        for fragment in fragments:
            cuts = []
            for (start, end), pair in zip(fragment.spaces, itertools.pairwise(fragment.words), strict=True):
                border = bisect.bisect(self.borders, start - 0.2 * self.unit)
                holds = border < len(self.borders) and self.borders[border] < end + 0.2 * self.unit
                apart = end - start > least * fragment.height or all(word.text[-1].isdigit() for word in pair)
                cuts.append(holds and (apart or self.is_ruled(border, fragment.y)))
            yield from fragment.split(cuts)

    def of(self, fragment: Fragment) -> tuple[int, int]:
        """Its first and last column."""
        inset = min(0.4 * self.unit, fragment.width / 2)
        first, last = (bisect.bisect(self.borders, x) for x in (fragment.left + inset, fragment.right - inset))
        return first, max(first, last)

    def extent(self, first: int, last: int) -> tuple[float, float]:
        return self.borders[first - 1] if first else self.left, [*self.borders, self.right][last]


def _blank_borders(rows: list[Row], ruled: list[float], is_grid: bool) -> Iterator[float]:
    """Greedily, the x that passes through the most gaps that no border explains yet, and through the least text."""
    found = [
        gap
        for row in rows
        for pair in itertools.pairwise(row)
        for gap in gaps(list(pair))
        if not _PREFIX.fullmatch(pair[0].text) and not any(gap[0] - 2 <= x <= gap[1] + 2 for x in ruled)
    ]
    if not found:
        return
    starts, ends = np.array(found).T
    lefts, rights = np.sort([(f.left, f.right) for row in rows for f in row], 0).T

    # The counts change only at the ends of fragments, so one place between each two ends stands for all.
    edges = np.unique(np.r_[lefts, rights])
    places, widths = (edges[1:] + edges[:-1]) / 2, np.diff(edges)
    crossed = np.searchsorted(lefts, places) - np.searchsorted(rights, places)
    least = max(MIN_GAPS_IN_GRID, MIN_ROW_SHARE_IN_GRID * len(rows)) if is_grid else MIN_GAPS
    while len(starts):
        explained = np.searchsorted(np.sort(starts), places) - np.searchsorted(np.sort(ends), places)
        gains = explained - CROSSING_COST * crossed
        best = np.argmax(gains + 0.4 * widths / widths.max())  # Among equals, the widest channel.
        # One gap is enough where no text is in the way and it is wide: a column may be empty below its head.
        is_clear = not is_grid and crossed[best] == 0 and explained[best] == 1
        if gains[best] <= 0 or (explained[best] < least and not is_clear):
            return
        yield float(places[best])
        unexplained = (starts > places[best]) | (ends < places[best])
        starts, ends = starts[unexplained], ends[unexplained]
