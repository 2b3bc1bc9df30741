"""A flat sheet that lines are written on, and that remembers where every character went."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from hts.arrays import Array
from hts.data.crops import word_boxes
from hts.data.labels import LineLabel, WordLabel
from hts.data.synth.fonts import Ink
from hts.geometry import bezier
from hts.geometry.polygons import box_corners


def scaled(ink: Ink, factor: float) -> Ink:
    size = np.maximum(1, np.round(np.multiply(ink.mask.shape[::-1], factor))).astype(int)
    mask = cv2.resize(ink.mask, size.tolist(), interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR)
    scale = np.tile(size / ink.mask.shape[::-1], 2)
    return Ink(ink.text, mask, ink.boxes * scale, ink.body * scale, ink.baseline * scale[1])


def _sides(boxes: Array, count: int) -> Array:
    """Points (N, 2, count, 2) along the top and bottom of boxes (N, 4)."""
    x = boxes[:, :1] + (boxes[:, 2:3] - boxes[:, :1]) * np.linspace(0, 1, count)
    return np.stack(np.broadcast_arrays(x[:, None], boxes[:, 1::2, None]), -1)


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

    def labels(self, warp: Callable[[Array], Array] = np.asarray) -> list[LineLabel]:
        """The lines written, with `warp` taking points (..., 2) from the sheet to the picture."""
        lines = []
        for ink, paragraph in self._written:
            texts = ink.text.split()
            corners = warp(box_corners(ink.boxes[np.isfinite(ink.boxes[:, 0])]))
            chars = np.split(corners, np.cumsum([len(text) for text in texts[:-1]], dtype=int))
            words = list(map(WordLabel, texts, warp(_sides(word_boxes(ink.text, ink.boxes), 6)), chars))
            lines.append(LineLabel(ink.text, bezier.fit(warp(_sides(ink.body[None], 10)[0])), words, paragraph))
        return lines
