"""Leaving blank paper out of a pass of the detector."""

from collections.abc import Callable

import cv2
import numpy as np

from hts.arrays import Array

BLOCK = 32  # In pixels: rows and columns are left out in runs of this many, which is the network's coarsest stride.
MARGIN = 12  # In pixels: this much blank stays round all ink.
MAX_BLANK_STEP = 12  # In grey levels, between pixels that are two apart.
MIN_SAVING, MIN_BLOCKS = 0.08, 3  # The share of the pass that must go, and the blocks that must stay on each side.


def on_ink_only(dense_maps: Callable[[Array], list[Array]], view: Array) -> list[Array]:
    """The maps (..., H / stride, W / stride) of `view` (H, W, 3), with zeros over its blank margins and bands."""
    height, width = view.shape[:2]
    # A row is blank if it repeats the one before, so the rules and edges that run down a page do not count as ink.
    flat = view.reshape(height, -1)
    down, across = cv2.absdiff(flat[2:], flat[:-2]).max(1), cv2.absdiff(flat[:, 6:], flat[:, :-6]).max(0)
    rows, columns = _near_ink(down), np.flatnonzero(_near_ink(across.reshape(-1, 3).max(1)))
    # One blank block stays between two runs of rows, so that they never come near enough to be taken as one line.
    rows = np.flatnonzero(rows | np.r_[False, rows[:-1]] & np.logical_or.accumulate(rows[::-1])[::-1])
    left, right = (BLOCK * columns[0], BLOCK * (columns[-1] + 1)) if len(columns) else (0, 0)
    kept = BLOCK * len(rows), right - left
    if min(kept) < MIN_BLOCKS * BLOCK or kept[0] * kept[1] > (1 - MIN_SAVING) * height * width:
        return dense_maps(view)

    maps = []
    for part in map(np.asarray, dense_maps(view[_within(rows, BLOCK), left:right])):
        stride = kept[0] // part.shape[-2]
        maps.append(np.zeros((*part.shape[:-2], height // stride, width // stride), part.dtype))
        maps[-1][..., _within(rows, BLOCK // stride), left // stride : right // stride] = part
    return maps


def _near_ink(steps: Array) -> Array:
    """Which blocks are within the margin of an edge, from the largest step across each inner row or column."""
    return np.convolve(np.pad(steps, 1) > MAX_BLANK_STEP, np.ones(2 * MARGIN + 1), "same").reshape(-1, BLOCK).any(1)


def _within(blocks: Array, size: int) -> Array:
    return (size * blocks[:, None] + np.arange(size)).ravel()
