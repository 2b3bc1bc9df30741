"""Paragraphs and tables as blocks that are yet to be put in order."""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from hts.arrays import Array
from hts.geometry.polygons import bounds, box_corners
from hts.page import Cell, Line, Paragraph, Polygon, Table, Word
from hts.spotting.layout.lines import as_polygons
from hts.spotting.layout.tables.finder import Grid
from hts.spotting.layout.tables.fragments import Fragment, box_of, in_rows

TABLE_MARGIN = 0.25  # In line heights, round its text.


class Level(NamedTuple):
    """An image of `size` (width, height), whose text `points @ rotation` levels."""

    rotation: Array
    size: tuple[int, int]

    def outlines(self, boxes: Array) -> list[Polygon]:
        """In the image, of boxes (N, 4) on the levelled page."""
        return as_polygons(box_corners(boxes) @ self.rotation.T, self.size)

    def line_of(self, words: Sequence[Word]) -> Line:
        box = bounds(np.array([point for word in words for point in word.polygon]) @ self.rotation)
        return Line(self.outlines(box[None])[0], round(math.prod(word.score for word in words), 4), tuple(words))


def build_paragraph(lines: Sequence[Line], rotation: Array) -> Paragraph:
    """Its outline is the convex hull of its lines, which `points @ rotation` levels."""
    polygon = lines[0].polygon
    if len(lines) > 1:
        points = [point for line in lines for point in line.polygon]
        hull: Array = cv2.convexHull(np.array(points, np.float32), returnPoints=False).ravel()
        top_left = (np.array(points)[hull] @ rotation).sum(1).argmin()
        polygon = tuple(points[index] for index in np.roll(hull, -top_left))
    return Paragraph(polygon, round(math.prod(line.score for line in lines), 4), tuple(lines))


def line_from(row: Iterable[Fragment], lines: Sequence[Line], level: Level) -> Line:
    """The words of fragments of `lines` as one line, which is the original where they are all of it."""
    row = list(row)
    words = [word for f in row for word in lines[f.line].words[f.first : f.first + len(f.words)]]
    is_whole = all(f.line == row[0].line for f in row) and len(words) == len(lines[row[0].line].words)
    return lines[row[0].line] if is_whole else level.line_of(words)


def build_table(grid: Grid, lines: Sequence[Line], level: Level) -> Table:
    """Its cells tile it: they meet at the columns' borders, and midway between the text of two rows."""
    cells, columns = grid
    boxes = np.array([box_of(cell.fragments) for cell in cells])
    rows = np.array([(cell.top, cell.bottom + 1) for cell in cells])
    tops, bottoms = np.full(rows.max() + 1, np.inf), np.full(rows.max() + 1, -np.inf)
    np.minimum.at(tops, rows[:, 0], boxes[:, 1])
    np.maximum.at(bottoms, rows[:, 1], boxes[:, 3])
    tops, bottoms = np.where(np.isinf(tops), bottoms, tops), np.where(np.isinf(bottoms), tops, bottoms)
    ys = np.maximum.accumulate((tops + bottoms) / 2)
    xs = np.array([columns.left, *columns.borders, columns.right])
    for edges in (xs, ys):
        edges[[0, -1]] += TABLE_MARGIN * columns.unit * np.array([-1, 1])
    places = np.stack([xs[[(cell.first, cell.last + 1) for cell in cells],], ys[rows]], -1).reshape(-1, 4)
    *polygons, whole = level.outlines(np.vstack([places, [xs[0], ys[0], xs[-1], ys[-1]]]))

    def build(index: int) -> Cell:
        cell = cells[index]
        rows = [cell.fragments] if len(cell.fragments) == 1 else in_rows(cell.fragments)
        paragraph = build_paragraph([line_from(row, lines, level) for row in rows], level.rotation)
        spans = cell.bottom - cell.top + 1, cell.last - cell.first + 1
        return Cell(cell.top, cell.first, *spans, polygons[index], paragraph)

    return Table(whole, tuple(map(build, range(len(cells)))))


def outside_tables(grids: Sequence[Grid], level_lines: Sequence[Fragment]) -> dict[int, list[Fragment]]:
    """For each line that has words in a table, the runs of its other words."""
    taken: dict[int, set[int]] = {}
    for fragment in (fragment for grid in grids for cell in grid.cells for fragment in cell.fragments):
        taken.setdefault(fragment.line, set()).update(range(fragment.first, fragment.first + len(fragment.words)))
    rest = {}
    for line in (line for line in level_lines if line.line in taken):
        inside = [index in taken[line.line] for index in range(len(line.words))]
        parts = line.split([a != b for a, b in itertools.pairwise(inside)])
        rest[line.line] = [part for part in parts if not inside[part.first]]
    return rest
