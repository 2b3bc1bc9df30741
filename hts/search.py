"""Finding a phrase in lines of text, and the box to cover it with."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

Point = tuple[float, float]
HYPHENS = "-‐"
COVER_MARGIN = 0.2  # Round a phrase's ink, in its heights.


def search(lines: Sequence[str], query: str | re.Pattern[str]) -> list[tuple[str, list[int]]]:
    """Each match's text and the indices of its characters, counted through all the lines without their spaces.

    A line's end reads as a space. After a hyphen, it also reads as nothing, with or without that hyphen.
    """
    if isinstance(query, str):
        query = re.compile(re.escape(" ".join(unicodedata.normalize("NFC", query).split())))
    found: dict[tuple[int, int], tuple[str, list[int]]] = {}
    hyphenated = any(line.endswith(tuple(HYPHENS)) for line in lines)
    for after_hyphen in ("space", "nothing", "unhyphenated")[: 1 + 2 * hyphenated]:
        characters = list(_flattened(lines, after_hyphen))
        for match in query.finditer("".join(character for character, _ in characters)):
            if indices := [index for _, index in characters[match.start() : match.end()] if index is not None]:
                found.setdefault((indices[0], -indices[-1]), (match[0], list(range(indices[0], indices[-1] + 1))))
    # The readings of a hyphen can find one place twice. The longest match stands.
    matches: list[tuple[str, list[int]]] = []
    for key in sorted(found):
        if not matches or -key[1] > matches[-1][1][-1]:
            matches.append(found[key])
    return matches


def _flattened(lines: Sequence[str], after_hyphen: str) -> Iterator[tuple[str, int | None]]:
    """The characters of one long row, each with its index, which a space lacks."""
    index = 0
    for number, line in enumerate(lines, 1):
        joined = after_hyphen != "space" and number < len(lines) and line.endswith(tuple(HYPHENS))
        for place, character in enumerate(line, 1):
            if not (joined and after_hyphen == "unhyphenated" and place == len(line)):
                yield character, None if character == " " else index
            index += character != " "
        if number < len(lines) and not joined:
            yield " ", None


def cover(polygons: Sequence[Sequence[Point]]) -> tuple[Point, ...]:
    """A rectangle round the characters of one line, with a margin, turned as they are."""
    corners = [[complex(*point) for point in polygon] for polygon in polygons]
    along = sum(own[1] - own[0] for own in corners)
    heading = along / abs(along) if along else 1
    level = [point / heading for own in corners for point in own]
    xs, ys = [point.real for point in level], [point.imag for point in level]
    margin = COVER_MARGIN * max(abs(own[-1] - own[0]) for own in corners) + 1
    x0, y0, x1, y1 = min(xs) - margin, min(ys) - margin, max(xs) + margin, max(ys) + margin
    turned = (complex(x, y) * heading for x, y in ((x0, y0), (x1, y0), (x1, y1), (x0, y1)))
    return tuple((round(point.real, 2), round(point.imag, 2)) for point in turned)
