"""Which way a result's lines run. Points are complex numbers here, so that turning one is a product."""

import cmath
import statistics
from collections.abc import Iterable

from hts.page import Line, Polygon

OFF_THE_BASELINE = set("gjpqyJQ,;()[]{}|/_@$-–—'\"‘’“”*°^~+=•·çąęįųșşțţдруфцщДЦЩβγζημξρςφχψ⁰¹²³⁴⁵⁶⁷⁸⁹")


def points(polygon: Polygon) -> list[complex]:
    return [complex(*point) for point in polygon]


def _in_reading_order(line: Line) -> list[complex]:
    """A vertical line's polygon begins one corner back, at the top left of its first letter."""
    corners = points(line.polygon)
    return corners[1:] + corners[:1] if line.vertical else corners


def chord(line: Line) -> complex:
    """From the middle of the line's first edge to the middle of its last."""
    corners = _in_reading_order(line)
    return (corners[len(corners) // 2 - 1] + corners[len(corners) // 2] - corners[0] - corners[-1]) / 2


def height(line: Line) -> float:
    corners = _in_reading_order(line)
    return abs(corners[-1] - corners[0])


def skew(lines: Iterable[Line]) -> float:
    """The clockwise angle, within 45 degrees either way, by which most of the text is off the image's axes."""
    return cmath.phase(sum(cmath.rect(abs(along) ** 2, 4 * cmath.phase(along)) for along in map(chord, lines))) / 4


def baseline_point(line: Line) -> complex:
    """A point of the line's baseline, which runs along its `chord`."""
    heading = cmath.rect(1, cmath.phase(chord(line)))
    standing = [char for char in line.chars if char.text not in OFF_THE_BASELINE and not line.vertical]
    feet = [sum(points(char.polygon[2:])) / 2 for char in standing] or _in_reading_order(line)[-1:]
    return heading * complex((feet[0] / heading).real, statistics.median((foot / heading).imag for foot in feet))
