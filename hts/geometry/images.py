"""Resizing and turning images, and measures of their greys."""

import cv2
import numpy as np

from hts.arrays import Array

MIN_CONTRAST = 30  # In grey levels. A crop with less has no clarity.


def resize(image: Array, width: int, height: int) -> Array:
    """Halve by averaging while that is needed against aliasing; OpenCV's other area ratios are far slower."""
    while image.shape[0] > 1.6 * height and image.shape[1] > 1.6 * width and min(image.shape[:2]) > 1:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR)


def turned(image: Array, quarters: int) -> Array:
    """The image (H, W, 3) after 1 to 3 anticlockwise quarter turns."""
    return cv2.rotate(image, (cv2.ROTATE_90_COUNTERCLOCKWISE, cv2.ROTATE_180, cv2.ROTATE_90_CLOCKWISE)[quarters - 1])


def turned_back(points: Array, quarters: int, size: tuple[int, int]) -> Array:
    """Points (..., 2) of a `turned` image, in the pixels of the original, whose width and height are `size`."""
    (width, height), x, y = size, points[..., 0], points[..., 1]
    return np.stack([(x, y), (width - y, x), (width - x, height - y), (y, height - x)][quarters], -1)


def clarity(grey: Array) -> float:
    """The share of a uint8 image (H, W) that is of its commonest grey, give or take a twentieth of its contrast."""
    counts = cv2.calcHist([grey], [0], None, [256], [0, 256]).ravel().cumsum()
    low, high = counts.searchsorted((0.02 * grey.size, 0.98 * grey.size)).tolist()
    if high - low <= MIN_CONTRAST:
        return 0.0
    band = (high - low) // 10 + 1
    return float(max(counts[band - 1], (counts[band:] - counts[:-band]).max()) / grey.size)


def even_ground(grey: Array) -> int | None:
    """The grey of an image's (H, W) rim, if it is mostly of one: ink that touches the edge must not be smeared out."""
    rim = np.sort(np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])).astype(int)
    ground = int(rim[len(rim) // 2])
    return ground if np.diff(np.searchsorted(rim, (ground - 8, ground + 9)))[0] > 0.55 * len(rim) else None


def principal_grey(crop: Array) -> Array:
    """A uint8 crop (H, W, 3) as grey (H, W), along the first principal component of its colours."""
    mean, [axis] = cv2.PCACompute(crop.reshape(-1, 3).astype(np.float32), np.empty(0), maxComponents=1)
    axis = axis / np.copysign(np.abs(axis).sum(), axis.sum())
    return cv2.transform(crop, np.r_[axis, mean.mean() - mean[0] @ axis][None])
