"""Synthetic samples on disk, to look at or to score on."""

import gzip
import json
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path
from random import Random

import cv2
import numpy as np
from PIL import Image

from hts.arrays import Array
from hts.data.crops import Crop, word_boxes
from hts.data.labels import ImageLabel, LineLabel, WordLabel
from hts.data.synth.assets import Assets
from hts.data.synth.lines import DisplayLines, PrintLines, SignLines
from hts.data.synth.pages import Pages
from hts.data.synth.scenes import Scenes
from hts.geometry import bezier
from hts.geometry.polygons import box_corners
from hts.io.hiertext import to_hiertext
from hts.page import Char, Line, Page, Paragraph, Word
from hts.spotting.layout.blocks import build_paragraph
from hts.spotting.layout.lines import as_polygons
from hts.spotting.layout.order import upright


def write_samples(assets: Assets, folder: Path, kinds: Sequence[str], count: int, size: int, seed: int) -> None:
    """Write `images/`, `gt.json.gz`, and under `drawn/` each image with its labels."""
    rng = Random(seed)
    lines: list[Callable[[Random], Crop]] = [SignLines(assets), PrintLines(assets), DisplayLines(assets)]
    sources: dict[str, Callable[[Random], tuple[Array, ImageLabel]]] = {
        "lines": lambda rng: _as_scene(rng.choices(lines, [5, 5, 1])[0](rng)),
        "scenes": Scenes(assets, size),
        "pages": Pages(assets, size),
        "plain": Scenes(assets, size, plain=True),
    }
    for part in ("images", "drawn"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    entries = []
    for kind in kinds:
        for index in range(count):
            image, label = sources[kind](rng)
            page, name = as_page(label, image.shape[1], image.shape[0]), f"{kind}-{index:04d}"
            Image.fromarray(image).save(folder / "images" / f"{name}.png", compress_level=1)
            page.draw(image).save(folder / "drawn" / f"{name}.png", compress_level=1)
            entries.append(to_hiertext(page, name, chars=True))
    (folder / "gt.json.gz").write_bytes(gzip.compress(json.dumps({"annotations": entries}).encode()))


def _as_scene(crop: Crop) -> tuple[Array, ImageLabel]:
    """A crop at twice its size, where its labels can be made out."""
    image = cv2.cvtColor(cv2.resize(crop.image, None, fx=2, fy=2), cv2.COLOR_GRAY2RGB)
    if not crop.text:
        return image, ImageLabel([])
    texts, boxes = crop.text.split(), 2 * word_boxes(crop.text, crop.chars)
    corners = box_corners(2 * crop.chars[np.isfinite(crop.chars[:, 0])])
    chars = np.split(corners, np.cumsum([len(text) for text in texts[:-1]], dtype=int))
    words = list(map(WordLabel, texts, map(bezier.from_box, boxes), chars))
    curves = bezier.from_box(np.concatenate([boxes[:, :2].min(0), boxes[:, 2:].max(0)]))
    return image, ImageLabel([LineLabel(crop.text, curves, words)])


def as_page(label: ImageLabel, width: int, height: int) -> Page:
    """Synthetic labels as a result with scores of 1."""

    def word(truth: WordLabel) -> Word:
        corners = [] if truth.chars is None else as_polygons(truth.chars, (width, height))
        chars = tuple(Char(text, polygon, 1) for text, polygon in zip(truth.text, corners, strict=True))
        return Word(as_polygons(bezier.outline(truth.sides)[None], (width, height))[0], 1, chars)

    def paragraph(truths: list[LineLabel]) -> Paragraph:
        curves = np.stack([line.curves for line in truths])
        outlines = as_polygons(bezier.outline(bezier.sample(curves, 8)), (width, height))
        pairs = zip(outlines, truths, strict=True)
        lines = [Line(outline, 1, tuple(map(word, line.words)), line.stacked) for outline, line in pairs]
        return build_paragraph(lines, upright(curves))

    groups = groupby(label.lines, lambda line: line.paragraph)
    return Page(tuple(paragraph(list(lines)) for _, lines in groups), width, height)
