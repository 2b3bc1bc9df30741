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
MIN_EDGE_SHARE, MIN_STEM_SHARE = 0.03, 0.02  # Of a cell's samples: those on level edges, and on upright ones.
MIN_FLAT_SHARE = 0.55  # Of the samples in a cell and those above and below it.
MAX_STEM_EDGES = 3.0  # Samples on such edges, along one line height of a row of letters.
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


def print_density(image: Array) -> Array:
    """For the cells (H / CELL, W / CELL) of a uint8 RGB image (H, W, 3) that look like print, the share of their
    samples that lie on the edge of a stem. Other cells have 0.
    """
    rows, columns = (image.shape[0] - ROW_STEP) // CELL, (image.shape[1] - 1) // CELL
    if min(rows, columns) < 1:
        return np.zeros((1, 1))
    grey = cv2.cvtColor(image[: rows * CELL + ROW_STEP : ROW_STEP, : columns * CELL + 1], cv2.COLOR_RGB2GRAY)
    across, down = cv2.absdiff(grey[:-1, 1:], grey[:-1, :-1]), cv2.absdiff(grey[1:, :-1], grey[:-1, :-1])

    def share_above(steps: Array, level: int) -> Array:
        above = cv2.threshold(steps, level, 255, cv2.THRESH_BINARY)[1]
        return cv2.resize(above, (columns, rows), interpolation=cv2.INTER_AREA).astype(np.float32) / 255

    flat = cv2.blur(1 - share_above(across, MAX_FLAT_STEP), (1, 3)) > MIN_FLAT_SHARE
    # A letter's stem has edges in two sampled rows running, which the ends of dashes and dots have not.
    stems = share_above(cv2.erode(across, np.ones((2, 1), np.uint8)), MIN_EDGE_STEP)
    return stems * (flat & (stems > MIN_STEM_SHARE) & (share_above(down, MIN_EDGE_STEP) > MIN_EDGE_SHARE))


def explained_cells(density: Array, curves: Array) -> Array:
    """Which cells of `print_density` lie under one of the lines (N, 2, 4, 2) whose letters could account for them.

    From afar, a block of small print looks like one large word, but it has far more stems than such a word would.
    """
    owners = np.zeros(density.shape, np.int32)
    outlines = (bezier.outline(bezier.sample(bezier.scale_height(curves, 1.2), 5)) / CELL - 0.5).round()
    for number, outline in enumerate(outlines.astype(np.int32), 1):
        cv2.fillPoly(owners, [outline], (number,))
    totals, counts = (np.bincount(owners.ravel(), weights, len(curves) + 1)[1:] for weights in (density.ravel(), None))
    return np.r_[False, totals * bezier.size(curves)[1] < MAX_STEM_EDGES * counts][owners]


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
