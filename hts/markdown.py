"""A page's blocks as GitHub's Markdown, in which recognized text stays text."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hts.search import HYPHENS

MIN_HEADING_RATIO = 1.2  # Of a heading's type to the body's,
MIN_LEVEL_RATIO = 1.12  # and to that of the next level down.
MAX_HEADING_LINES, MAX_HEADING_LENGTH, MAX_LEVEL = 3, 150, 6
MIN_NESTING = 1.2  # In type sizes: how much further in a nested list begins.
_ITEM = re.compile(r"(?:[•·▪●◦■]\s*|[*–-]\s+(?=[^\W\d])|(\d{1,3}[.)])\s+)(?=\S)")
# What would be markup anywhere in a line, including the links that GitHub makes of bare addresses and its emoji.
_INLINE = re.compile(r"[\\`*_\[\]<>|~#&$@]|:(?=\S)(?!\d)|(?<=www)\.", re.IGNORECASE)
_OPENING = re.compile(r"^(?:(?=[-+=])|\d{1,9}(?=[.)](?:\s|$)))")  # And at its start.


class Block(NamedTuple):
    """A paragraph."""

    lines: Sequence[str]
    size: float  # Of its type, in pixels.
    left: float


def escaped(text: str) -> str:
    return _INLINE.sub(r"\\\g<0>", text)


def joined(lines: Iterable[str]) -> str:
    """As one line. A hyphen at a line's end goes if it parts small letters in a word that has no other hyphen."""
    text = ""
    for line in lines:
        last, first = text.rpartition(" ")[2], line.partition(" ")[0]
        if len(last) > 1 and last[-1] in HYPHENS and last[-2].isalnum():
            is_plain = last[-2].isalpha() and line[:1].islower() and not set(last[:-1] + first) & set(HYPHENS + "/@")
            text = (text[:-1] if is_plain else text) + line
        else:
            text += " " * bool(text) + line
    return text


def _paragraph(text: str) -> str:
    return _OPENING.sub(r"\g<0>\\", escaped(text))


def _table(rows: list[list[str]]) -> str:
    """Markdown's tables have one row of heads and no spans."""
    head, *body = ([escaped(text) for text in row] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *body))


def _heading_levels(blocks: list[Block]) -> dict[float, int]:
    """By type size. The body's size is the one that the middle character has."""
    by_size = sorted((block.size, sum(map(len, block.lines))) for block in blocks)
    half, body = sum(count for _, count in by_size) / 2, 0.0
    for size, count in by_size:
        if half > 0:
            half, body = half - count, size
    levels, level, largest = {}, 0, float("inf")
    for size in (size for size, _ in reversed(by_size) if size > MIN_HEADING_RATIO * body):
        if size * MIN_LEVEL_RATIO < largest:
            level, largest = min(level + 1, MAX_LEVEL), size
        levels[size] = level
    return levels


def to_markdown(blocks: Sequence[Block | list[list[str]]]) -> str:
    """From paragraphs, and tables as their rows."""
    levels = _heading_levels([block for block in blocks if isinstance(block, Block)])
    parts: list[str] = []
    lists: list[tuple[float, int]] = []  # For each open list, the x of its markers and the indent of its items' text.
    for block in blocks:
        if not isinstance(block, Block):
            parts += ["\n", _table(block), "\n"]
            lists = []
            continue
        if not (text := joined(block.lines)):
            continue
        is_brief = len(block.lines) <= MAX_HEADING_LINES and len(text) <= MAX_HEADING_LENGTH
        if block.size in levels and is_brief and any(map(str.isalpha, text)):
            parts += ["\n", "#" * levels[block.size], " ", escaped(text), "\n"]
        elif item := _ITEM.match(text):
            parts.append("" if lists else "\n")
            lists = [own for own in lists if MIN_NESTING < (block.left - own[0]) / max(block.size, 1) < 8]
            indent, marker = lists[-1][1] if lists else 0, item[1] or "-"
            parts += [" " * indent, marker, " ", _paragraph(text[item.end() :]), "\n"]
            lists.append((block.left, indent + len(marker) + 1))
            continue
        else:
            parts += ["\n", _paragraph(text), "\n"]
        lists = []
    return "".join(parts).removeprefix("\n")
