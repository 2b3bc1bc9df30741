"""BezierAlign: straighten a line into a crop, and map points of the crop back to the image.

The *line frame* (u, v) runs from (0, 0) at a line's top left to (1, 1) at its bottom right.
A crop shows the line with a margin, so that the recognizer can correct a slightly wrong outline.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from hts.arrays import Array
from hts.geometry import bezier

CROP_HEIGHT = 32
MARGIN_ALONG, MARGIN_ACROSS = 0.3, 0.1  # In line heights, on each side.
CROP_FILL = 0.9  # The share of a user's crop's height that its line is taken to fill: most have a margin of their own.
_REMAP_COLUMNS = 1024  # cv2.remap takes at most 32,767 pixels a side, so long crops are cut in runs.


def crop_width(aspect: float, height: int = CROP_HEIGHT) -> int:
    """The width for a crop of this width-to-height ratio.

    Long lines are squeezed by up to a fifth, which saves time and costs little. Widths come from a short
    ladder and crops are stretched to them: batches need no padding, so no reading depends on its batch mates.
    """
    natural = CROP_HEIGHT * max(1, min(aspect, 0.8 * aspect + 0.5))
    step = max(16, 2 ** int(math.log2(natural) - 2))
    return math.ceil(natural / step - 0.25) * step * height // CROP_HEIGHT


def to_image(curves: Array, points: Array) -> Array:
    """Map points (..., P, 2) from the line frame of curves (..., 2, 4, 2) to pixels (..., P, 2)."""
    sides = bezier.basis(points[..., None, :, 0]) @ curves
    top, bottom = sides[..., 0, :, :], sides[..., 1, :, :]
    return top + points[..., 1:] * (bottom - top)


def to_line(curves: Array, points: Array) -> Array:
    """Map pixels (P, 2) near one line (2, 4, 2) to its frame (P, 2): the inverse of `to_image`."""
    centre = bezier.sample(curves, 33).mean(0)
    nearest = np.linalg.norm(points[:, None] - centre, axis=-1).argmin(1)
    guess = np.stack([nearest / 32, np.full(len(points), 0.5)], -1)
    for _ in range(4):  # Newton's method.
        here = to_image(curves, guess)
        slope = np.stack([to_image(curves, guess + step) - here for step in np.eye(2) * 1e-4], -1) / 1e-4
        guess += (np.linalg.pinv(slope) @ (points - here)[..., None])[..., 0]
    return guess


class View(NamedTuple):
    """A way to crop a line: this many times as wide as usual, and as if the line were this many times as high."""

    stretch: float = 1
    height: float = 1
    colour: bool = False  # Whether its grey is the principal component of its colours, in place of their brightness.


DEFAULT_VIEW = View()


def crop_windows(curves: Array, rows: int = CROP_HEIGHT, view: View = DEFAULT_VIEW) -> tuple[Array, Array]:
    """For lines (N, 2, 4, 2): each crop's window (N, 4) as (u0, v0, u1, v1), and its width (N,) at `rows` high."""
    length, height = bezier.size(curves)
    height = height * view.height
    along, across = MARGIN_ALONG * height / length, np.full(len(curves), (0.5 + MARGIN_ACROSS) * view.height - 0.5)
    aspect = view.stretch * (length / height + 2 * MARGIN_ALONG) / (1 + 2 * MARGIN_ACROSS)
    return np.stack([-along, -across, 1 + along, 1 + across], -1), np.array(
        [crop_width(a, rows) for a in aspect.tolist()], int
    )


class Pyramid:
    """An image (H, W) or (H, W, C) and its halvings, made when first needed, for crops without aliasing.

    Beyond its edges the image is the grey `ground`, or without one goes on as it ends.
    """

    def __init__(self, image: Array, ground: float | None = None) -> None:
        self._levels, self._ground = [image], ground

    def level(self, index: int) -> tuple[Array, Array]:
        """The image halved `index` times, and its x and y scale (2,)."""
        while len(self._levels) <= index:
            height, width = self._levels[-1].shape[:2]
            half = (width + 1) // 2, (height + 1) // 2
            self._levels.append(cv2.resize(self._levels[-1], half, interpolation=cv2.INTER_AREA))
        image = self._levels[index]
        return image, np.divide(image.shape[1::-1], self._levels[0].shape[1::-1])

    def align(self, curves: Array, window: Array, width: int, height: int = CROP_HEIGHT) -> Array:
        """The crop (height, width[, C]) that shows `window` (u0, v0, u1, v1) of one line (2, 4, 2)."""
        u0, v0, u1, v1 = window
        sides = bezier.basis(u0 + (np.arange(width) + 0.5) * (u1 - u0) / width) @ curves
        step = np.hypot(*(sides[1, width // 2] - sides[0, width // 2])) * (v1 - v0) / height
        image, scale = self.level(int(np.log2(max(step * 1.3, 1))))
        top, bottom = (sides * scale - 0.5).astype(np.float32)
        v = (v0 + (np.arange(height) + 0.5) * (v1 - v0) / height).astype(np.float32)[:, None]
        x, y = (top[:, axis] + v * (bottom - top)[:, axis] for axis in (0, 1))
        runs = [slice(start, start + _REMAP_COLUMNS) for start in range(0, width, _REMAP_COLUMNS)]
        return np.concatenate([_remap(image, x[:, run], y[:, run], self._ground) for run in runs], 1)


def _remap(image: Array, x: Array, y: Array, ground: float | None) -> Array:
    """Sample `image` at pixel indices, through the smallest window that holds them."""
    x0, y0 = (min(max(int(a.min()), 0), limit - 1) for a, limit in ((x, image.shape[1]), (y, image.shape[0])))
    window = image[y0 : max(int(y.max()), y0) + 2, x0 : max(int(x.max()), x0) + 2]
    border = cv2.BORDER_REPLICATE if ground is None else cv2.BORDER_CONSTANT
    return cv2.remap(window, x - x0, y - y0, cv2.INTER_LINEAR, borderMode=border, borderValue=ground or 0)
