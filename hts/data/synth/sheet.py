"""A flat sheet that lines are written on, and that remembers where every character went."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hts.arrays import Array
from hts.data.crops import word_boxes
from hts.data.labels import LineLabel, WordLabel
from hts.data.synth.ink import Ink
from hts.geometry import bezier
from hts.geometry.polygons import box_corners

Warp = Callable[[Array], Array]  # Takes points (..., 2) from the sheet to the picture.


def _sides(boxes: Array, count: int) -> Array:
    """Points (N, 2, count, 2) along the top and bottom of boxes (N, 4)."""
    x = boxes[:, :1] + (boxes[:, 2:3] - boxes[:, :1]) * np.linspace(0, 1, count)
    return np.stack(np.broadcast_arrays(x[:, None], boxes[:, 1::2, None]), -1)


def _words(ink: Ink, warp: Warp) -> list[WordLabel]:
    texts = ink.text.split()
    corners = warp(box_corners(ink.boxes[np.isfinite(ink.boxes[:, 0])]))
    chars = np.split(corners, np.cumsum([len(text) for text in texts[:-1]], dtype=int))
    return list(map(WordLabel, texts, warp(_sides(word_boxes(ink.text, ink.boxes), 6)), chars))


class Sheet:
    def __init__(self, height: int, width: int) -> None:
        self.mask = np.zeros((height, width), np.uint8)
        self._written: list[tuple[Ink, int]] = []
        self._paragraph = 0

    def new_paragraph(self) -> None:
        self._paragraph += 1

    def write(self, ink: Ink, left: float, baseline: float) -> bool:
        """Add a line to the current paragraph, if it fits on the sheet."""
        x, y = round(left), round(baseline - ink.baseline)
        place = self.mask[max(y, 0) : y + ink.mask.shape[0], max(x, 0) : x + ink.mask.shape[1]]
        if min(x, y) < 0 or place.shape != ink.mask.shape:
            return False
        np.maximum(place, ink.mask, out=place)
        shift = np.array([x, y, x, y])
        self._written.append((replace(ink, boxes=ink.boxes + shift, body=ink.body + shift), self._paragraph))
        return True

    def labels(self, warp: Warp = np.asarray, words: bool = True) -> list[LineLabel]:
        """The lines written. Without `words`, which the detector does not need, this is far quicker."""
        curves = bezier.fit(warp(_sides(np.reshape([ink.body for ink, _ in self._written], (-1, 4)), 10)))
        return [
            LineLabel(ink.text, own, _words(ink, warp) if words else [], paragraph)
            for (ink, paragraph), own in zip(self._written, curves, strict=True)
        ]
