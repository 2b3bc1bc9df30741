"""From lines to a Page."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from hts.arrays import Array
from hts.geometry import bezier
from hts.page import LEVELS, Line, Page, Paragraph, Polygon, Table
from hts.spotting.layout.blocks import Level, build_paragraph, build_table, line_from, outside_tables
from hts.spotting.layout.lines import Built, line_polygons
from hts.spotting.layout.order import deskewed, reading_order, upright
from hts.spotting.layout.tables.finder import find_tables
from hts.spotting.layout.tables.fragments import Fragment, in_rows, level_lines
from hts.spotting.layout.typography import prefixes, regrouped, split_paragraph, with_prefix
from hts.structures import TextLines

MIN_UNREAD_SCORE = 0.8  # The detector's score, for a line that gave no word to be reported.
MIN_OUTLINE_SCORE = 0.5  # And for a line to be given without reading it.
MIN_DOCUMENT_LINES = 12  # Level lines. Fewer may be a sign, whose layout follows no such rules.
INK_INSET = 0.2  # In line heights.
Group = Callable[[TextLines], list[list[int]]]  # As `Detector.group`.


def build_page(lines: TextLines, built: Built, size: tuple[int, int], group: Group, image: Array | None = None) -> Page:
    """From lines and what `build_lines` made of them. Those without a word are set aside as unread first, so that
    they cannot link two paragraphs. Without the `image` (H, W, 3), the detector's paragraphs stand as they are.
    """
    read = np.array([bool(line.polygon) for line in built.lines], bool)
    unread = (*built.dropped, *line_polygons(lines[~read & (lines.scores > MIN_UNREAD_SCORE)], size))
    if not read.any():
        return Page((), *size, unread=unread)
    lines = lines[read]
    items: list[Any] = [line for line in built.lines if line.polygon]
    curves, groups = lines.curves, group(lines)
    level = Level(deskewed(curves), size)
    if image is not None:
        items, curves, groups = _typeset(items, curves, groups, image, level)

    paragraphs, tables = list[Paragraph](), list[Table]()
    for own in reading_order(curves, groups, level.rotation):
        if isinstance(table := items[own[0]], Table):
            tables.append(table)
            paragraphs += [cell.paragraph for cell in table.cells]
        else:
            rotation = upright(curves[own]) if len(own) > 1 else np.eye(2)
            paragraphs.append(build_paragraph([items[index] for index in own], rotation))
    return Page(tuple(paragraphs), *size, unread=unread, tables=tuple(tables))


def _typeset(
    lines: list[Line], curves: Array, groups: list[list[int]], image: Array, level: Level
) -> tuple[list[Line | Table], Array, list[list[int]]]:
    """The lines with the tables and new lines after them, the curves of all (M, 2, 4, 2), and the blocks to order."""
    placed = level_lines(lines, curves, level.rotation)

    # Each table is one block, and so is whatever it leaves of its lines.
    grids = find_tables(placed, image, level.rotation)
    rest = outside_tables(grids, placed)
    added: list[Line | Table] = [build_table(grid, lines, level) for grid in grids]
    added += [line_from([part], lines, level) for parts in rest.values() for part in parts]
    lines, gone = list(lines), set(rest)
    blocks = [[index] for index in range(len(lines), len(lines) + len(added))]
    free = {line.line: line for line in placed if line.line not in gone}

    # Drop caps and list markers join their lines.
    for prefix, index, is_cap in list(prefixes(free)):
        lines[index] = with_prefix(lines[prefix], lines[index], is_cap, level)
        free[index] = free[index] if is_cap else free[index].after(free[prefix])
        gone.add(prefix)

    # Groups of level lines are parted into paragraphs, and in a document each of their rows becomes one line.
    is_document, level_groups = len(placed) >= MIN_DOCUMENT_LINES, []
    for own in filter(None, ([index for index in group if index not in gone] for group in groups)):
        if all(index in free for index in own):
            level_groups.append([free[index] for index in own])
        else:
            blocks.append(own)
    for group in regrouped(level_groups) if is_document else level_groups:
        rows = in_rows(group)
        if not is_document and len(rows) < len(group):
            blocks.append([line.line for line in group])
            continue
        for first, *others in (row for row in rows if len(row) > 1):
            lines[first.line] = level.line_of([word for f in (first, *others) for word in lines[f.line].words])
            free[first.line] = Fragment(
                first.line, 0, [word for f in (first, *others) for word in f.words], first.height
            )
        blocks += split_paragraph([free[row[0].line] for row in rows])

    # They are ordered by their ink, since the detector's outlines may reach across a narrow gutter.
    outlines = [item.polygon for item in added] + level.outlines(np.reshape([_ink(f) for f in free.values()], (-1, 4)))
    corners = np.reshape(outlines, (-1, 4, 2))[:, [[0, 1], [3, 2]]]
    straight = bezier.fit(np.linspace(corners[:, :, 0], corners[:, :, 1], 4, axis=2))
    curves = np.concatenate([curves, straight[: len(added)]])
    if is_document:
        curves[list(free)] = straight[len(added) :]
    return [*lines, *added], curves, blocks


def _ink(line: Fragment) -> tuple[float, float, float, float]:
    inset = min(INK_INSET * line.height, line.width / 4)
    return line.left + inset, line.y - line.height / 2, line.right - inset, line.y + line.height / 2


def outline_page(lines: TextLines, size: tuple[int, int], group: Group) -> Page:
    """Lines without words, each with the detector's outline and score."""
    lines = lines[lines.scores > MIN_OUTLINE_SCORE]
    fields = zip(
        line_polygons(lines, size), lines.scores.astype(float).round(4).tolist(), lines.vertical.tolist(), strict=True
    )
    return build_page(
        lines, Built([Line(polygon, score, (), vertical) for polygon, score, vertical in fields], []), size, group
    )


def crop_page(line: Line, width: int, height: int) -> Page:
    """What `Pipeline.read` gave for an image, as a Page."""
    return Page((Paragraph(line.polygon, line.score, (line,)),) if line.words else (), width, height)


def rescaled(page: Page, width: int, height: int) -> Page:
    """The result for the same picture at another size."""
    across, down = width / page.width, height / page.height

    def polygon(points: Polygon) -> Polygon:
        return tuple((round(x * across, 2), round(y * down, 2)) for x, y in points)

    def moved(item: Any, parts: tuple[str, ...]) -> Any:
        inner = {name: tuple(moved(part, parts[1:]) for part in getattr(item, name)) for name in parts[:1]}
        return replace(item, polygon=polygon(item.polygon), **inner)

    if (across, down) == (1, 1):
        return page
    paragraphs = tuple(moved(paragraph, LEVELS[1:]) for paragraph in page.paragraphs)
    counterparts = dict(zip(map(id, page.paragraphs), paragraphs, strict=True))
    tables = tuple(
        Table(
            polygon(table.polygon),
            tuple(replace(c, polygon=polygon(c.polygon), paragraph=counterparts[id(c.paragraph)]) for c in table.cells),
        )
        for table in page.tables
    )
    unread = tuple(map(polygon, page.unread))
    return replace(page, paragraphs=paragraphs, width=width, height=height, unread=unread, tables=tables)
