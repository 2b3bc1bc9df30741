"""Finding a page's tables: regions that may be one, then the columns and cells of each, then whether it is one."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hts.arrays import Array
from hts.spotting.layout.tables.cells import GridCell, find_cells
from hts.spotting.layout.tables.columns import Columns
from hts.spotting.layout.tables.fragments import Fragment, box_of, in_rows, split_at_gaps, usual_height, usual_space
from hts.spotting.layout.tables.regions import MIN_PROSE_WIDTH, aligned_regions, extended, prose_columns, ruled_regions
from hts.spotting.layout.tables.rulings import Rulings, find_rulings

MIN_FILLED_SHARE, MIN_FILLED_SHARE_IN_GRID = 0.5, 0.25  # Of a table's places, that hold text.
MIN_CELLS = 6  # Of a table without a grid.
MAX_HEIGHT_SPREAD = 1.6  # Between the text's lower and upper quartiles. Signs in a photo differ more.
MIN_ALIGNED_SHARE, MAX_MISALIGNMENT = 0.55, 0.25  # The second is in line heights.
MAX_RUN_ON_SHARE = 0.3  # Of a wide column's lines. With more it is running text.
MIN_WORDY_ROWS = 5  # Of two columns without rulings or values. Fewer may be two addresses side by side.
MARKER = re.compile(r"[•·▪●◦■*–—-]|\(?(\d{1,2}|[a-zA-Z]|[ivx]+)[.)]")


class Grid(NamedTuple):
    cells: list[GridCell]
    columns: Columns


def find_tables(lines: Sequence[Fragment], image: Array, rotation: Array) -> list[Grid]:
    """Among the level `lines` of a uint8 RGB image (H, W, 3), which `points @ rotation` levels."""
    space = usual_space(lines)
    fragments = list(split_at_gaps(lines, space))
    side_by_side = [row for row in in_rows(fragments) if len(row) > 1]
    if len(side_by_side) < 2:
        return []
    rulings = find_rulings(image, rotation, [fragment for row in side_by_side for fragment in row], lines)

    grids, taken = [], set[Fragment]()

    def examine(region: list[Fragment], is_ruled: bool) -> None:
        if (region := [f for f in region if f not in taken]) and (grid := _as_table(region, rulings, space, is_ruled)):
            grids.append(grid)
            taken.update(region)

    # A table goes before a frame round it.
    ruled = sorted(ruled_regions(fragments, rulings), key=lambda found: len(found[0]))
    enclosed = {fragment for region, _ in ruled for fragment in region}
    unruled = [fragment for fragment in fragments if fragment not in enclosed]
    for region, frame in ruled:
        examine(extended(region, frame, [f for f in unruled if f not in taken]), True)
    in_grids = {fragment.line for fragment in taken}
    columns = prose_columns([line for line in lines if line.line not in in_grids], rulings.across)
    for region in aligned_regions([f for f in fragments if f not in taken], rulings.across, columns):
        examine(region, False)
    return grids


def _as_table(region: list[Fragment], rulings: Rulings, space: float, is_ruled: bool) -> Grid | None:
    across, down = rulings.within(box_of(region))
    columns = Columns(region, down, space)
    if len(columns) < 2:
        return None
    fragments = list(columns.split(region))
    cells = find_cells(fragments, columns, across)
    rows = cells[-1].top + 1
    filled = sum((cell.bottom - cell.top + 1) * (cell.last - cell.first + 1) for cell in cells)
    if rows < 2 or filled < (MIN_FILLED_SHARE_IN_GRID if is_ruled else MIN_FILLED_SHARE) * rows * len(columns):
        return None
    heights = sorted(fragment.height for fragment in fragments)
    if heights[len(heights) * 3 // 4] > MAX_HEIGHT_SPREAD * heights[len(heights) // 4]:
        return None
    if _aligned_share(cells, columns) < MIN_ALIGNED_SHARE:
        return None
    is_table = len(cells) > 3 if is_ruled else _reads_as_table(fragments, cells, columns, bool(len(across)))
    return Grid(cells, columns) if is_table else None


def _aligned_share(cells: list[GridCell], columns: Columns) -> float:
    """Of the cells, those that begin, end or are centred where another in their column does."""
    left, _, right, _ = np.array([box_of(cell.fragments) for cell in cells]).T
    apart = np.array([cell.first for cell in cells]) * 2 * (columns.right - columns.left)  # Keeps columns apart.
    aligned = np.zeros(len(cells), bool)
    for x in (left + apart, right + apart, (left + right) / 2 + apart):
        order = np.argsort(x)
        close = np.diff(x[order]) < MAX_MISALIGNMENT * columns.unit
        aligned[order] |= np.r_[close, False] | np.r_[False, close]
    return float(aligned.mean())


def _reads_as_table(fragments: list[Fragment], cells: list[GridCell], columns: Columns, has_ruling: bool) -> bool:
    """Whether aligned text without a grid is a table, and not columns of prose, a list, or two blocks side by side."""
    by_column = defaultdict(list)
    for fragment in fragments:
        by_column[columns.of(fragment)[0]].append(fragment)
    unit, own = usual_height(fragments), [by_column[column] for column in sorted(by_column)]

    def is_prose(column: list[Fragment]) -> bool:
        wide = [fragment for fragment in column if fragment.width > MIN_PROSE_WIDTH * unit and not fragment.is_value]
        return sum(fragment.runs_on for fragment in wide) > MAX_RUN_ON_SHARE * len(column)

    def is_markers(column: list[Fragment]) -> bool:
        return 2 * sum(bool(MARKER.fullmatch(fragment.text)) for fragment in column) > len(column)

    has_values = any(2 * sum(fragment.is_value for fragment in column) > len(column) > 1 for column in own[1:])
    if len(cells) < MIN_CELLS or len(own) < 2 or sum(len(column) > 1 for column in own) < 2:
        return False
    if has_values or (has_ruling and not is_markers(own[0])):
        return True
    if any(map(is_prose, own)) and all(is_prose(column) or is_markers(column) or len(column) < 3 for column in own):
        return False
    if len(own) == 2:
        return not is_markers(own[0]) and not is_prose(own[1]) and cells[-1].top + 1 >= MIN_WORDY_ROWS
    return cells[-1].top > 1
