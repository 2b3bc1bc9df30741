"""The way of an image: detect lines, read them, group them, and put them in order."""

import math
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from hts.alphabet import Alphabet
from hts.arrays import Array
from hts.geometry import bezier
from hts.geometry.align import CROP_FILL, CROP_HEIGHT, Pyramid, even_ground
from hts.page import Line, Page, Paragraph
from hts.spotting import layout, looks, loose
from hts.spotting.columns import repair
from hts.spotting.detection import Lines, detect
from hts.spotting.engine import Engine
from hts.spotting.mending import cut_at_gutters, join_pieces
from hts.spotting.order import reading_order, upright
from hts.spotting.recognition import Reader, Reading, decode, read_as_given, read_lines
from hts.spotting.settings import Settings
from hts.spotting.spelling import Speller, Spelling
from hts.spotting.words import build_lines

STACKED_PITCH = 0.72  # Stacked letters each take more line heights than this; those of a turned line take fewer.


class Pipeline:
    """Images are uint8 RGB (H, W, 3)."""

    straightens = True  # Whether there is a detector to outline the text in a loose crop.

    def __init__(
        self, engine: Engine, alphabet: Alphabet, settings: Settings, spelling: Spelling | None = None
    ) -> None:
        self.engine, self.alphabet, self.settings, self.spelling = engine, alphabet, settings, spelling
        speller = Speller(spelling, alphabet) if spelling else None
        self.reader = Reader(partial(decode, engine, speller), CROP_HEIGHT, engine.workers, engine.columns)

    def detect(self, image: Array) -> Lines:
        return join_pieces(detect(self.engine, image, self.settings))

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
        """Every line detected, and its reading. An image whose text lies on its side or head is read again, upright."""
        found, readings, grey = self._find(image)
        if quarters := _quarter_turns(found, readings):
            again = self._find(np.ascontiguousarray(np.rot90(image, quarters)))
            if _letters_read(again[1]).sum() > 0.9 * _letters_read(readings).sum():
                found, readings, grey = again
            else:
                quarters = 0
        found, readings = cut_at_gutters(found, readings)
        found, readings = repair(
            found, readings, lambda c: read_as_given(self.reader, [grey] * len(c), c), self.alphabet
        )
        readings = [r._replace(curves=_turned_back(r.curves, quarters, image)) if quarters else r for r in readings]
        if len(readings) <= looks.CROWDED:
            readings = looks.look_again(self.reader, [Pyramid(image)] * len(readings), readings)
        return found, readings

    def _find(self, image: Array) -> tuple[Lines, list[Reading], Pyramid]:
        found, grey = self.detect(image), _grey(image)
        curves = found.curves
        readings = self._read_found([grey] * len(curves), curves, found.chances[:, 1])
        if len(curves) == 1 and np.prod(bezier.size(curves)) > 0.6 * image.shape[0] * image.shape[1]:
            # A tight crop's own edges may outline its line better than the detector does.
            whole = read_as_given(self.reader, [grey], _filling([image]))
            readings = [max(readings + whole, key=Reading.merit)]
        length, height = bezier.size(curves)
        roomy = length > STACKED_PITCH * height * [len(reading.classes) for reading in readings]
        return found._replace(chances=np.c_[found.chances[:, :2], found.chances[:, 2] * roomy]), readings, grey

    def _read_found(self, greys: list[Pyramid], curves: Array, turned: Array) -> list[Reading]:
        """`turned` (N,) is the detector's belief that each line reads from its other end."""
        curves = np.where(turned[:, None, None, None] > 0.5, bezier.turn(curves), curves)
        return read_lines(self.reader, greys, curves, np.minimum(turned, 1 - turned))

    def assemble(self, found: Lines, readings: list[Reading], size: tuple[int, int]) -> Page:
        """The plausible lines as paragraphs in reading order, for an image of `size` (width, height)."""
        is_line, _, is_stacked = found.chances.T
        sizes = np.tile(size, (len(readings), 1))
        built = build_lines(readings, is_line, is_stacked > 0.5, sizes, self.alphabet, self.settings)
        kept = [i for i, line in enumerate(built) if line.words]
        if not kept:
            return Page((), *size)
        curves = np.stack([readings[i].curves for i in kept])
        groups = reading_order(curves, self.link(found.embeddings[kept], curves))
        paragraphs = (build_paragraph([built[kept[i]] for i in group], curves[group]) for group in groups)
        return Page(tuple(paragraphs), *size)

    def read(self, crops: list[Array]) -> list[Line]:
        """One Line for each image, whose whole area is taken as the line unless that reads badly."""
        sizes = np.array([crop.shape[1::-1] for crop in crops])
        greys = list(map(_grey, crops))
        readings = read_lines(self.reader, greys, _filling(crops), np.zeros(len(crops)))
        doubtful = [i for i, crop in enumerate(crops) if self.straightens and loose.is_doubtful(readings[i], crop)]
        if found := [loose.spanning_lines(self.engine, crops[i], self.settings) for i in doubtful]:
            owners = np.repeat(doubtful, [len(lines.curves) for lines in found]).tolist()
            curves, chances = (np.concatenate([lines[field] for lines in found]) for field in (0, 1))
            for i, again in zip(
                owners, self._read_found([greys[i] for i in owners], curves, chances[:, 1]), strict=True
            ):
                readings[i] = loose.better(readings[i], again)
        readings = looks.look_again(self.reader, list(map(Pyramid, crops)), readings)
        settings = replace(self.settings, keep_line=0, keep_word=0)  # The caller has said that there is text.
        return build_lines(readings, np.ones(len(crops)), np.zeros(len(crops), bool), sizes, self.alphabet, settings)


def _filling(crops: list[Array]) -> Array:
    """Curves (N, 2, 4, 2) for a line that fills each image."""
    unit = bezier.scale_height(bezier.from_box(np.array([0.0, 0, 1, 1])), CROP_FILL)
    return unit * np.reshape([crop.shape[1::-1] for crop in crops], (-1, 1, 1, 2))


def crop_page(line: Line, image: Array, source: str | None = None, index: int = 0) -> Page:
    """What `Pipeline.read` gave for the image, as a Page."""
    paragraphs = (Paragraph(line.polygon, line.score, (line,)),) if line.words else ()
    return Page(paragraphs, image.shape[1], image.shape[0], source, index)


def _grey(image: Array) -> Pyramid:
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    return Pyramid(grey, even_ground(grey))


def _letters_read(readings: list[Reading]) -> Array:
    """Roughly how many characters (N,) each reading has right."""
    return np.array([reading.merit() ** 3 * len(reading.classes) for reading in readings])


def _quarter_turns(found: Lines, readings: list[Reading]) -> int:
    """The anticlockwise quarter turns that would set most of the text upright, or 0."""
    chords = bezier.chord(np.reshape([reading.curves for reading in readings], (-1, 2, 4, 2))) @ [1, 1j]
    quarters = np.round(np.angle(chords) / (np.pi / 2)).astype(int) % 4
    letters = np.bincount(quarters, _letters_read(readings) * (found.chances[:, 2] < 0.2), 4)
    return int(letters.argmax()) if letters.max() >= max(5, 3 * letters[0]) else 0


def _turned_back(points: Array, quarters: int, image: Array) -> Array:
    """Points (..., 2) of `np.rot90(image, quarters)`, in the pixels of `image`."""
    (height, width), x, y = image.shape[:2], points[..., 0], points[..., 1]
    return np.stack([(x, y), (width - y, x), (width - x, height - y), (y, height - x)][quarters], -1)


def build_paragraph(lines: list[Line], curves: Array) -> Paragraph:
    """Its outline is the convex hull of its lines (len(lines), 2, 4, 2)."""
    polygon = lines[0].polygon
    if len(lines) > 1:
        points = [point for line in lines for point in line.polygon]
        hull: Array = cv2.convexHull(np.array(points, np.float32), returnPoints=False).ravel()
        first = (np.array(points)[hull] @ upright(curves)).sum(1).argmin()
        polygon = tuple(points[index] for index in np.roll(hull, -first))
    return Paragraph(polygon, round(math.prod(line.score for line in lines), 4), tuple(lines))
