"""Putting a labeller's polygon in HierText's order: clockwise from the text's top left, top side then bottom."""

import itertools

import cv2
import numpy as np

from hts.arrays import Array
from hts.geometry import bezier, polygons

_END_CANDIDATES = 6


def _untangled(polygon: Array) -> Array:
    """Without repeated vertices, and with four corners that were listed in a Z put round their rim."""
    polygon = polygon[(polygon != np.roll(polygon, -1, 0)).any(1)] if len(polygon) > 4 else polygon
    if len(polygon) > 4 and (polygon[0] == polygon[-1]).all():
        polygon = polygon[:-1]
    if len(polygon) == 4:
        orders = [0, 1, 2, 3], [0, 1, 3, 2], [0, 2, 1, 3]
        return polygon[max(orders, key=lambda order: abs(polygons.signed_area(polygon[order])))]
    return polygon


def _mismatch(sides: Array) -> float:
    """How far two sides (2, K, 2) are from facing each other across a narrow band."""
    return float(np.linalg.norm(sides[1] - sides[0], axis=1).mean())


def _along_the_length(polygon: Array) -> list[Array]:
    """The two long sides of a clockwise polygon, each as its vertices (K, 2), running the same way."""
    if len(polygon) > 4 * polygons.POINTS:  # Traced from a mask.
        rim = polygon.astype(np.float32)
        polygon = cv2.approxPolyDP(rim, 0.004 * cv2.arcLength(rim, True), True)[:, 0].astype(float)
        polygon = polygons.clockwise(polygon if len(polygon) > 3 else polygons.quadrilateral(rim))
    edges = np.roll(polygon, -1, 0) - polygon
    unit = edges / np.linalg.norm(edges, axis=1, keepdims=True).clip(1e-6)
    turning = (np.roll(unit, 1, 0) * np.roll(unit, -1, 0)).sum(1)  # Round an end, the outline doubles back.
    ends = itertools.combinations(sorted(np.argsort(turning, kind="stable")[:_END_CANDIDATES]), 2)

    def sides(a: int, b: int) -> list[Array]:
        return [polygon[a + 1 : b + 1], np.roll(polygon, -b - 1, 0)[: len(polygon) - b + a][::-1]]

    def cost(pair: tuple[int, int]) -> float:
        return _mismatch(np.stack(list(map(polygons.resample, sides(*pair))))) * (3 + turning[list(pair)].sum())

    return sides(*min(((a, b) for a, b in ends if 2 <= b - a <= len(polygon) - 2), key=cost))


def in_reading_order(polygon: Array, text: str, ordered: bool) -> Array:
    """The polygon (P, 2) of a word that reads `text`, in HierText's order.

    If its format is `ordered`, the first vertex is believed wherever it makes sense. Otherwise text is taken to run
    rightwards, or downwards where it is steep.
    """
    polygon = polygons.clockwise(_untangled(polygon))
    if len(polygon) == 3:
        polygon, ordered = polygons.quadrilateral(polygon), False
    if len(polygon) == 4 and len(text) < 3:  # Too short for its shape to tell which way it runs.
        headings = np.roll(polygon, -1, 0) - polygon
        rightwards = (headings[:, 0] / np.linalg.norm(headings, axis=1).clip(1e-6)).argmax()
        return polygon if ordered else np.roll(polygon, -rightwards, 0)
    top, bottom = _along_the_length(polygon)
    sides = np.stack([polygons.resample(top), polygons.resample(bottom)])
    dx, dy = (sides[:, -1] - sides[:, 0]).sum(0)
    steep = abs(dy) > 3 * abs(dx)
    if ordered:
        given = polygons.polygon_sides(polygon)
        stacked = abs(dy) > abs(dx) and _mismatch(polygons.stacked_sides(polygon)) < 1.2 * _mismatch(sides)
        if stacked or _mismatch(given) < 1.5 * _mismatch(sides):
            return polygon
    if (dy if steep else dx) < 0:
        top, bottom, sides = bottom[::-1], top[::-1], bezier.turn(sides)
    return np.concatenate([top, bottom[::-1]]) if len(top) == len(bottom) else bezier.outline(sides)
