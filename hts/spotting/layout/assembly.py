"""From lines to a Page."""

import math
from collections.abc import Callable

import cv2
import numpy as np

from hts.alphabet import Alphabet
from hts.arrays import Array
from hts.page import Line, Page, Paragraph
from hts.spotting.layout.lines import build_lines
from hts.spotting.layout.order import reading_order, upright
from hts.spotting.settings import Settings
from hts.structures import TextLines

Group = Callable[[TextLines], list[list[int]]]  # As `Detector.group`.


def build_page(lines: TextLines, size: tuple[int, int], group: Group, alphabet: Alphabet, settings: Settings) -> Page:
    """Lines without a plausible word are dropped first, so that they cannot link two paragraphs."""
    built = build_lines(lines, [size], alphabet, settings)
    if not (kept := [index for index, line in enumerate(built) if line.words]):
        return Page((), *size)
    lines = lines[kept]
    paragraphs = reading_order(lines.curves, group(lines))
    return Page(tuple(build_paragraph([built[kept[i]] for i in own], lines.curves[own]) for own in paragraphs), *size)


def build_paragraph(lines: list[Line], curves: Array) -> Paragraph:
    """Its outline is the convex hull of its lines, whose curves are (len(lines), 2, 4, 2)."""
    polygon = lines[0].polygon
    if len(lines) > 1:
        points = [point for line in lines for point in line.polygon]
        hull: Array = cv2.convexHull(np.array(points, np.float32), returnPoints=False).ravel()
        top_left = (np.array(points)[hull] @ upright(curves)).sum(1).argmin()
        polygon = tuple(points[index] for index in np.roll(hull, -top_left))
    return Paragraph(polygon, round(math.prod(line.score for line in lines), 4), tuple(lines))


def crop_page(line: Line, width: int, height: int) -> Page:
    """What `Pipeline.read` gave for an image, as a Page."""
    return Page((Paragraph(line.polygon, line.score, (line,)),) if line.words else (), width, height)
