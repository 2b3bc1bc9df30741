"""Other people's label files. Each reader yields images with their words as labelled, unchecked."""

import io
import json
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hts.errors import LabelError
from hts.evaluation.entries import blame
from hts.geometry.polygons import box_corners
from hts.io import icdar
from hts.io.documents import decode, read_json, read_text, rows

# Don't-care marks, and what PPOCRLabel puts in a box that nobody has transcribed.
PADDLE_PLACEHOLDERS = "", "*", "###", "TEMPORARY", "NULL", "待识别", "无法识别"


class Label(NamedTuple):
    place: str  # The file and line, for messages.
    vertices: Any  # Pairs of numbers, or None for the whole image.
    text: str
    legible: bool


@dataclass
class Labelled:
    place: str
    image: str  # A path as the labels spell it, or an id without a suffix.
    labels: list[Label] = field(default_factory=list)
    size: tuple[int, int] | None = None  # Width and height, where the labels state them.


class Problems(list[str]):
    """Messages about bad labels, gathered so that one run reports them all."""

    @contextmanager
    def at(self, place: str) -> Iterator[None]:
        try:
            with blame(place):
                yield
        except LabelError as error:
            self.append(str(error))


def read_icdar(path: Path, problems: Problems) -> Iterator[Labelled]:
    for key, name, text in icdar.image_files(path):
        yield Labelled(name, key, list(_comma_rows(name, text, 4, problems)))


def _comma_rows(name: str, content: str, corners: int | None, problems: Problems) -> Iterator[Label]:
    for number, row in icdar.label_rows(name, content, corners):
        with problems.at(place := f"{name}:{number}"):
            polygon, text = icdar.parse_row(row, corners)
            yield Label(place, polygon, text, icdar.is_legible(text, corners))


_RECORD = re.compile(
    r"""x:\s*\[\[(?P<x>[^\]]*)\]\],\s*y:\s*\[\[(?P<y>[^\]]*)\]\],\s*ornt:\s*\[[^\]]*\],"""
    r"""\s*transcriptions:\s*\[(?:u?(?P<quote>['"])(?P<text>.*)(?P=quote))?\]\s*""",
    re.DOTALL,
)


def _totaltext_records(name: str, content: str, problems: Problems) -> Iterator[Label]:
    """Total-Text's own text form: printed Python 2 lists, which may wrap over lines."""
    records: list[tuple[int, str]] = []
    for number, row in rows(content):
        wrapped = records and not row.lstrip().startswith("x:")
        records.append((records[-1][0], f"{records.pop()[1]} {row}") if wrapped else (number, row.strip()))
    for number, record in records:
        with problems.at(place := f"{name}:{number}"):
            if not (found := _RECORD.fullmatch(record)):
                raise ValueError("expected x: [[...]], y: [[...]], ornt: [...], transcriptions: [...]")
            text = re.sub(
                r"\\(?:x(\w\w)|u(\w{4})|(.))", lambda m: m[3] or chr(int(m[1] or m[2], 16)), found["text"] or ""
            )
            yield _totaltext_label(place, found["x"].split(), found["y"].split(), text)


def _totaltext_label(place: str, xs: Any, ys: Any, text: str) -> Label:
    if len(xs) != len(ys):
        raise ValueError(f"has {len(xs)} x and {len(ys)} y coordinates")
    return Label(place, np.array([xs, ys], float).T, text, icdar.is_legible(text, None))


def _totaltext_matlab(name: str, content: bytes, problems: Problems) -> Iterator[Label]:
    from scipy.io import loadmat, matlab

    try:
        tables = loadmat(io.BytesIO(content))
        table = tables["polygt" if "polygt" in tables else "gt"]
    except (matlab.MatReadError, KeyError, ValueError, TypeError, IndexError, OSError, zlib.error) as error:
        raise LabelError(f"{name}: not a MATLAB file with Total-Text's gt or polygt table") from error
    for number, row in enumerate(table, 1):
        with problems.at(place := f"{name}: row {number}"):
            yield _totaltext_label(place, row[1].ravel(), row[3].ravel(), "".join(row[4].ravel()))


def read_totaltext(path: Path, problems: Problems) -> Iterator[Labelled]:
    for key, name, content in icdar.member_files(path, (".txt", ".mat")):
        if name.lower().endswith(".mat"):
            labels = _totaltext_matlab(name, content, problems)
        elif (text := decode(content, name)).lstrip().startswith("x:"):
            labels = _totaltext_records(name, text, problems)
        else:
            labels = _comma_rows(name, text, None, problems)
        yield Labelled(name, key, list(labels))


def read_paddleocr(path: Path, problems: Problems) -> Iterator[Labelled]:
    for number, row in rows(read_text(path)):
        with problems.at(place := f"{path}:{number}"):
            image, tab, listed = row.partition("\t")
            if not tab:
                raise ValueError("expected an image's path, a tab and a JSON list")
            words = [(w["points"], w["transcription"]) for w in json.loads(icdar.unquote(listed.rstrip("\t,; ")))]
            labels = [Label(place, points, text, text not in PADDLE_PLACEHOLDERS) for points, text in words]
            yield Labelled(place, icdar.unquote(image), labels)


COCO_KEYS = "text", "transcription", "utf8_string", "attributes", "ignore", "legibility"  # Beyond the usual ones.


def coco_label(place: str, annotation: dict[str, Any]) -> Label:
    fields = {**annotation.get("attributes", {}), **annotation}
    text = next((fields[key] for key in COCO_KEYS[:3] if key in fields), None)
    legible = not (fields.get("iscrowd") or fields.get("ignore") or fields.get("legibility") == "illegible")
    if text is None and legible:
        raise ValueError('has no "text", "transcription" or "utf8_string"')
    outline = annotation.get("segmentation")
    if outline is None or not len(outline) or (not legible and (isinstance(outline, dict) or len(outline) > 1)):
        x, y, width, height = annotation["bbox"]
        vertices = box_corners(np.array([x, y, x + width, y + height], float))
    elif isinstance(outline, dict) or (np.ndim(outline[0]) and len(outline) > 1):
        raise ValueError("its segmentation must be one polygon, not a mask or several")
    elif np.size(outline) % 2:
        raise ValueError("its polygon has an odd number of coordinates")
    else:
        vertices = np.array(outline, float).reshape(-1, 2)
    return Label(place, vertices, text if legible and text is not None else "", legible and text not in ("", "###"))


def read_coco(path: Path, problems: Problems) -> Iterator[Labelled]:
    """Where a category is called "word", as in HTS's own output, the others are left out."""
    document = read_json(path)
    with blame(str(path)):
        words = {c["id"] for c in document.get("categories", []) if c["name"] == "word"}
        labels = defaultdict(list)
        known = {image["id"] for image in document["images"]}
        if len(known) < len(document["images"]):
            raise ValueError("two images have one id")
        for index, annotation in enumerate(document["annotations"]):
            with problems.at(place := f"{path}: annotation {annotation.get('id', index)}"):
                if annotation["image_id"] not in known:
                    raise ValueError(f"image {annotation['image_id']} is not among the images")
                if not words or annotation["category_id"] in words:
                    labels[annotation["image_id"]].append(coco_label(place, annotation))
        for image in document["images"]:
            size = (image["width"], image["height"]) if "width" in image else None
            yield Labelled(f"{path}: image {image['id']}", image["file_name"], labels[image["id"]], size)
