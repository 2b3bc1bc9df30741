"""Lists of word crops and their texts."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from hts.data.convert.readers import Label, Labelled, Problems
from hts.errors import LabelError
from hts.io.documents import read_json_rows, read_text, rows
from hts.io.icdar import unquote
from hts.io.images import SUFFIXES

_SUFFIX = "|".join(map(re.escape, SUFFIXES))
_ROW = re.compile(rf'\s*"?(?P<image>.+?(?:{_SUFFIX}))"?(?:(?P<separator>[\t,; ])(?P<text>.*))?', re.IGNORECASE)
_COLUMNS = r"(file|image|img)[ _]?(name|path)?|path|name", r"(text|label|word|transcription|transcript|gt)s?"


def _crop(place: str, image: str, text: str) -> Labelled:
    return Labelled(place, image, [Label(place, None, text, text != "###")])


def _bare(text: str) -> str:
    """After a tab or a space, quotes are the text's own unless they are doubled inside."""
    return unquote(text) if '""' in text else text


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
        for cells in table:
            if table.line_num > start and "".join(cells).strip():
                with problems.at(place := f"{path}:{table.line_num}"):
                    if len(cells) <= max(image, text) or "".join(cells[count:]).strip():
                        raise ValueError(
                            f"has {len(cells)} columns, not {count}; quote a text that holds {separator!r}"
                        )
                    yield _crop(
                        place, cells[image].strip('" '), _bare(cells[text]) if separator == "\t" else cells[text]
                    )
    except csv.Error as error:
        raise LabelError(f"{path}:{table.line_num}: {error}") from error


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
    for number, row in listed:
        with problems.at(place := f"{path}:{number}"):
            if not (found := _ROW.fullmatch(row)):
                raise ValueError("expected an image file's name, then a tab, comma or space, then the text")
            text = found["text"] or ""
            yield _crop(place, found["image"], unquote(text) if found["separator"] in (",", ";") else _bare(text))
