"""Ruled lines and the edges of shaded cells, in pixels of the levelled page."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import shapely

from hts.arrays import Array
from hts.geometry.polygons import box_corners
from hts.spotting.layout.tables.fragments import Fragment, box_of, usual_height

MIN_EDGE_STEP = 16  # In grey levels, between pixels that are two apart.
MIN_WORKING_HEIGHT = 13  # In pixels: the picture is halved while its text stays this high.
MAX_BREAK = 3  # In those pixels: where another ruling crosses, or the print is faint.
# In line heights.
MIN_ACROSS_LENGTH, MIN_DOWN_LENGTH = 2.0, 1.05
MAX_THICKNESS, MAX_SLANT = 0.7, 0.02  # The second is added for each unit of length.
UNDERLINE_REACH = 0.7  # From the middle of a line, and from its ends.
REACH = 4  # Beyond the text.


class Rulings(NamedTuple):
    across: Array  # (H, 3): y, then the x at which each begins and ends.
    down: Array  # (V, 3): x, then the y at which each begins and ends.

    def within(self, box: Sequence[float]) -> "Rulings":
        """Those that pass through (x0, y0, x1, y1)."""
        x0, y0, x1, y1 = box
        return Rulings(_through(self.across, y0, y1, x0, x1), _through(self.down, x0, x1, y0, y1))


def _through(rulings: Array, low: float, high: float, start: float, end: float) -> Array:
    at, first, last = rulings.T
    return rulings[(at > low) & (at < high) & (first < end) & (last > start)]


def find_rulings(image: Array, rotation: Array, near: Sequence[Fragment], text: Sequence[Fragment]) -> Rulings:
    """In a uint8 RGB image (H, W, 3) that `points @ rotation` levels, round the fragments `near` and outside `text`."""
    unit = usual_height(near)
    corners = box_corners(np.array([0, 0, *image.shape[1::-1]])) @ rotation
    _, top, _, bottom = box_of(near)

    # Level the band of the picture that may hold tables. One may reach far to the side of its text.
    low, high = np.array([[corners[:, 0].min(), top - REACH * unit], [corners[:, 0].max(), bottom + REACH * unit]])
    rows = (box_corners(np.r_[low, high]) @ rotation.T)[:, 1].clip(0, len(image) - 1)
    first = int(rows.min())
    grey, scale = cv2.cvtColor(image[first : int(rows.max()) + 1], cv2.COLOR_RGB2GRAY), 1.0
    while unit * scale >= 2 * MIN_WORKING_HEIGHT and min(grey.shape) > 1:
        grey, scale = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_LINEAR), scale / 2
    size, shift = (scale * (high - low)).astype(int).clip(3), scale * (first * rotation[1] - low)
    level = cv2.warpAffine(grey, np.c_[rotation.T, shift], size.tolist(), borderMode=cv2.BORDER_REPLICATE)

    # Mark the edges that run across and those that run down, less those of the letters.
    across, down = (
        cv2.threshold(cv2.absdiff(a, b), MIN_EDGE_STEP, 1, cv2.THRESH_BINARY)[1]
        for a, b in ((level[2:, 1:-1], level[:-2, 1:-1]), (level[1:-1, 2:], level[1:-1, :-2]))
    )
    words = [(w.left, w.y, w.right, w.y, fragment.height) for fragment in text for w in fragment.words]
    boxes, heights = np.split(np.array(words), [4], 1)
    for edges, margin in ((across, (0.2, 0.42)), (down, (0.08, 0.5))):
        grown = (boxes + heights * np.r_[np.negative(margin), margin] - np.tile(low, 2)) * scale - 1
        for x0, y0, x1, y1 in grown.round().astype(int).clip(0).tolist():
            edges[y0:y1, x0:x1] = 0

    found = _straight(across, unit * scale, True), _straight(down, unit * scale, False)
    across, down = (found[0] + 1) / scale + low[[1, 0, 0]], (found[1] + 1) / scale + low[[0, 1, 1]]

    # What keeps to one line of text is its underline, or its serifs.
    lines = np.array([(f.left, f.y, f.right, f.y, f.height) for f in text])
    reach = shapely.box(*(lines[:, :4] + UNDERLINE_REACH * lines[:, 4:] * [-1, -1, 1, 1]).T)
    own, _ = shapely.STRtree(reach).query(shapely.linestrings(across[:, [[1, 0], [2, 0]]]), "within")
    return Rulings(np.delete(across, own, 0), down)


def _straight(edges: Array, unit: float, across: bool) -> Array:
    """The long, thin runs (N, 3) of a mask (H, W): where each lies, begins and ends. `unit` is a line's height."""

    def kernel(along: int, thick: int = 1) -> Array:
        return np.ones((thick, along) if across else (along, thick), np.uint8)

    # Join the two edges of a ruling and close its breaks, then keep what is long.
    length = round((MIN_ACROSS_LENGTH if across else MIN_DOWN_LENGTH) * unit) | 1
    edges = cv2.erode(cv2.dilate(edges, kernel(MAX_BREAK + 2, 3)), kernel(length + MAX_BREAK + 1))
    contours, _ = cv2.findContours(edges, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    boxes = np.reshape([cv2.boundingRect(contour) for contour in contours], (-1, 4))
    start, at, extent, thickness = boxes.T if across else boxes[:, [1, 0, 3, 2]].T
    found = np.stack([at + thickness / 2, start - length // 2, start + extent + length // 2], 1)
    return found[thickness < MAX_THICKNESS * unit + MAX_SLANT * extent]


def clustered(rulings: Array, tolerance: float) -> list[Array]:
    """The rulings (N, 3) in groups that each lie along one line, in order."""
    rulings = rulings[np.argsort(rulings[:, 0])]
    return np.split(rulings, np.flatnonzero(np.diff(rulings[:, 0]) > tolerance) + 1) if len(rulings) else []


def coverage(rulings: Array, start: float, end: float) -> float:
    """The share of an interval that rulings (N, 3) along one line cover."""
    covered, reached = 0.0, start
    for first, last in sorted(rulings[:, 1:].tolist()):
        if (last := min(last, end)) > (first := max(first, reached)):
            covered, reached = covered + last - first, last
    return covered / max(end - start, 1e-6)
