"""The way of an image: detect lines, read them, group them, and put them in order."""

import math
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from hts.alphabet import Alphabet
from hts.arrays import Array
from hts.geometry import bezier
from hts.geometry.align import CROP_HEIGHT, Pyramid
from hts.page import Line, Page, Paragraph
from hts.spotting import layout
from hts.spotting.detection import Lines, detect
from hts.spotting.engine import Engine
from hts.spotting.order import reading_order, upright
from hts.spotting.recognition import Reader, Reading, decode, read_lines
from hts.spotting.settings import Settings
from hts.spotting.words import build_line

CROP_FILL = 0.9  # The share of a crop's height that its line is taken to fill: a crop usually has a margin of its own.


class Pipeline:
    """Images are uint8 RGB (H, W, 3)."""

    def __init__(self, engine: Engine, alphabet: Alphabet, settings: Settings) -> None:
        self.engine, self.alphabet, self.settings = engine, alphabet, settings
        self.reader = Reader(partial(decode, engine), CROP_HEIGHT, engine.workers)

    def detect(self, image: Array) -> Lines:
        return detect(self.engine, image, self.settings)

    def link(self, embeddings: Array, curves: Array) -> list[list[int]]:
        """Paragraphs, as lists of indices into the lines' embeddings (N, D) and curves (N, 2, 4, 2)."""
        nearest, geometry, linkable = layout.pair_geometry(curves)
        [logits] = self.engine.run("layout", embeddings, nearest.astype(np.int64), geometry)
        return layout.group(nearest, logits, linkable, self.settings.link)

    def spot(self, image: Array, source: str | None = None, index: int = 0) -> Page:
        page = self.assemble(*self.find(image), (image.shape[1], image.shape[0]))
        return replace(page, source=source, index=index)

    def spot_crop(self, image: Array, source: str | None = None, index: int = 0) -> Page:
        return crop_page(self.read([image])[0], image, source, index)

    def find(self, image: Array) -> tuple[Lines, list[Reading]]:
        """Every line detected, and its reading."""
        found = self.detect(image)
        turned = found.chances[:, 1]
        curves = np.where(turned[:, None, None, None] > 0.5, bezier.turn(found.curves), found.curves)
        return found, read_lines(self.reader, [_grey(image)] * len(curves), curves, np.minimum(turned, 1 - turned))

    def assemble(self, found: Lines, readings: list[Reading], size: tuple[int, int]) -> Page:
        """The plausible lines as paragraphs in reading order, for an image of `size` (width, height)."""
        is_line, _, is_stacked = found.chances.T
        built = [
            build_line(reading, chance, stacked > 0.5, size, self.alphabet, self.settings)
            for reading, chance, stacked in zip(readings, is_line, is_stacked, strict=True)
        ]
        kept = [i for i, line in enumerate(built) if line.words]
        if not kept:
            return Page((), *size)
        curves = np.stack([readings[i].curves for i in kept])
        groups = reading_order(curves, self.link(found.embeddings[kept], curves))
        paragraphs = (build_paragraph([built[kept[i]] for i in group], curves[group]) for group in groups)
        return Page(tuple(paragraphs), *size)

    def read(self, crops: list[Array]) -> list[Line]:
        """One Line for each image, whose whole area is taken as the line."""
        sizes = [(crop.shape[1], crop.shape[0]) for crop in crops]
        curves = np.stack([bezier.from_box(np.array([0, 0, *size], float)) for size in sizes])
        curves = bezier.scale_height(curves, CROP_FILL)
        readings = read_lines(self.reader, list(map(_grey, crops)), curves, np.zeros(len(crops)))
        settings = replace(self.settings, keep_line=0, keep_word=0)  # The caller has said that there is text.
        return [build_line(r, 1, False, size, self.alphabet, settings) for r, size in zip(readings, sizes, strict=True)]


def crop_page(line: Line, image: Array, source: str | None = None, index: int = 0) -> Page:
    """What `Pipeline.read` gave for the image, as a Page."""
    paragraphs = (Paragraph(line.polygon, line.score, (line,)),) if line.words else ()
    return Page(paragraphs, image.shape[1], image.shape[0], source, index)


def _grey(image: Array) -> Pyramid:
    return Pyramid(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))


def build_paragraph(lines: list[Line], curves: Array) -> Paragraph:
    """Its outline is the convex hull of its lines (len(lines), 2, 4, 2)."""
    polygon = lines[0].polygon
    if len(lines) > 1:
        points = [point for line in lines for point in line.polygon]
        hull: Array = cv2.convexHull(np.array(points, np.float32), returnPoints=False).ravel()
        first = (np.array(points)[hull] @ upright(curves)).sum(1).argmin()
        polygon = tuple(points[index] for index in np.roll(hull, -first))
    return Paragraph(polygon, round(math.prod(line.score for line in lines), 4), tuple(lines))
