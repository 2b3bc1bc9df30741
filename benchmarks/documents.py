"""Pages of `benchmarks.markup` set by WeasyPrint, with their truth. Needs `pip install weasyprint`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import pypdfium2
from PIL import Image, ImageFilter

from benchmarks.markup import Markup
from benchmarks.rendered import Renderer
from hts.arrays import Array
from hts.geometry.polygons import bounds, box_corners

CSS_DPI = 96
ASCENT, DESCENT = 0.8, 0.2  # Of a word's box, in type sizes from its baseline.


class Document(NamedTuple):
    image: Array  # uint8 RGB (H, W, 3).
    text: str
    tables: list[dict[str, Any]]  # As in `Page.to_dict`.
    paragraphs: list[dict[str, Any]]  # As in HierText.


def _within(box: Any, kind: str) -> Iterator[Any]:
    """The outermost of WeasyPrint's boxes below `box` that are of this kind, or "p" for paragraphs."""
    for child in getattr(box, "children", ()):
        marked = kind == "p" and child.element is not None and "p" in child.element.get("class", "").split()
        yield from [child] if marked or type(child).__name__ == kind else _within(child, kind)


def _text(box: Any) -> str:
    lines = ("".join(run.text for run in _within(line, "TextBox")) for line in _within(box, "LineBox"))
    return "\n".join(filter(None, (" ".join(line.replace("‐", "-").split()) for line in lines)))


def _table(table: Any) -> dict[str, Any]:
    rows = enumerate(_within(table, "TableRowBox"))
    return {
        "cells": [
            {"row": row, "column": c.grid_x, "row_span": c.rowspan, "column_span": c.colspan, "text": _text(c)}
            for row, box in rows
            for c in box.children
        ]
    }


def _paragraph(box: Any, to_pixels: Array) -> dict[str, Any] | None:
    """`to_pixels` (2, 3) maps the page's CSS pixels to the picture's. Words are placed by their count of letters."""

    def labelled(corners: Array, **more: Any) -> dict[str, Any]:
        return {"vertices": corners.round().astype(int).tolist(), "legible": True, **more}

    def around(parts: list[dict[str, Any]]) -> Array:
        return box_corners(bounds(np.concatenate([part["vertices"] for part in parts])))

    lines = []
    for line in _within(box, "LineBox"):
        words = []
        for run in _within(line, "TextBox"):
            size, baseline = run.style["font_size"], run.position_y + run.baseline
            for word in re.finditer(r"\S+", run.text):
                x0, x1 = (run.position_x + run.width * at / len(run.text) for at in word.span())
                corners = box_corners(np.array([x0, baseline - ASCENT * size, x1, baseline + DESCENT * size]))
                words.append(labelled(corners @ to_pixels[:, :2].T + to_pixels[:, 2], text=word[0]))
        if words:
            lines.append(labelled(around(words), text=" ".join(word["text"] for word in words), words=words))
    return labelled(around(lines), lines=lines) if lines else None


def render(renderer: Renderer, kind: str) -> Document:
    """The first page of a document, in a font that is never trained on. One in three is tilted, soft and noisy."""
    from weasyprint import HTML
    from weasyprint.text.fonts import FontConfiguration

    rng = renderer.rng
    regular = rng.choice([font.path.resolve() for font in renderer.fonts if "-400-" in font.path.name])
    files = {weight: Path(str(regular).replace("-400-", f"-{weight}-")) for weight in (400, 700)}
    faces = "".join(
        f"@font-face {{font-family: body; font-weight: {weight}; src: url({file.as_uri()})}}"
        for weight, file in files.items()
        if file.exists()
    )
    html = Markup(rng, renderer.english).document(kind).replace("<style>", f"<style>{faces}", 1)
    document = HTML(string=html).render(font_config=FontConfiguration())
    page, dpi = document.pages[0], rng.choice([150, 150, 200])
    image = pypdfium2.PdfDocument(document.copy([page]).write_pdf())[0].render(dpi / 72).to_pil().convert("RGB")

    angle = rng.uniform(-3, 3) if rng.random() < 1 / 3 else 0
    if angle:
        image = image.rotate(angle, Image.Resampling.BICUBIC, fillcolor="white").filter(ImageFilter.GaussianBlur(0.5))
    noise = np.random.default_rng(rng.randrange(1 << 32)).normal(0, 3 * bool(angle), (image.height, image.width, 1))
    to_pixels: Array = cv2.getRotationMatrix2D((image.width / 2, image.height / 2), angle, 1)
    to_pixels[:, :2] *= dpi / CSS_DPI
    blocks = list(_within(page._page_box, "p"))
    return Document(
        (np.asarray(image) + noise).clip(0, 255).astype(np.uint8),
        "\n".join(map(_text, blocks)),
        list(map(_table, _within(page._page_box, "TableBox"))),
        list(filter(None, (_paragraph(block, to_pixels) for block in blocks))),
    )
