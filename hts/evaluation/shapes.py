"""Overlaps between two sets of words (exact polygons), or of lines or paragraphs (pixel masks)."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import shapely

from hts.arrays import Array
from hts.geometry.polygons import bounds

EPSILON = 1e-5  # The official evaluator adds it to some denominators, which decides exact halves.


class Overlaps(NamedTuple):
    iou: Array  # (truths, predictions).
    inside: Array  # (truths, predictions): the share of each prediction that lies in each truth.


class Region(NamedTuple):
    """The union of polygons (P, 2). With `anywhere`, it is compared whatever its bounding box."""

    polygons: list[Array]
    anywhere: bool = False


def polygon_overlaps(truths: Sequence[Region], predictions: Sequence[Region]) -> Overlaps:
    a, b = (
        shapely.make_valid(np.array([shapely.Polygon(region.polygons[0]) for region in regions], object))
        for regions in (truths, predictions)
    )
    i, j = shapely.STRtree(b).query(a)
    common = np.zeros((len(a), len(b)))
    common[i, j] = shapely.area(shapely.intersection(a[i], b[j]))
    union = shapely.area(a)[:, None] + shapely.area(b) - common
    return Overlaps(common / (union + EPSILON), common / (shapely.area(b) + EPSILON))


class _Mask:
    """A region's pixels, kept only within its box."""

    def __init__(self, region: Region, size: tuple[int, int], stride: int) -> None:
        self.box = bounds(np.concatenate(region.polygons))
        low, high = self.box[:2].clip(0, size) // stride * stride, (self.box[2:] + 1).clip(0, size)
        canvas = np.zeros((high - low)[::-1], np.uint8)
        for polygon in region.polygons * bool(canvas.size):
            cv2.fillPoly(canvas, [(polygon - low).astype(np.int32)], 1)
        self.pixels = canvas[::stride, ::stride]
        self.low, self.area = low // stride, np.count_nonzero(self.pixels)
        self.high = self.low + self.pixels.shape[::-1]
        if region.anywhere:
            self.box = np.array([0, 0, *size])

    def common(self, other: "_Mask") -> int:
        low = np.maximum(self.low, other.low)
        width, height = (np.minimum(self.high, other.high) - low).clip(0)
        a, b = (m.pixels[low[1] - m.low[1] :, low[0] - m.low[0] :][:height, :width] for m in (self, other))
        return int(np.count_nonzero(a & b))


def mask_overlaps(
    truths: Sequence[Region], predictions: Sequence[Region], size: tuple[int, int], stride: int
) -> Overlaps:
    """Regions have integer vertices, in an image of `size` (width, height). Ratios are float32, as officially."""
    a, b = ([_Mask(region, size, stride) for region in regions] for regions in (truths, predictions))
    box_a, box_b = (np.reshape([mask.box for mask in masks], (-1, 4)) for masks in (a, b))
    meet = np.minimum(box_a[:, None, 2:], box_b[:, 2:]) > np.maximum(box_a[:, None, :2], box_b[:, :2])
    common = np.zeros((len(a), len(b)), np.float32)
    for i, j in np.argwhere(meet.all(2)):
        common[i, j] = a[i].common(b[j])
    area_a, area_b = (np.array([mask.area for mask in masks], np.float32) for masks in (a, b))
    union = area_a[:, None] + area_b - common
    return Overlaps(common / np.maximum(union, 1), common / (area_b + np.float32(EPSILON)))
