"""Text and JSON files, plain or gzipped, in UTF-8 with or without a byte-order mark."""

import gzip
import json
import re
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from hts.errors import LabelError


def dumps(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def decode(content: bytes, name: str | Path) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise LabelError(f"{name}:{line}: not UTF-8; save the file in that encoding") from error


def read_text(path: str | Path) -> str:
    content = Path(path).read_bytes()
    try:
        return decode(gzip.decompress(content) if str(path).lower().endswith(".gz") else content, path)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise LabelError(f"{path}: not a whole gzip file ({error})") from error


def rows(text: str) -> Iterator[tuple[int, str]]:
    """Each row that is not blank, with its line number. A spreadsheet saves a blank row as its separators."""
    for number, row in enumerate(re.split(r"\r*\n|\r", text), 1):
        if row.strip(" \t,;\x1a\ufeff"):
            yield number, row.lstrip("\ufeff")  # Joined files keep their byte-order marks.


def read_json(path: str | Path, object_hook: Callable[[dict[str, Any]], Any] | None = None) -> Any:
    try:
        return json.loads(read_text(path), object_hook=object_hook)
    except (ValueError, RecursionError) as error:
        raise LabelError(f"{path}: not one JSON document ({error})") from error


def read_json_rows(path: str | Path) -> Iterator[tuple[str, Any]]:
    """Each row's place, as "file:line", and its value."""
    for number, row in rows(read_text(path)):
        try:
            yield f"{path}:{number}", json.loads(row)
        except (ValueError, RecursionError) as error:
            raise LabelError(f"{path}:{number}: not a row of JSON ({error})") from error
