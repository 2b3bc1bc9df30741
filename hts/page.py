"""The result: a page of paragraphs, lines, words and characters.

A polygon is a tuple of (x, y) pixels of the input as displayed, clockwise from the text's own top left.
A score estimates the probability that the text is right.
"""

import itertools
import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar

from hts.errors import Error
from hts.markdown import Block, to_markdown
from hts.search import cover, search

if TYPE_CHECKING:
    from PIL.Image import Image

FORMAT_VERSION = 1
LEVELS = "paragraphs", "lines", "words", "chars"
MARKS = *LEVELS, "tables", "order"  # What a drawing can show.
DRAWN = "paragraphs", "words", "chars", "tables"
READINGS = "captions", "beside", "none"
Polygon = tuple[tuple[float, float], ...]
Box = tuple[float, float, float, float]  # (x0, y0, x1, y1).


def _brief(text: str) -> str:
    return repr(text if len(text) <= 100 else text[:99] + "…")


def bbox_of(polygon: Polygon) -> Box:
    xs, ys = zip(*polygon or [(0.0, 0.0)], strict=True)
    return min(xs), min(ys), max(xs), max(ys)


@dataclass(frozen=True, slots=True)
class Char:
    text: str
    polygon: Polygon = field(repr=False)
    score: float

    @property
    def bbox(self) -> Box:
        return bbox_of(self.polygon)


@dataclass(frozen=True, slots=True, repr=False)
class _Group:
    """Text comes from the parts, so that the levels cannot disagree."""

    polygon: Polygon
    score: float

    @property
    def text(self) -> str:
        raise NotImplementedError

    @property
    def bbox(self) -> Box:
        return bbox_of(self.polygon)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(text={_brief(self.text)}, score={self.score})"


@dataclass(frozen=True, slots=True, repr=False)
class Word(_Group):
    chars: tuple[Char, ...]

    @property
    def text(self) -> str:
        return "".join([char.text for char in self.chars])


@dataclass(frozen=True, slots=True, repr=False)
class Line(_Group):
    words: tuple[Word, ...]
    vertical: bool = False  # Whether its letters stand upright, one below the other.

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    @property
    def chars(self) -> tuple[Char, ...]:
        return tuple(char for word in self.words for char in word.chars)


@dataclass(frozen=True, slots=True, repr=False)
class Paragraph(_Group):
    lines: tuple[Line, ...]

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)

    @property
    def words(self) -> tuple[Word, ...]:
        return tuple(word for line in self.lines for word in line.words)


@dataclass(frozen=True, slots=True)
class Cell:
    """A place in a table that holds text. Rows and columns count from 0."""

    row: int
    column: int
    row_span: int
    column_span: int
    polygon: Polygon = field(repr=False)
    paragraph: Paragraph  # Which is also among the page's.

    @property
    def text(self) -> str:
        return self.paragraph.text

    @property
    def words(self) -> tuple[Word, ...]:
        return self.paragraph.words

    @property
    def bbox(self) -> Box:
        return bbox_of(self.polygon)


@dataclass(frozen=True, slots=True, repr=False)
class Table:
    polygon: Polygon
    cells: tuple[Cell, ...]  # Row by row.

    @property
    def rows(self) -> list[list[str]]:
        """The text at each place, on one line. A spanning cell's is at its first place, and the others are empty."""
        width = max((cell.column + cell.column_span for cell in self.cells), default=0)
        rows = [[""] * width for _ in range(max((cell.row + cell.row_span for cell in self.cells), default=0))]
        for cell in self.cells:
            rows[cell.row][cell.column] = cell.text.replace("\n", " ")
        return rows

    @property
    def text(self) -> str:
        """A line for each row, with tabs between its cells."""
        return "\n".join("\t".join(row).rstrip("\t") for row in self.rows)

    @property
    def bbox(self) -> Box:
        return bbox_of(self.polygon)

    def __repr__(self) -> str:
        return f"Table(cells={len(self.cells)}, text={_brief(self.text)})"


@dataclass(frozen=True, slots=True)
class Match:
    """A place where `Page.find` found its query."""

    text: str
    chars: tuple[Char, ...] = field(repr=False)
    regions: tuple[Polygon, ...] = field(repr=False)  # For each line that it lies on, a rectangle that hides it.

    @property
    def polygons(self) -> tuple[Polygon, ...]:
        return tuple(char.polygon for char in self.chars)


@dataclass(frozen=True, slots=True, repr=False)
class Page:
    """One image's text in reading order. `source` is the path as given, and `index` the page within that file.

    `unread` outlines the lines and words that were found, and left out because they could not be read.
    """

    paragraphs: tuple[Paragraph, ...]
    width: int
    height: int
    source: str | None = None
    index: int = 0
    unread: tuple[Polygon, ...] = ()
    dpi: tuple[float, float] | None = field(default=None, compare=False)  # Across and down, where the file says.
    tables: tuple[Table, ...] = ()
    _draw: ClassVar[Callable[..., "Image"]]  # The package sets it, so that this module need not import `hts.io`.

    @property
    def text(self) -> str:
        """A row for each line or row of a table, and an empty row between blocks."""
        return "\n\n".join(block.text for block in self.blocks)

    @property
    def blocks(self) -> tuple[Paragraph | Table, ...]:
        """The paragraphs in reading order, with each table in place of its cells."""
        owners = {_key(cell.paragraph): index for index, table in enumerate(self.tables) for cell in table.cells}
        blocks: list[Paragraph | Table] = []
        for owner, run in itertools.groupby(self.paragraphs, lambda paragraph: owners.get(_key(paragraph))):
            own = list(run)
            blocks += own if owner is None else [_holding(self.tables[owner], own)]
        return tuple(blocks)

    @property
    def lines(self) -> tuple[Line, ...]:
        return tuple(line for paragraph in self.paragraphs for line in paragraph.lines)

    @property
    def words(self) -> tuple[Word, ...]:
        return tuple(word for line in self.lines for word in line.words)

    @property
    def chars(self) -> tuple[Char, ...]:
        return tuple(char for word in self.words for char in word.chars)

    @property
    def bbox(self) -> Box:
        return 0, 0, self.width, self.height

    def find(self, query: str | re.Pattern[str]) -> list[Match]:
        """Every place that reads as the text, or that the compiled pattern matches, in reading order.

        A match may run over the end of a line, which reads as a space, or as nothing where a word is hyphenated.
        """
        lines, matches = self.lines, []
        chars = [(number, char) for number, line in enumerate(lines) for char in line.chars]
        for text, indices in search([line.text for line in lines], query):
            found = [chars[index] for index in indices]
            by_line = ([char.polygon for _, char in own] for _, own in itertools.groupby(found, lambda pair: pair[0]))
            matches.append(Match(text, tuple(char for _, char in found), tuple(map(cover, by_line))))
        return matches

    def __repr__(self) -> str:
        origin = f"source={self.source!r}, " * (self.source is not None) + f"index={self.index}, " * (self.index > 0)
        counts = ", ".join(f"{level}={len(getattr(self, level))}" for level in LEVELS[:3])
        counts += f", tables={len(self.tables)}" * bool(self.tables)
        counts += f", unread={len(self.unread)}" * bool(self.unread)
        return f"Page({origin}size={self.width}x{self.height}, {counts}, text={_brief(self.text)})"

    def to_markdown(self) -> str:
        """GitHub's Markdown: headings, paragraphs with their lines joined, lists and tables."""
        return to_markdown([_for_markdown(block) for block in self.blocks])

    def to_dict(self) -> dict[str, Any]:
        """The page as JSON values; `from_dict` gives it back."""
        head = {"format_version": FORMAT_VERSION, "source": self.source, "index": self.index}
        size = {"width": self.width, "height": self.height, "dpi": list(self.dpi) if self.dpi else None}
        paragraphs = [_to_dict(paragraph, 0) for paragraph in self.paragraphs]
        return {
            **head,
            **size,
            "paragraphs": paragraphs,
            "tables": list(_tables_to_dicts(self, paragraphs)),
            "unread": [list(map(list, polygon)) for polygon in self.unread],
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Page":
        try:
            if data["format_version"] != FORMAT_VERSION:
                raise Error(f"result format {data['format_version']!r} is unknown to this release of HTS")
            paragraphs = tuple(_from_dict(paragraph, 0) for paragraph in data["paragraphs"])
            dpi = (data["dpi"][0], data["dpi"][1]) if data.get("dpi") else None
            unread = tuple(tuple((x, y) for x, y in polygon) for polygon in data.get("unread", ()))
            tables = tuple(_table_from_dict(table, paragraphs) for table in data.get("tables", ()))
            return cls(paragraphs, data["width"], data["height"], data["source"], data["index"], unread, dpi, tables)
        except (LookupError, TypeError, ValueError) as error:
            raise Error(f"not the result of Page.to_dict: {error!r}") from error

    def draw(self, image: Any = None, levels: Iterable[str] = DRAWN, reading: str = "captions") -> "Image":
        """A picture of the result, with a colour for each paragraph.

        Args:
            image: what this page was read from; by default its `source`.
            levels: which of "paragraphs", "lines", "words", "chars", "tables" and "order" to mark.
            reading: "captions" by the lines that have room, "beside" for a second panel with every word, or "none".
        """
        return self._draw(image, levels, reading)


def _key(paragraph: Paragraph) -> tuple[Polygon, float]:
    """Tells paragraphs apart, and is quicker to hash than all that they hold."""
    return paragraph.polygon, paragraph.score


def _holding(table: Table, paragraphs: Iterable[Paragraph]) -> Table:
    """With only these of its cells, so that a paragraph which a program takes out of a page leaves its table too."""
    kept = {_key(paragraph): paragraph for paragraph in paragraphs}
    own = ((cell, kept.get(_key(cell.paragraph))) for cell in table.cells)
    cells = (cell if cell.paragraph is found else replace(cell, paragraph=found) for cell, found in own if found)
    return Table(table.polygon, tuple(cells))


def _for_markdown(block: Paragraph | Table) -> Block | list[list[str]]:
    if isinstance(block, Table):
        return block.rows
    heights = sorted(math.dist(char.polygon[0], char.polygon[-1]) for word in block.words for char in word.chars)
    size = heights[len(heights) * 7 // 8] if heights else 0  # Of its tall letters.
    return Block([line.text for line in block.lines], size, bbox_of(block.polygon)[0])


_SPANS = "row", "column", "row_span", "column_span"


def _tables_to_dicts(page: Page, paragraphs: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """A cell gives the index of its paragraph, and repeats that one's text and words."""
    indices = {_key(paragraph): index for index, paragraph in enumerate(page.paragraphs)}
    for table in (block for block in page.blocks if isinstance(block, Table)):
        cells = []
        for cell in table.cells:
            own = paragraphs[index := indices[_key(cell.paragraph)]]
            words = [word for line in own["lines"] for word in line["words"]]
            place = {name: getattr(cell, name) for name in _SPANS} | {"polygon": list(map(list, cell.polygon))}
            cells.append({**place, "paragraph": index, "text": own["text"], "words": words})
        yield {"polygon": list(map(list, table.polygon)), "cells": cells}


def _table_from_dict(data: dict[str, Any], paragraphs: tuple[Paragraph, ...]) -> Table:
    def cell(own: dict[str, Any]) -> Cell:
        row, column, row_span, column_span = (own[name] for name in _SPANS)
        polygon = tuple((x, y) for x, y in own["polygon"])
        return Cell(row, column, row_span, column_span, polygon, paragraphs[own["paragraph"]])

    return Table(tuple((x, y) for x, y in data["polygon"]), tuple(map(cell, data["cells"])))


_PARTS = (Paragraph, "lines"), (Line, "words"), (Word, "chars")


def _to_dict(item: Any, depth: int) -> dict[str, Any]:
    data = {"text": item.text, "polygon": list(map(list, item.polygon)), "score": item.score}
    if isinstance(item, Line):
        data["vertical"] = item.vertical
    if depth < len(_PARTS):
        name = _PARTS[depth][1]
        data[name] = [_to_dict(part, depth + 1) for part in getattr(item, name)]
    return data


def _from_dict(data: dict[str, Any], depth: int) -> Any:
    polygon = tuple((x, y) for x, y in data["polygon"])
    if depth == len(_PARTS):
        return Char(data["text"], polygon, data["score"])
    kind, name = _PARTS[depth]
    parts = tuple(_from_dict(part, depth + 1) for part in data[name])
    if kind is Line:
        return Line(polygon, data["score"], parts, data["vertical"] if "vertical" in data else _is_vertical(parts))
    return kind(polygon, data["score"], parts)


def _is_vertical(words: tuple[Word, ...]) -> bool:
    """For results that do not say: whether the characters run across the top edge of the first, not along it."""
    corners = [[complex(*point) for point in char.polygon] for word in words for char in word.chars]
    if len(corners) < 2 or len(corners[0]) < 2 or corners[0][1] == corners[0][0]:
        return False
    run = (sum(corners[1]) - sum(corners[0])) / (corners[0][1] - corners[0][0])
    return run.imag > 2 * abs(run.real)
