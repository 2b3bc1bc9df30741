"""The result: a page of paragraphs, lines, words and characters.

A polygon is a tuple of (x, y) pixels of the input as displayed, clockwise from the text's own top left.
A score estimates the probability that the text is right.
"""

import itertools
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from hts.errors import Error
from hts.search import cover, search

if TYPE_CHECKING:
    from PIL.Image import Image

FORMAT_VERSION = 1
LEVELS = "paragraphs", "lines", "words", "chars"
DRAWN = "paragraphs", "words", "chars"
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
        return "".join(char.text for char in self.chars)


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
    _draw: ClassVar[Callable[..., "Image"]]  # The package sets it, so that this module need not import `hts.io`.

    @property
    def text(self) -> str:
        """A row for each line, and an empty row between paragraphs."""
        return "\n\n".join(paragraph.text for paragraph in self.paragraphs)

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
        counts += f", unread={len(self.unread)}" * bool(self.unread)
        return f"Page({origin}size={self.width}x{self.height}, {counts}, text={_brief(self.text)})"

    def to_dict(self) -> dict[str, Any]:
        """The page as JSON values; `from_dict` gives it back."""
        head = {"format_version": FORMAT_VERSION, "source": self.source, "index": self.index}
        size = {"width": self.width, "height": self.height, "dpi": list(self.dpi) if self.dpi else None}
        paragraphs = [_to_dict(paragraph, 0) for paragraph in self.paragraphs]
        return {
            **head,
            **size,
            "paragraphs": paragraphs,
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
            return cls(paragraphs, data["width"], data["height"], data["source"], data["index"], unread, dpi)
        except (KeyError, TypeError, ValueError) as error:
            raise Error(f"not the result of Page.to_dict: {error!r}") from error

    def draw(self, image: Any = None, levels: Iterable[str] = DRAWN, reading: str = "captions") -> "Image":
        """A picture of the result, with a colour for each paragraph.

        Args:
            image: what this page was read from; by default its `source`.
            levels: which of "paragraphs", "lines", "words" and "chars" to mark.
            reading: "captions" by the lines that have room, "beside" for a second panel with every word, or "none".
        """
        return self._draw(image, levels, reading)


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
