"""From lines to a Page."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from hts.arrays import Array
from hts.page import LEVELS, Line, Page, Paragraph, Polygon
from hts.spotting.layout.lines import Built, line_polygons
from hts.spotting.layout.order import reading_order, upright
from hts.structures import TextLines

MIN_UNREAD_SCORE = 0.8  # The detector's score, for a line that gave no word to be reported.
MIN_OUTLINE_SCORE = 0.5  # And for a line to be given without reading it.
Group = Callable[[TextLines], list[list[int]]]  # As `Detector.group`.


def build_page(lines: TextLines, built: Built, size: tuple[int, int], group: Group) -> Page:
    """From lines and what `build_lines` made of them. Those without a word are set aside as unread first, so that
    they cannot link two paragraphs.
    """
    read = np.array([bool(line.polygon) for line in built.lines], bool)
    unread = (*built.dropped, *line_polygons(lines[~read & (lines.scores > MIN_UNREAD_SCORE)], size))
    if not read.any():
        return Page((), *size, unread=unread)
    lines, kept = lines[read], [line for line in built.lines if line.polygon]
    order = reading_order(lines.curves, group(lines))
    return Page(
        tuple(build_paragraph([kept[i] for i in own], lines.curves[own]) for own in order), *size, unread=unread
    )


def outline_page(lines: TextLines, size: tuple[int, int], group: Group) -> Page:
    """Lines without words, each with the detector's outline and score."""
    lines = lines[lines.scores > MIN_OUTLINE_SCORE]
    fields = zip(
        line_polygons(lines, size), lines.scores.astype(float).round(4).tolist(), lines.vertical.tolist(), strict=True
    )
    return build_page(
        lines, Built([Line(polygon, score, (), vertical) for polygon, score, vertical in fields], []), size, group
    )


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


def rescaled(page: Page, width: int, height: int) -> Page:
    """The result for the same picture at another size."""
    across, down = width / page.width, height / page.height

    def polygon(points: Polygon) -> Polygon:
        return tuple((round(x * across, 2), round(y * down, 2)) for x, y in points)

    def moved(item: Any, parts: tuple[str, ...]) -> Any:
        inner = {name: tuple(moved(part, parts[1:]) for part in getattr(item, name)) for name in parts[:1]}
        return replace(item, polygon=polygon(item.polygon), **inner)

    if (across, down) == (1, 1):
        return page
    paragraphs = tuple(moved(paragraph, LEVELS[1:]) for paragraph in page.paragraphs)
    return replace(page, paragraphs=paragraphs, width=width, height=height, unread=tuple(map(polygon, page.unread)))
