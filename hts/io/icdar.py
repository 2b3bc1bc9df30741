"""The Robust Reading files: one for each image, whose rows are a word's coordinates and then its text."""

import io
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath
from typing import Any

import numpy as np
import shapely

from hts.arrays import Array
from hts.errors import LabelError
from hts.io.documents import decode, rows
from hts.io.padding import Rows, unpadded

MAX_FILE_BYTES = 64 << 20  # In bytes, once unpacked.
_NUMBER = r"\s*-?\d+(?:\.\d+)?\s*"
_PLAIN_NUMBER = r"\s*-?(?:0|[1-9]\d*)(?:\.\d+)?\s*"  # "000" is part of a text such as 1,000,000.
_MARKED_ROW = re.compile(rf"((?:{_NUMBER},){{6,}})\s*####(?!\s*$)(.*)")
_MLT_SCRIPTS = "Arabic|Bangla|Chinese|Hindi|Japanese|Korean|Latin|Mixed|None|Symbols|null"
_MLT_ROW = re.compile(rf"((?:{_NUMBER},){{8}})\s*(?:{_MLT_SCRIPTS}),(.*)")
MAX_PERIMETER_GROWTH = 1.35  # By an outline's last points.
_AFFIXES = re.compile(r"^(poly_gt|rect_gt|gt|res|voc)_|\.(jpe?g|png|gif|bmp|tiff?|webp)$", re.IGNORECASE)


def file_id(file: str | Path) -> str:
    """The id of the image that `gt_ID.txt`, `ID.jpg.txt` and the like belong to."""
    return unicodedata.normalize("NFC", _AFFIXES.sub("", PurePath(file).stem))


def _wanted(name: str, suffixes: tuple[str, ...]) -> bool:
    return name.lower().endswith(suffixes) and not PurePath(name).name.startswith(".")


def member_files(path: Path, suffixes: tuple[str, ...]) -> Iterator[tuple[str, str, bytes]]:
    """The image id, name and content of each file with one of the suffixes in a folder or zip, or of a lone file."""
    seen: dict[str, str] = {}
    for name, content in _members(path, suffixes):
        if seen.setdefault(key := file_id(name), name) != name:
            raise LabelError(f"image {key}: has two files, {seen[key]} and {name}")
        yield key, name, content


def _members(path: Path, suffixes: tuple[str, ...]) -> Iterator[tuple[str, bytes]]:
    if path.suffix.lower() != ".zip":
        files = sorted(f for f in path.iterdir() if _wanted(f.name, suffixes)) if path.is_dir() else [path]
        yield from ((str(file), file.read_bytes()) for file in files)
        return
    try:
        with zipfile.ZipFile(path) as archive:
            for member in sorted(archive.infolist(), key=lambda member: member.filename):
                if _wanted(member.filename, suffixes):
                    if member.file_size > MAX_FILE_BYTES:
                        raise LabelError(f"{path}/{member.filename}: is over {MAX_FILE_BYTES >> 20} MiB")
                    yield f"{path}/{member.filename}", archive.read(member)
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise LabelError(f"{path}: not a readable zip file ({error})") from error


def image_files(path: Path) -> Iterator[tuple[str, str, str]]:
    """The image id, name and text of each `.txt` file."""
    return ((key, name, decode(content, name)) for key, name, content in member_files(path, (".txt",)))


def unquote(text: str) -> str:
    """Without the quotes that ICDAR (which escapes with a backslash) or a spreadsheet (which doubles) put round it."""
    text = text.strip()
    if re.fullmatch(r'"(?:[^"]|"")*"', text) and '\\"' not in text and "\\\\" not in text:
        return text[1:-1].replace('""', '"')
    if re.fullmatch(r'"(?:[^"\\]|\\.)*"', text):
        return re.sub(r'\\(["\\])', r"\1", text[1:-1])
    return text


def label_rows(name: str, content: str, corners: int | None) -> Rows:
    """A file's rows, less a spreadsheet's padding and the column of scripts that ICDAR MLT has before the text."""
    listed = unpadded(name, list(rows(content)))
    with_script = [_MLT_ROW.fullmatch(row) for _, row in listed]
    if corners and all(with_script):
        return [
            (number, f"{found[1]}{found[2]}") for (number, _), found in zip(listed, with_script, strict=True) if found
        ]
    return listed


def parse_row(row: str, corners: int | None) -> tuple[Array, str]:
    """A row's polygon (P, 2) and text. Without a number of `corners`, all the leading pairs of numbers are points."""
    if marked := _MARKED_ROW.fullmatch(row):  # AdelaiDet marks where the text begins.
        numbers = marked[1].split(",")[:-1]
        if len(numbers) % 2:
            raise ValueError("has an odd number of coordinates")
        return np.array(numbers, float).reshape(-1, 2), marked[2].strip()
    fields = row.split(",")
    number = _NUMBER if corners else _PLAIN_NUMBER
    leading = next((i for i, field in enumerate(fields[:-1]) if not re.fullmatch(number, field)), len(fields) - 1)
    count = corners or leading // 2
    if leading < 2 * count or not count:
        raise ValueError(f"expected {2 * corners if corners else 'pairs of'} numbers and then the text, with commas")
    polygon, text = np.array(fields[: 2 * count], float).reshape(-1, 2), ",".join(fields[2 * count :])
    if corners and re.match(rf"(?:{_NUMBER},){{4}}", text):
        raise ValueError(f"has more than {corners} points, as Total-Text's rows do")
    if not corners and count > 4 and _may_end_in_a_number(polygon, text, ",".join(fields[2 * count - 2 :])):
        raise ValueError("cannot tell the last point from a number with commas: put the text in double quotes")
    return polygon, unquote(text)


def _may_end_in_a_number(polygon: Array, text: str, with_last_point: str) -> bool:
    """Whether the last one or two points may really be the start of a text such as 12,345,678."""
    if len(polygon) % 2 and re.match(r"\d{1,3},\d{3},\d{3}(?!\d)", with_last_point):
        return True
    if not text[:1].isdigit():
        return False
    # Else they are, if they make a word's outline into something else.
    whole, shorter = shapely.Polygon(polygon), (shapely.Polygon(polygon[:-n]) for n in (1, 2) if len(polygon) - n >= 4)
    return any(x.is_valid and (not whole.is_valid or whole.length > MAX_PERIMETER_GROWTH * x.length) for x in shorter)


def is_legible(text: str, corners: int | None) -> bool:
    """Don't-care regions are marked "###", and in Total-Text also "#"."""
    return text not in ("", "###") and (text != "#" or corners is not None)


def read_words(path: Path, corners: int | None) -> dict[str, list[dict[str, Any]]]:
    """By image id, words as HierText's format has them."""
    images: dict[str, list[dict[str, Any]]] = {}
    for key, name, content in image_files(path):
        images[key] = []
        for number, row in label_rows(name, content, corners):
            try:
                polygon, text = parse_row(row, corners)
            except ValueError as error:
                raise LabelError(f"{name}:{number}: {error}") from error
            images[key].append({"vertices": polygon.tolist(), "text": text, "legible": is_legible(text, corners)})
    return images


def _quote(text: str) -> str:
    text = " ".join(text.split())
    if text.startswith('"') or re.match(r"[-\d.]+,", text):
        return '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'
    return text


def submission(images: Iterable[tuple[str, Iterable[tuple[Array, str]]]]) -> bytes:
    """A zip with `res_ID.txt` for each image id, from its words' polygons (P, 2) and texts."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for key, words in images:
            lines = (",".join([*map(str, polygon.round().astype(int).flat), _quote(text)]) for polygon, text in words)
            archive.writestr(f"res_{key}.txt", "".join(line + "\r\n" for line in lines))
    return buffer.getvalue()
