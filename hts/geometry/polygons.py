"""From labelled polygons to curves. Polygons are (P, 2) pixels, clockwise from the text's top left."""

import itertools

import cv2
import numpy as np

from hts.arrays import Array
from hts.geometry import bezier

POINTS = 8  # Along each side of a word.


def box_corners(boxes: Array) -> Array:
    """Corners (..., 4, 2), clockwise from the top left, of boxes (..., 4) given as (x0, y0, x1, y1)."""
    return boxes[..., [[0, 1], [2, 1], [2, 3], [0, 3]]]


def bounds(points: Array) -> Array:
    """The boxes (..., 4) round points (..., P, 2)."""
    return np.concatenate([points.min(-2), points.max(-2)], -1)


def box_iou(a: Array, b: Array) -> Array:
    """The IoU (N,) of each of the boxes (N, 4) with its counterpart."""
    common = (np.minimum(a[:, 2:], b[:, 2:]) - np.maximum(a[:, :2], b[:, :2])).clip(0).prod(1)
    return common / ((a[:, 2:] - a[:, :2]).prod(1) + (b[:, 2:] - b[:, :2]).prod(1) - common + 1e-6)


def signed_area(polygon: Array) -> float:
    """Positive for a polygon that runs clockwise on the screen."""
    x, y = polygon.T
    return float(x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2


def has_area(polygon: Array) -> bool:
    """Whether the polygon is at least half a pixel thick, and so has sides to fit curves to."""
    return min(cv2.minAreaRect(polygon.astype(np.float32))[1]) >= 0.5


def clockwise(polygon: Array) -> Array:
    """The polygon, from the same first vertex."""
    return polygon if signed_area(polygon) >= 0 else np.roll(polygon[::-1], 1, 0)


def quadrilateral(polygon: Array) -> Array:
    """Four clockwise corners (4, 2) at whole pixels: the polygon's own, or those of the least rectangle round it."""
    if len(polygon) != 4:
        corners = cv2.boxPoints(cv2.minAreaRect(polygon.astype(np.float32))).astype(float)
        polygon = np.roll(corners, -np.linalg.norm(corners - polygon[0], axis=1).argmin(), 0)
    return clockwise(polygon.round())


def arc_lengths(points: Array) -> Array:
    """The distance (P,) from the first point along a polyline (P, 2)."""
    return np.concatenate([[0], np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()])


def resample(points: Array) -> Array:
    """POINTS evenly spaced points (POINTS, 2) along a polyline (P, 2)."""
    distance = arc_lengths(points)
    even = np.linspace(0, distance[-1], POINTS)
    return np.stack([np.interp(even, distance, axis) for axis in points.T], -1)


def polygon_sides(polygon: Array) -> Array:
    """The top and bottom sides (2, POINTS, 2) of a word. The top starts at the first vertex."""
    if len(polygon) == 3:
        polygon = cv2.boxPoints(cv2.minAreaRect(polygon.astype(np.float32))).astype(float)
        polygon = np.roll(polygon, -polygon.sum(1).argmin(), 0)
    if signed_area(polygon) < 0:
        polygon = polygon[::-1]
    cuts = {len(polygon) // 2, (len(polygon) + 1) // 2}
    options = [np.stack([resample(polygon[:cut]), resample(polygon[cut:][::-1])]) for cut in sorted(cuts)]
    return min(options, key=lambda sides: np.linalg.norm(sides[1] - sides[0], axis=1).sum())


def stacked_sides(polygon: Array) -> Array:
    """Sides in reading direction for upright letters stacked downwards, whose first edge is the short one."""
    return polygon_sides(np.roll(polygon, -1, 0))


def fit_line(words: list[Array]) -> Array:
    """Curves (2, 4, 2) round the sides of words in reading order, bent no more than the words need."""
    sides = np.concatenate(words, 1)
    distance = arc_lengths(sides.mean(0))
    t = distance / max(distance[-1], 1e-6)
    height = max(np.linalg.norm(sides[1] - sides[0], axis=1).mean(), 1e-6)
    for degree in (1, 2, 3):
        powers = np.vander(t, degree + 1)
        coefficients = np.linalg.pinv(powers) @ sides
        fitted = powers @ coefficients
        across = fitted[1] - fitted[0]
        off = ((sides - fitted) * across).sum(-1) / np.maximum((across**2).sum(-1), 1e-6)
        # Words of unequal height scatter about a straight line, which is no reason to bend it.
        if np.abs(off).max() < (0.04 if len(words) == 1 else 0.25) and np.abs(sides - fitted).max() < height / 2:
            break
    top, bottom = bezier.fit(np.vander(np.linspace(0, 1, 8), degree + 1) @ coefficients)
    above, below = np.quantile(off[0], 0.1), np.quantile(off[1], 0.9)
    return np.stack([top + above * (bottom - top), bottom + below * (bottom - top)])


def face_forwards(words: list[Array]) -> list[Array]:
    """The sides of words in reading order, each turned if its label began at the wrong end."""
    if len(words) == 1:
        return words
    onwards = np.gradient(np.stack(words).mean((1, 2)), axis=0)
    return [
        bezier.turn(w) if (w[:, -1] - w[:, 0]).sum(0) @ way < 0 else w for w, way in zip(words, onwards, strict=True)
    ]


def split_at_half_circle(words: list[Array]) -> list[slice]:
    """Runs of words that each turn by less than a half circle, which is about all a cubic can follow."""
    steps = np.diff(np.stack(words).mean(1), axis=1)
    angles = np.unwrap(np.arctan2(steps[..., 1], steps[..., 0]).ravel()).reshape(len(words), -1)
    starts = [0]
    for index in range(1, len(words)):
        if np.ptp(angles[starts[-1] : index + 1]) > 0.95 * np.pi:
            starts.append(index)
    return [slice(a, b) for a, b in itertools.pairwise([*starts, len(words)])]
