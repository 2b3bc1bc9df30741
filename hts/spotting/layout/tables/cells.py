"""A table's rows, and its cells with their spans."""

import bisect
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from hts.arrays import Array
from hts.spotting.layout.tables.columns import Columns
from hts.spotting.layout.tables.fragments import Fragment, Row, in_rows, middle
from hts.spotting.layout.tables.rulings import clustered, coverage

# Lengths are in line heights.
RULING_TOLERANCE = 0.45
MIN_COVERAGE = 0.75  # Of a column's width, for a ruling to close a cell,
MIN_FULL_COVERAGE = 0.9  # and of the table's, for it to end the head.
MAX_HEAD_LINES = 7
MAX_OVERLAPPING_STEP, MAX_WRAPPED_STEP = 0.8, 1.55  # Between two lines of one row: in different cells, and in one.
MAX_WRAPPED_PITCH = 0.86  # Lines this much nearer than the table's rows usually are, are of one row.
MIN_VALUE_SHARE = 0.5  # Of a column's fragments, for it to be one of values.


@dataclass(eq=False)
class GridCell:
    """It covers the rows from `top` to `bottom` and the columns from `first` to `last`, inclusive."""

    top: int
    bottom: int
    first: int
    last: int
    fragments: list[Fragment]

    def meets(self, other: "GridCell") -> bool:
        """Whether they share a column."""
        return self.first <= other.last and other.first <= self.last


def find_cells(fragments: Sequence[Fragment], columns: Columns, across: Array) -> list[GridCell]:
    """The cells that hold text, in reading order. `across` (H, 3) are the rulings between the table's text."""
    lines = in_rows(fragments)
    rulings = [own for own in clustered(across, RULING_TOLERANCE * columns.unit) if _closed(own, columns)]
    values = _value_columns(fragments, columns)
    head = _head_length(lines, rulings, columns, values)
    cells = _head_cells(lines[:head], rulings, columns)

    # Rulings part the body into bands, of which each is one row or several.
    levels = [float(own[:, 0].mean()) for own in rulings]
    bands = defaultdict(list)
    for fragment in itertools.chain(*lines[head:]):
        bands[bisect.bisect(levels, fragment.y)].append(fragment)
    banded = {number: in_rows(own) for number, own in sorted(bands.items())}
    records = [sum(_is_record(line, columns, values, True) for line in band) for band in banded.values()]
    rules_each_row = len(banded) > 1 and (np.median(records) <= 1 or (not values and len(banded) > 2))
    row, closed = max((cell.bottom + 1 for cell in cells), default=0), dict[int, set[int]]()
    first_row = row
    for (number, band), count in zip(banded.items(), records, strict=True):
        if row > first_row:
            closed[row] = _closed(rulings[number - 1], columns)
        whole = rules_each_row and (count < 2 or not values)
        for own in [list(itertools.chain(*band))] if whole else _rows_of_band(band, columns, values):
            cells += _cells_of_row(own, row, columns)
            row += 1
    cells = _span_rows(cells, closed, range(first_row, row), columns)
    return _renumbered(cells)


def _closed(ruling: Array, columns: Columns) -> set[int]:
    """The columns that the parts (K, 3) of a ruling run across."""
    return {c for c in range(len(columns)) if coverage(ruling, *columns.extent(c, c)) > MIN_COVERAGE}


def _value_columns(fragments: Iterable[Fragment], columns: Columns) -> set[int]:
    """Those but the first that hold mostly numbers."""
    counts = Counter((columns.of(fragment)[0], fragment.is_value) for fragment in fragments)
    return {
        c for c in range(1, len(columns)) if counts[c, True] > MIN_VALUE_SHARE * (counts[c, True] + counts[c, False])
    }


def _is_record(line: Row, columns: Columns, values: set[int], labelled: bool = False) -> bool:
    """Whether a line of text is the main one of its row: it has a value, or without any, begins two cells.

    If `labelled`, it must also begin with a label of its own.
    """
    has_label = not line[0].runs_on and columns.of(line[0])[0] < min(values, default=1)
    if not values:
        return has_label and sum(not fragment.runs_on for fragment in line) > 1
    own = [f for f in line if f.is_value and columns.of(f)[0] in values]
    return bool(own) and (has_label or not (labelled or all(fragment.runs_on for fragment in own)))


def _head_length(lines: list[Row], rulings: list[Array], columns: Columns, values: set[int]) -> int:
    """How many lines of text the head has: those above the first full ruling, or else above the first record."""
    full = (own[:, 0].mean() for own in rulings if coverage(own, columns.left, columns.right) > MIN_FULL_COVERAGE)
    count = bisect.bisect(list(map(middle, lines)), next(full, -np.inf))
    records = [_is_record(line, columns, values, True) for line in lines]
    if 0 < count <= MAX_HEAD_LINES and sum(records[:count]) < 2:
        return count
    count = records.index(True) if values and any(records) else 0
    while count and len(lines[count - 1]) == 1 and columns.of(lines[count - 1][0])[0] == 0:
        count -= 1  # A section's title, or the start of the first record's label.
    return count if count <= MAX_HEAD_LINES else 0


def _head_cells(lines: list[Row], rulings: list[Array], columns: Columns) -> list[GridCell]:
    """Each column is followed down by itself, since a head's cells wrap and span in ways of their own."""
    cells: list[GridCell] = []
    for line in lines:
        for cell in _cells_of_row(line, 0, columns):
            above = [other for other in cells if other.meets(cell)]
            if above and (last := above[-1]) and (last.first, last.last) == (cell.first, cell.last):
                upper, lower = last.fragments[-1].y, cell.fragments[0].y
                ruled = any(upper < own[0, 0] < lower and cell.first in _closed(own, columns) for own in rulings)
                if lower - upper < MAX_WRAPPED_STEP * columns.unit and not ruled:
                    last.fragments += cell.fragments
                    continue
            cell.top = cell.bottom = max((other.bottom + 1 for other in above), default=0)
            cells.append(cell)
    depth = max((cell.bottom for cell in cells), default=0)
    for cell in cells:
        cell.bottom = min(
            (other.top - 1 for other in cells if other.meets(cell) and other.top > cell.top), default=depth
        )
    return cells


def _rows_of_band(lines: list[Row], columns: Columns, values: set[int]) -> list[list[Fragment]]:
    """Join lines that wrap, the nearest first, but never two records one above the other."""
    steps, records = np.diff(list(map(middle, lines))), [_is_record(line, columns, values) for line in lines]
    between_records = [step for step, *both in zip(steps, records, records[1:], strict=False) if all(both)]
    pitch = float(np.median(between_records)) if between_records else float(steps.max(initial=0))
    groups = [[index] for index in range(len(lines))]  # Each line's row, as one list that its lines share.
    for index in np.argsort(steps, kind="stable").tolist():
        upper, lower, step = lines[index], lines[index + 1], steps[index]
        unlabelled = any(not records[i] and columns.of(lines[i][0])[0] > 0 for i in (index, index + 1))
        wraps = lower[0].runs_on or unlabelled or upper[0].text.endswith(("-", ",")) or step < MAX_WRAPPED_PITCH * pitch
        joined = groups[index] + groups[index + 1]
        near = step < (MAX_WRAPPED_STEP if wraps else MAX_OVERLAPPING_STEP) * columns.unit
        if (near and sum(records[i] for i in joined) < 2) or _interlock(upper, lower, step, columns):
            for i in joined:
                groups[i] = joined
    return [[f for i in group for f in lines[i]] for index, group in enumerate(groups) if group[0] == index]


def _interlock(upper: Row, lower: Row, step: float, columns: Columns) -> bool:
    """Whether two lines overlap in height and share no column, as the cells of a row do when they are centred."""
    taken = {columns.of(fragment)[0] for fragment in upper}
    return step < MAX_OVERLAPPING_STEP * columns.unit and all(columns.of(f)[0] not in taken for f in lower)


def _cells_of_row(fragments: list[Fragment], row: int, columns: Columns) -> list[GridCell]:
    cells: list[GridCell] = []
    for fragment in sorted(fragments, key=columns.of):
        first, last = columns.of(fragment)
        if cells and first <= cells[-1].last:
            cells[-1].last = max(cells[-1].last, last)
            cells[-1].fragments.append(fragment)
        else:
            cells.append(GridCell(row, row, first, last, [fragment]))

    # A cell spreads over its empty neighbours where a border that is ruled elsewhere is not.
    def is_open(border: int, cell: GridCell) -> bool:
        elsewhere = coverage(columns.rulings[border], columns.top, columns.bottom) > 0.4
        return elsewhere and not columns.is_ruled(border, cell.fragments[0].y)

    for index, cell in enumerate(cells):
        low = cells[index - 1].last + 1 if index else 0
        high = cells[index + 1].first - 1 if index + 1 < len(cells) else len(columns) - 1
        while cell.first > low and is_open(cell.first - 1, cell):
            cell.first -= 1
        while cell.last < high and is_open(cell.last, cell):
            cell.last += 1
    return cells


def _span_rows(cells: list[GridCell], closed: dict[int, set[int]], body: range, columns: Columns) -> list[GridCell]:
    """Let a cell run down through the rulings that stop short of its column, if it is the only text there.

    `closed` has, for each row with a ruling above it, the columns that this runs across.
    """
    at = {(cell.top, column): cell for cell in cells for column in range(cell.first, cell.last + 1)}
    merged = set()
    for column in range(len(columns)):
        starts = [row for row in body if row == body.start or column in closed.get(row, (column,))]
        for start, stop in itertools.pairwise([*starts, body.stop]):
            own = [at[row, column] for row in range(start, stop) if (row, column) in at]
            if stop - start < 2 or not own or any(cell.first != cell.last for cell in own):
                continue
            steps = np.diff(sorted(fragment.y for cell in own for fragment in cell.fragments))
            if len(own) == 1 or (steps.max() < MAX_WRAPPED_STEP * columns.unit and own[-1].fragments[0].runs_on):
                own[0].top, own[0].bottom = start, stop - 1
                own[0].fragments = [fragment for cell in own for fragment in cell.fragments]
                merged.update(own[1:])
    return [cell for cell in cells if cell not in merged]


def _renumbered(cells: list[GridCell]) -> list[GridCell]:
    """In reading order, and without the rows in which no cell begins."""
    tops = sorted({cell.top for cell in cells})
    for cell in cells:
        cell.top, cell.bottom = bisect.bisect(tops, cell.top) - 1, bisect.bisect(tops, cell.bottom) - 1
        cell.fragments = list(itertools.chain(*in_rows(cell.fragments)))
    return sorted(cells, key=lambda cell: (cell.top, cell.first))
