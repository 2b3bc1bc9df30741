"""Accuracy on word crops, and the IoU of character boxes."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import numpy as np

from hts.arrays import Array
from hts.errors import Error, LabelError
from hts.evaluation.entries import MAX_COORDINATE, blame, text_of
from hts.evaluation.hiertext import Scores, fold
from hts.geometry.polygons import bounds, box_iou
from hts.io.documents import read_json_rows
from hts.page import Page

NAME = "Word crops"


class CropText(NamedTuple):
    text: str
    boxes: Array | None  # (K, 4) as (x0, y0, x1, y1) in the crop's pixels, for the K letters and digits.


def from_row(row: dict[str, Any]) -> CropText:
    """A row with "text" and perhaps "char_boxes": one for each character, or for each that is not a space."""
    text = unicodedata.normalize("NFC", text_of(row))
    if row.get("char_boxes") is None:
        return CropText(text, None)
    boxes = np.array(row["char_boxes"], float).reshape(len(row["char_boxes"]), 4)
    boxed = text if len(boxes) == len(text) else "".join(text.split())
    if len(boxes) != len(boxed) or not (np.abs(boxes) < MAX_COORDINATE).all():
        raise ValueError(f"{text!r} needs {len(boxed)} char_boxes of four numbers each")
    return CropText(text, boxes[np.array([bool(fold(c)) for c in boxed], bool)])


def from_page(page: Page) -> CropText:
    boxes = [bounds(np.array(char.polygon)) for char in page.chars if fold(char.text)]
    return CropText(" ".join(page.text.split()), np.reshape(boxes, (-1, 4)))


def read_crop_texts(path: str | Path) -> dict[str, CropText]:
    """By file name, from rows of JSON that hold "image" and "text", or that `hts spot --format json` wrote."""
    found = {}
    for place, row in read_json_rows(path):
        with blame(place):
            name = unicodedata.normalize("NFC", PureWindowsPath(row["source" if "paragraphs" in row else "image"]).name)
            if name in found:
                raise ValueError(f"image {name} appears more than once")
            try:
                found[name] = from_page(Page.from_dict(row)) if "paragraphs" in row else from_row(row)
            except Error as error:
                raise LabelError(f"{place}: {error}") from error
    return found


def score_crops(pairs: Sequence[tuple[CropText, CropText]]) -> Scores:
    """Fractions. The IoU is a mean over the characters of words read correctly, where both sides have boxes."""
    right = [(a, b) for a, b in pairs if fold(a.text) == fold(b.text)]
    scores = {
        "Folded-Accuracy": len(right) / len(pairs),
        "Exact-Accuracy": sum(a.text == b.text for a, b in pairs) / len(pairs),
    }
    ious = [
        box_iou(a.boxes, b.boxes)
        for a, b in right
        if a.boxes is not None and b.boxes is not None and len(a.boxes) == len(b.boxes) > 0
    ]
    if ious:
        scores["Char-IoU"] = float(np.concatenate(ious).mean())
    return {NAME: scores}
