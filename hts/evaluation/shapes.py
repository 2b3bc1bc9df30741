"""Overlaps between two sets of words (exact polygons), or of lines or paragraphs (pixel masks)."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
import shapely

from hts.arrays import Array

EPSILON = 1e-5  # HierText's evaluator adds it to some denominators, which decides exact halves.
_MASKS_HELD = 8


class Overlaps(NamedTuple):
    """The K pairs that may overlap, sorted by truth and then by prediction."""

    truth: Array  # (K,) indices.
    prediction: Array  # (K,) indices.
    iou: Array  # (K,).
    inside: Array  # (K,): the share of the prediction that lies in the truth.


class Region(NamedTuple):
    """The union of polygons (P, 2). With `anywhere`, it is compared whatever its bounding box."""

    polygons: Sequence[Array]
    anywhere: bool = False


def _shapes(polygons: Sequence[Array]) -> Array:
    if not polygons:
        return np.empty(0, object)
    closed = [part for polygon in polygons for part in (polygon, polygon[:1])]
    owners = np.repeat(np.arange(len(polygons)), [len(polygon) + 1 for polygon in polygons])
    shapes = shapely.polygons(shapely.linearrings(np.concatenate(closed), indices=owners))
    crossed = ~shapely.is_valid(shapes)
    shapes[crossed] = shapely.make_valid(shapes[crossed])
    return shapes


def _near(a: Array, b: Array) -> Array:
    """Indices (2, K) of the pairs of shapes whose boxes meet, in order."""
    pairs = shapely.STRtree(b).query(a)
    return pairs[:, np.lexsort(pairs[::-1])]


def polygon_overlaps(truths: Sequence[Array], predictions: Sequence[Array], epsilon: float = EPSILON) -> Overlaps:
    a, b = _shapes(truths), _shapes(predictions)
    i, j = _near(a, b)
    common, area = shapely.area(shapely.intersection(a[i], b[j])), shapely.area(b)[j]
    union = shapely.area(a)[i] + area - common
    return Overlaps(i, j, common / (union + epsilon).clip(1e-12), common / (area + epsilon).clip(1e-12))


class _Mask:
    """A region's pixels, kept only within its box. `x` and `y` place them in the strided image."""

    def __init__(self, region: Region, box: list[int], size: tuple[int, int], stride: int) -> None:
        left, top = (min(max(low, 0), limit) // stride * stride for low, limit in zip(box, size, strict=False))
        right, bottom = (min(max(high + 1, 0), limit) for high, limit in zip(box[2:], size, strict=True))
        canvas = np.zeros((bottom - top, right - left), np.uint8)
        if canvas.size:
            for polygon in region.polygons:
                cv2.fillPoly(canvas, [polygon.round().astype(np.int32)], 1, offset=(-left, -top))
        self.pixels = canvas[::stride, ::stride]
        self.x, self.y, self.area = left // stride, top // stride, np.count_nonzero(self.pixels)

    def common(self, other: "_Mask") -> int:
        x, y = max(self.x, other.x), max(self.y, other.y)
        a, b = (mask.pixels[y - mask.y :, x - mask.x :] for mask in (self, other))
        height, width = map(min, a.shape, b.shape)
        return int(np.count_nonzero(a[:height, :width] & b[:height, :width]))


def _boxes(regions: Sequence[Region]) -> Array:
    """Integer boxes (N, 4) round the vertices."""
    if not regions:
        return np.empty((0, 4), int)
    points = np.concatenate([polygon for region in regions for polygon in region.polygons]).round().astype(int)
    starts = np.cumsum([0, *(sum(map(len, region.polygons)) for region in regions[:-1])])
    return np.hstack([np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)])


def mask_overlaps(
    truths: Sequence[Region], predictions: Sequence[Region], size: tuple[int, int], stride: int
) -> Overlaps:
    """For an image of `size` (width, height). Ratios are float32, as officially. Only a few masks exist at a time."""
    box_a, box_b = _boxes(truths), _boxes(predictions)
    i, j = _near(shapely.box(*(box_a + [0, 0, 1, 1]).T), shapely.box(*(box_b + [0, 0, 1, 1]).T))
    reach = np.where(np.array([region.anywhere for region in truths], bool)[:, None], [0, 0, *size], box_a)[i]
    meet = (np.minimum(reach[:, 2:], box_b[j, 2:]) > np.maximum(reach[:, :2], box_b[j, :2])).all(1)
    i, j = i[meet], j[meet]
    true = lru_cache(1)(lambda index: _Mask(truths[index], box_a[index].tolist(), size, stride))
    predicted = lru_cache(_MASKS_HELD)(lambda index: _Mask(predictions[index], box_b[index].tolist(), size, stride))
    masks = zip(map(true, i.tolist()), map(predicted, j.tolist()), strict=True)
    common, area_a, area_b = np.array([(a.common(b), a.area, b.area) for a, b in masks], np.float32).reshape(-1, 3).T
    return Overlaps(i, j, common / np.maximum(area_a + area_b - common, 1), common / (area_b + np.float32(EPSILON)))
