"""RapidOCR and Tesseract, with their results as Pages. They need `pip install rapidocr openvino`, and `tesseract`."""

import io
import itertools
import os
import subprocess
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np
from PIL import Image

from hts.arrays import Array
from hts.geometry.polygons import bounds, box_corners
from hts.page import Char, Line, Page, Paragraph, Polygon, Word


@cache
def rapidocr(engine: str = "openvino") -> Any:
    os.environ["CI"] = "true"  # Turns OpenVINO's telemetry off.
    from rapidocr import EngineType, RapidOCR

    engines = {f"{stage}.engine_type": EngineType(engine) for stage in ("Det", "Cls", "Rec")}
    return RapidOCR(params={**engines, "Global.return_word_box": True, "Global.log_level": "error"})


def _polygon(points: Any) -> Polygon:
    return tuple((x, y) for x, y in np.asarray(points, float).tolist())


def _word(text: str, points: Any) -> Word:
    return Word(_polygon(points), 1, tuple(Char(c, _polygon(points), 1) for c in text))


def _around(parts: Sequence[Word | Line]) -> Polygon:
    return _polygon(box_corners(bounds(np.concatenate([part.polygon for part in parts]))))


def _page(paragraphs: Iterable[Iterable[list[Word]]], image: Array) -> Page:
    nested = ([Line(_around(words), 1, tuple(words)) for words in lines if words] for lines in paragraphs)
    return Page(tuple(Paragraph(_around(lines), 1, tuple(lines)) for lines in nested if lines), *image.shape[1::-1])


def rapidocr_page(image: Array, crop: bool = False) -> Page:
    """It has no paragraphs, so each line counts as one. A `crop` goes straight to its recognizer."""
    bgr = np.ascontiguousarray(image[..., ::-1])
    if crop:
        texts = rapidocr()(bgr, use_det=False, use_cls=False, use_rec=True, return_word_box=False).txts or ()
        whole = box_corners(np.array([0, 0, *image.shape[1::-1]]))
        return _page([[[_word(word, whole) for text in texts for word in text.split()]]], image)
    result = rapidocr()(bgr, use_det=True, use_cls=True, use_rec=True, return_word_box=True)
    lines = result.word_results if result.txts else ()
    return _page(
        ([[_word(text, box) for text, _, box in line if text.strip() and box is not None]] for line in lines), image
    )


def tesseract_page(image: Array, crop: bool = False, language: str = "eng") -> Page:
    Image.fromarray(image).save(file := io.BytesIO(), "PPM")
    command = ["tesseract", "-", "-", "-l", language, *["--psm", "7"] * crop, "tsv"]
    done = subprocess.run(
        command, input=file.getvalue(), env=os.environ | {"OMP_THREAD_LIMIT": "1"}, check=True, capture_output=True
    )
    rows = [row for line in done.stdout.decode().splitlines()[1:] if (row := line.split("\t"))[-1].strip()]

    def word(row: list[str]) -> Word:
        x, y, width, height = map(int, row[6:10])
        return _word(row[-1].strip(), box_corners(np.array([x, y, x + width, y + height])))

    paragraphs = (own for _, own in itertools.groupby(rows, lambda row: row[2:4]))
    return _page(
        ([list(map(word, line)) for _, line in itertools.groupby(own, lambda row: row[4])] for own in paragraphs), image
    )
