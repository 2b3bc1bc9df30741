"""Lists of word crops and their texts."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal

from hts.data.convert.readers import Label, Labelled, Problems
from hts.errors import LabelError
from hts.io.documents import read_json_rows, read_text, rows
from hts.io.folders import SUFFIXES
from hts.io.icdar import unquote
from hts.io.padding import unpadded

_SUFFIX = "|".join(map(re.escape, SUFFIXES))
_ROW = re.compile(rf'\s*"?(?P<image>.+?(?:{_SUFFIX}))"?(?:(?P<separator>[\t,; ])(?P<text>.*))?', re.IGNORECASE)
_COLUMNS = r"(file|image|img)[ _]?(name|path)?|path|name", r"(text|label|word|transcription|transcript|gt)s?"


def _crop(place: str, image: str, text: str) -> Labelled:
    return Labelled(place, image, [Label(place, None, text, text != "###")])


def _is_quoted(cell: str) -> bool:
    return bool(re.fullmatch(r'"(?:[^"]|"")*"', cell.strip()))


def _tab_separated_texts(cells: list[str], names_quoted: bool) -> Callable[[str], str]:
    """How to read the texts of a file with tabs, where quotes may be a spreadsheet's or the text's own.

    A spreadsheet quotes every text, or else those with a comma or a quote, and it doubles the quotes inside.
    """
    quoted, bare = [cell for cell in cells if _is_quoted(cell)], [cell for cell in cells if not _is_quoted(cell)]
    if any('"' in cell for cell in bare):  # No spreadsheet wrote that.
        return str
    needed = all(re.search('[,;"]', cell.strip()[1:-1]) for cell in quoted) and not any("," in cell for cell in bare)
    by_spreadsheet = names_quoted or needed or (len(quoted) > 1 and not bare)

    def text_of(cell: str) -> str:
        if _is_quoted(cell) and not (by_spreadsheet or '""' in cell):
            raise ValueError(f'the quotes in {cell} may be part of the text or not: remove them, or write ""{cell}""')
        return unquote(cell) if _is_quoted(cell) else cell

    return text_of


def _header(row: str) -> tuple[str, list[int], int] | None:
    """The separator, the columns of the image and of the text, and the number of columns."""
    for separator in "\t,;":
        names = [name.strip('" ').lower() for name in row.split(separator)]
        found = [[i for i, name in enumerate(names) if re.fullmatch(pattern, name)] for pattern in _COLUMNS]
        if all(len(columns) == 1 for columns in found):
            return separator, [columns[0] for columns in found], len(names)
    return None


def _table(
    path: Path, content: str, start: int, header: tuple[str, list[int], int], problems: Problems
) -> Iterator[Labelled]:
    separator, (image, text), count = header
    quoting: Literal[0, 3] = csv.QUOTE_NONE if separator == "\t" else csv.QUOTE_MINIMAL
    table = csv.reader(
        io.StringIO(content, newline=None), delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True
    )
    try:
        listed = [(table.line_num, cells) for cells in table if table.line_num > start and "".join(cells).strip()]
    except csv.Error as error:
        raise LabelError(f"{path}:{table.line_num}: {error}") from error
    whole = [cells for _, cells in listed if len(cells) > max(image, text)]
    text_of = _tab_separated_texts([cells[text] for cells in whole], any(_is_quoted(cells[image]) for cells in whole))
    for number, cells in listed:
        with problems.at(place := f"{path}:{number}"):
            if len(cells) <= max(image, text) or "".join(cells[count:]).strip():
                raise ValueError(f"has {len(cells)} columns, not {count}; quote a text that holds {separator!r}")
            yield _crop(place, cells[image].strip('" '), text_of(cells[text]) if separator == "\t" else cells[text])


def read_crops(path: Path, problems: Problems) -> Iterator[Labelled]:
    """Rows of JSON; a table under a header; or rows of an image's name, a separator and then the text."""
    if ".jsonl" in path.suffixes:
        for place, value in read_json_rows(path):
            with problems.at(place):
                yield _crop(place, value["image"], value["text"])
        return
    listed = list(rows(content := read_text(path)))
    for number, row in listed:
        if _ROW.fullmatch(row):
            break
        if header := _header(row):
            yield from _table(path, content, number, header, problems)
            return
    separators = {found["separator"] for _, row in listed if (found := _ROW.fullmatch(row))}
    if len(separators) == 1 and separators <= {",", ";"}:
        listed = unpadded(path, listed, separators.pop())
    matched = [(number, _ROW.fullmatch(row.rstrip("\t"))) for number, row in listed]
    tabbed = [found for _, found in matched if found and found["separator"] == "\t"]
    text_of = _tab_separated_texts(
        [found["text"] for found in tabbed], any(found[0].startswith('"') for found in tabbed)
    )
    for number, found in matched:
        with problems.at(place := f"{path}:{number}"):
            if not found:
                raise ValueError("expected an image file's name, then a tab, comma or space, then the text")
            text, separator = found["text"] or "", found["separator"]
            if separator == "\t" and "\t" in text.strip() and not _is_quoted(text):
                raise ValueError('has more than two columns: name them in a first row, with "image" and "text"')
            # After a space, quotes are the text's own unless they are doubled inside.
            text = text_of(text) if separator == "\t" else unquote(text) if separator != " " or '""' in text else text
            yield _crop(place, found["image"], text)
