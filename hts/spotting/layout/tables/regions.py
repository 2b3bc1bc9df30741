"""Where a page may hold tables: inside grids of rulings, and where rows leave the same gaps."""

import bisect
import itertools
import re
from collections.abc import Iterator, Sequence

import numpy as np
import shapely

from hts.arrays import Array
from hts.page import Box
from hts.spotting.layout.paragraphs import connected
from hts.spotting.layout.tables.fragments import Fragment, Row, box_of, gaps, in_rows, middle, usual_height
from hts.spotting.layout.tables.rulings import Rulings

# Lengths are in line heights.
JOINT_TOLERANCE = 0.4  # Between rulings that meet.
# Running text.
MIN_PROSE_WIDTH, MIN_PROSE_WORDS = 7, 2
MAX_PROSE_STEP, MAX_INDENT, MAX_RAGGED_SHARE = 5, 2.5, 0.35  # Between a column's full lines.
MIN_RUN_ON_LINES, MIN_RUN_ON_SHARE = 4, 0.4
MAX_GUTTER_WIDTH = 6
# Rows.
MAX_ROW_DISTANCE, MAX_PITCH_RATIO = 4.2, 2.3  # From one row to the next; the ratio is to the table's usual distance.
MAX_HEIGHT_RATIO = 1.6
MAX_LONE_ROWS, MAX_LONE_SHARE = 4, 0.75  # Rows of one fragment in succession, and its width as a share of the table's.
MIN_SHARED_GAPS = 0.5  # Of the fewer gaps, for two rows to be of one table.
COMPARED_ROWS = 4
MAX_WRAP_DISTANCE, MAX_HEAD_DISTANCE = 1.5, 2.4
MAX_OVERHANG = 12  # Of a row beyond the ruled part that it carries on.
_CAPTION = re.compile(r"[^\W\d]{3,}\.? [A-Z]?[-.\d]*\d ?[.:–—] [^\W\d]")  # As in "Table 2. Prices".
Prose = list[list[Fragment]]  # The full lines of each column of running text.


def ruled_regions(fragments: Sequence[Fragment], rulings: Rulings) -> Iterator[tuple[list[Fragment], Box]]:
    """The fragments inside each connected set of rulings that parts them both ways or rules one row, and its box."""
    across, down = rulings
    if not len(across) or not len(down):
        return
    slack = JOINT_TOLERANCE * usual_height(fragments)
    boxes = np.vstack([across[:, [1, 0, 2, 0]], down[:, [0, 1, 0, 2]]])
    shapes = shapely.box(*(boxes + slack / 2 * np.array([-1, -1, 1, 1])).T)
    centres = shapely.STRtree(shapely.points([((f.left + f.right) / 2, f.y) for f in fragments]))
    for group in map(np.array, connected(len(boxes), shapely.STRtree(shapes).query(shapes).T)):
        if len(group) < 3:
            continue
        whole = shapely.box(*boxes[group, :2].min(0), *boxes[group, 2:].max(0))
        if len(inside := [fragments[index] for index in np.sort(centres.query(whole))]) < 3:
            continue
        own = Rulings(across[group[group < len(across)]], down[group[group >= len(across)] - len(across)])
        inner = own.within(box_of(inside))
        if len(inner.down) and (len(inner.across) or len(in_rows(inside)) == 1):
            yield inside, whole.bounds


def prose_columns(lines: Sequence[Fragment], across: Array) -> Prose:
    """A ruling among `across` (H, 3) ends a column."""
    full = [f for f in lines if f.width > MIN_PROSE_WIDTH * f.height and len(f.words) >= MIN_PROSE_WORDS]
    if not (full := [f for f in full if 2 * sum(map(str.isalpha, f.text)) > len(f.text)]):
        return []
    left, right, y, unit = np.array([(f.left, f.right, f.y, f.height) for f in full]).T

    # Link each line to those a little below it that begin and end about where it does.
    reach = shapely.box(left - MAX_INDENT * unit, y + unit / 2, left + MAX_INDENT * unit, y + MAX_PROSE_STEP * unit)
    a, b = shapely.STRtree(shapely.points(left, y)).query(reach)
    alike = np.abs(right[a] - right[b]) < MAX_RAGGED_SHARE * np.maximum(right[a] - left[a], right[b] - left[b])
    a, b, centre = a[alike], b[alike], (left + right) / 2
    ruled, _ = shapely.STRtree(shapely.box(*across[:, [1, 0, 2, 0]].T)).query(
        shapely.box(centre[a], y[a], centre[a], y[b])
    )
    columns = ([full[i] for i in group] for group in connected(len(full), np.delete(np.c_[a, b], ruled, 0)))
    return [own for own in columns if sum(f.runs_on for f in own) >= max(MIN_RUN_ON_LINES, MIN_RUN_ON_SHARE * len(own))]


def _walls(columns: Prose, fragments: Sequence[Fragment], across: Array) -> Array:
    """What no table crosses, as (W, 3) of x, top and bottom: the sides of running text, and each gutter between two
    columns of it, followed up and down as far as the first text or ruling (H, 3) that runs across.
    """
    if not columns:
        return np.zeros((0, 3))
    left, top, right, bottom = np.array([box_of(column) for column in columns]).T
    unit = usual_height([column[0] for column in columns])
    walls = [*np.c_[left, top - unit, bottom + unit], *np.c_[right, top - unit, bottom + unit]]
    y, starts, ends = np.vstack([across, *((f.y, f.left, f.right) for f in fragments)]).T
    widths, shared_top = left - right[:, None], np.maximum(top, top[:, None])
    beside = (widths > 0) & (widths < MAX_GUTTER_WIDTH * unit) & (shared_top < np.minimum(bottom, bottom[:, None]))
    for a, b in np.argwhere(beside):
        x = left[b] - min(widths[a, b], unit) / 2
        rises = y[(starts < x) & (ends > x)] - (level := shared_top[a, b])
        walls.append([x, level + rises[rises < 0].max(initial=-np.inf), level + rises[rises > 0].min(initial=np.inf)])
    return np.array(walls)


def _parted(rows: list[Row], walls: Array) -> Iterator[Row]:
    """The rows, cut where they pass one of the `walls` (W, 3)."""
    x, top, bottom = walls.T
    for row in rows:
        y = middle(row)
        passed = np.sort(x[(top < y) & (y < bottom)]).tolist()
        places = {f: bisect.bisect(passed, (f.left + f.right) / 2) for f in row}
        for _, own in itertools.groupby(row, places.get):
            yield list(own)


class _Run:
    """Rows that may be one table. `waiting` are the lone fragments since its last row of several."""

    def __init__(self, row: Row) -> None:
        self.rows, self.waiting, self.steps = [row], list[Row](), list[float]()
        self.left, self.right, self.y, self.unit = row[0].left, row[-1].right, middle(row), usual_height(row)

    def spans(self, row: Row) -> bool:
        return row[0].left < self.right and row[-1].right > self.left

    def takes(self, row: Row) -> bool:
        """Add the row if it fits."""
        step, height = middle(row) - self.y, usual_height(row)
        usual = max(self.steps[-6:]) if len(self.steps) > 1 else np.inf
        if step > min(MAX_ROW_DISTANCE * self.unit, MAX_PITCH_RATIO * usual) or height > MAX_HEIGHT_RATIO * self.unit:
            return False
        if len(row) == 1:
            if _CAPTION.match(row[0].text):
                return False
            if len(self.waiting) == MAX_LONE_ROWS or row[0].width > MAX_LONE_SHARE * (self.right - self.left):
                return False
            self.waiting.append(row)
        else:
            earlier = [own for own in self.rows[-COMPARED_ROWS * (MAX_LONE_ROWS + 1) :] if len(own) > 1]
            if not any(_share_gaps(row, other) for other in earlier[-COMPARED_ROWS:]):
                return False
            self.rows += [*self.waiting, row]
            self.waiting, self.left, self.right = [], min(self.left, row[0].left), max(self.right, row[-1].right)
        self.y = middle(row)
        self.steps.append(step)
        return True

    def fragments(self) -> list[Fragment]:
        """With the lone fragments at its end that carry on a cell of its last row."""
        found, y = [fragment for row in self.rows for fragment in row], middle(self.rows[-1])
        for [fragment] in self.waiting:
            below = [f for f in self.rows[-1] if f.left < fragment.right and f.right > fragment.left]
            if len(below) != 1 or not fragment.runs_on or fragment.y - y > MAX_WRAP_DISTANCE * self.unit:
                break
            found.append(fragment)
            y = fragment.y
        return found


def _share_gaps(a: Row, b: Row) -> bool:
    fewer, more = sorted((gaps(a), gaps(b)), key=len)
    ends = [end for _, end in more]
    shared = sum((at := bisect.bisect(ends, start)) < len(more) and more[at][0] < end for start, end in fewer)
    return shared > 0 and shared >= MIN_SHARED_GAPS * len(fewer)


def extended(region: list[Fragment], frame: Box, others: Sequence[Fragment]) -> list[Fragment]:
    """A ruled region, with those of the `others` that carry its columns on: often only a head or a body is ruled."""
    (left, _, right, _), (_, top, _, bottom) = frame, box_of(region)
    unit, own = usual_height(region), in_rows(region)
    rows = in_rows(f for f in others if f.left < right and f.right > left)

    def is_of_cells(row: Row) -> bool:
        inside = row[0].left > left - MAX_OVERHANG * unit and row[-1].right < right + MAX_OVERHANG * unit
        return inside and (len(row) != 2 or row[1].is_value or row[1].runs_on)

    run = _Run(max(own, key=len))
    run.left, run.right, run.y = left, right, middle(own[-1])
    for row in (row for row in rows if middle(row) > bottom):
        is_first = len(run.rows) == 1 and len(row) > 1
        if not is_of_cells(row) or (is_first and middle(row) - run.y > MAX_HEAD_DISTANCE * unit) or not run.takes(row):
            break
    below = run.fragments()[len(run.rows[0]) :] if len(run.rows) > 1 else []
    above = next((row for row in reversed(rows) if middle(row) < top), [])
    is_head = len(above) > 2 and middle(own[0]) - middle(above) < MAX_HEAD_DISTANCE * unit and is_of_cells(above)
    return [*(above if is_head and _share_gaps(above, run.rows[0]) else []), *region, *below]


def aligned_regions(fragments: Sequence[Fragment], across: Array, columns: Prose) -> Iterator[list[Fragment]]:
    """The fragments of each run of rows whose gaps line up. None takes in or crosses one of the prose `columns`."""
    prose = {fragment.line for column in columns for fragment in column}
    runs, active, lone = list[_Run](), list[_Run](), list[Row]()
    for row in _parted(in_rows(fragments), _walls(columns, fragments, across)):
        above = [run for run in active if run.spans(row)]
        is_prose = any(fragment.line in prose for fragment in row)
        taker = None if is_prose else next((run for run in above if run.takes(row)), None)
        active = [run for run in active if run is taker or run not in above]
        if taker is None and len(row) > 1 and not is_prose:
            runs.append(run := _Run(row))
            active.append(run)
            run.rows[:0] = _heads(row, lone)
        lone = [*lone[-2 * MAX_LONE_ROWS :], row] if len(row) == 1 and not is_prose else lone
    for run in runs:
        if sum(len(row) > 1 for row in run.rows) > 1:
            yield run.fragments()


def _heads(row: Row, lone: list[Row]) -> list[Row]:
    """Those of the `lone` fragments just above a table's first row that head its later columns. A caption begins
    further to the left.
    """
    found, y, unit = list[Row](), middle(row), usual_height(row)
    for [fragment] in reversed(lone):
        if fragment.left > row[-1].right or fragment.right < row[0].left - MAX_ROW_DISTANCE * unit:
            continue
        is_title = len(fragment.words) > 4 or fragment.height > 1.25 * unit
        if y - fragment.y > MAX_HEAD_DISTANCE * unit or fragment.left < row[0].left + unit or is_title:
            break
        found.insert(0, [fragment])
        y = fragment.y
    return found
