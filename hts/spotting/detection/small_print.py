"""Where an image may hold print that its passes were too coarse for.

Such print shows at full resolution as sharp edges in both directions on an even ground. Foliage and gravel have the
edges without the ground, and ruled lines have edges in one direction only. The image is judged in square cells.
"""

from typing import NamedTuple

import cv2
import numpy as np

from hts.arrays import Array
from hts.geometry import bezier

CELL, ROW_STEP = 16, 2  # In pixels: a cell's side, and the step between the rows that are sampled.
MIN_EDGE_STEP, MAX_FLAT_STEP = 32, 5  # In grey levels, between neighbouring samples.
MIN_EDGE_SHARE = 0.03  # Of a cell's samples, in each direction.
MIN_FLAT_SHARE = 0.55  # Of the samples in a cell and those above and below it.
MIN_CELLS = 3  # Side by side, for print. Fewer are a speck or a corner.
REACH = 3  # In cells: print this near is one region, which extends this far beyond it.
SAMPLE_REACH = 9, 4  # In cells, across and down from a sample's centre.
PixelBox = tuple[int, int, int, int]  # (x0, y0, x1, y1).


class Region(NamedTuple):
    box: PixelBox
    sample: PixelBox  # The part of it round its densest print.
    cells: int  # How many of them hold print.


def cells_of(box: PixelBox) -> tuple[slice, slice]:
    return slice(box[1] // CELL, box[3] // CELL), slice(box[0] // CELL, box[2] // CELL)


def print_cells(image: Array) -> Array:
    """Which cells (H / CELL, W / CELL) of a uint8 RGB image (H, W, 3) look like print."""
    rows, columns = (image.shape[0] - ROW_STEP) // CELL, (image.shape[1] - 1) // CELL
    if min(rows, columns) < 1:
        return np.zeros((1, 1), bool)
    grey = cv2.cvtColor(image[: rows * CELL + ROW_STEP : ROW_STEP, : columns * CELL + 1], cv2.COLOR_RGB2GRAY)
    across, down = cv2.absdiff(grey[:-1, 1:], grey[:-1, :-1]), cv2.absdiff(grey[1:, :-1], grey[:-1, :-1])

    def share_above(steps: Array, level: int) -> Array:
        above = cv2.threshold(steps, level, 255, cv2.THRESH_BINARY)[1]
        return cv2.resize(above, (columns, rows), interpolation=cv2.INTER_AREA).astype(np.float32) / 255

    flat = cv2.blur(1 - share_above(across, MAX_FLAT_STEP), (1, 3)) > MIN_FLAT_SHARE
    return flat & (np.minimum(share_above(across, MIN_EDGE_STEP), share_above(down, MIN_EDGE_STEP)) > MIN_EDGE_SHARE)


def covered_cells(shape: tuple[int, ...], curves: Array) -> Array:
    """Which cells of a grid of this `shape` the lines (N, 2, 4, 2) touch."""
    mask = np.zeros(shape, np.uint8)
    for outline in (bezier.outline(bezier.sample(bezier.scale_height(curves, 1.2), 5)) / CELL - 0.5).round():
        cv2.fillPoly(mask, [outline.astype(np.int32)], (1,))
    return mask > 0


def regions(cells: Array) -> list[Region]:
    """Round the runs of true cells, the fullest first. A box may reach past the image's right and bottom."""
    runs = (
        cv2.morphologyEx(cells.view(np.uint8), cv2.MORPH_OPEN, np.ones(shape, np.uint8), borderValue=0)
        for shape in ((1, MIN_CELLS), (MIN_CELLS, 1))
    )
    if not (kept := np.maximum(*runs)).any():
        return []
    density = cv2.blur(kept.astype(np.float32), (2 * REACH + 1,) * 2) * kept
    # A region takes in the stray cells beside its runs, which are short words and the ends of lines.
    window = np.ones((2 * REACH + 1,) * 2, np.uint8)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(cv2.dilate(cv2.dilate(kept, window) & cells, window))
    found = []
    for label, (x, y, width, height, _) in enumerate(stats[1:count].tolist(), 1):
        place = np.s_[y : y + height, x : x + width]
        own = density[place] * (labels[place] == label)
        centre = np.add(divmod(int(own.argmax()), width)[::-1], (x, y))
        low, high = np.array([x, y]), np.array([x + width + 1, y + height + 1])
        sample = np.r_[np.maximum(centre - SAMPLE_REACH, low), np.minimum(centre + SAMPLE_REACH + 1, high)]
        box = np.r_[low, high]
        found.append(Region(tuple((CELL * box).tolist()), tuple((CELL * sample).tolist()), int(np.count_nonzero(own))))
    return sorted(found, key=lambda region: -region.cells)
