"""A rendered line, and ways to alter and combine such lines."""

from dataclasses import dataclass, replace
from random import Random

import cv2
import numpy as np

from hts.alphabet import REPLACEMENT
from hts.arrays import Array

PADDING = 0.075  # A line's outline is its ink plus this share of the ink's height on each side.
LIGATURES = {"ﬁ": "fi", "ﬂ": "fl", "ﬀ": "ff"}


@dataclass
class Ink:
    """Boxes are (x0, y0, x1, y1) in pixels of `mask`."""

    text: str
    mask: Array  # (H, W) uint8 coverage.
    boxes: Array  # (len(text), 4), tight to the ink; NaN for spaces.
    body: Array  # (4,), the line's outline.
    baseline: float


def outline_of(mask: Array) -> Array:
    """The outline (4,) of a line whose ink fills `mask` (H, W)."""
    return np.array([0, 0, *mask.shape[::-1]]) + PADDING * len(mask) * np.array([-1, -1, 1, 1])


def scaled(ink: Ink, factor: float) -> Ink:
    size = np.maximum(1, np.round(np.multiply(ink.mask.shape[::-1], factor))).astype(int)
    mask = cv2.resize(ink.mask, size.tolist(), interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR)
    scale = np.tile(size / ink.mask.shape[::-1], 2)
    return Ink(ink.text, mask, ink.boxes * scale, ink.body * scale, ink.baseline * scale[1])


def emboldened(ink: Ink, across: int, down: int) -> Ink:
    """Strokes made wider and taller by this many pixels."""
    mask = cv2.copyMakeBorder(ink.mask, 0, down, 0, across, cv2.BORDER_CONSTANT)
    mask = cv2.dilate(mask, np.ones((down + 1, across + 1), np.uint8), anchor=(across, down))
    growth = np.array([0, 0, across, down])
    return replace(ink, mask=mask, boxes=ink.boxes + growth, body=ink.body + growth)


def upside_down(ink: Ink) -> Ink:
    """Labelled unknown, so that a line read from the wrong end scores low and is tried again."""
    boxes = np.tile(ink.mask.shape[::-1], 2) - ink.boxes[::-1, [2, 3, 0, 1]]
    text = "".join(c if c == " " else REPLACEMENT for c in ink.text[::-1])
    return replace(ink, text=text, mask=ink.mask[::-1, ::-1], boxes=boxes)


def split_ligatures(ink: Ink) -> Ink:
    """With each ligature labelled as its two letters, which share its box."""
    if not LIGATURES.keys() & set(ink.text):
        return ink
    boxes = []
    for character, (x0, y0, x1, y1) in zip(ink.text, ink.boxes, strict=True):
        middle = 0.55 * x1 + 0.45 * x0
        boxes += [(x0, y0, middle, y1), (middle, y0, x1, y1)] if character in LIGATURES else [(x0, y0, x1, y1)]
    return replace(ink, text="".join(LIGATURES.get(c, c) for c in ink.text), boxes=np.array(boxes))


def beside(left: Ink, right: Ink, gap: float, space: bool = True, rise: float = 0) -> Ink:
    """Two inks on one baseline, `gap` pixels apart, with the right one raised by `rise` pixels."""
    baseline = max(left.baseline, right.baseline + rise)
    inks = left, right
    corners = (
        (0, round(baseline - left.baseline)),
        (left.mask.shape[1] + round(gap), round(baseline - right.baseline - rise)),
    )
    height = max(y + len(ink.mask) for (_, y), ink in zip(corners, inks, strict=True))
    mask = np.zeros((height, corners[1][0] + right.mask.shape[1]), np.uint8)
    for (x, y), ink in zip(corners, inks, strict=True):
        mask[y : y + len(ink.mask), x : x + ink.mask.shape[1]] = ink.mask
    boxes = [left.boxes + corners[0] * 2, np.full((int(space), 4), np.nan), right.boxes + corners[1] * 2]
    return Ink(left.text + " " * space + right.text, mask, np.concatenate(boxes), outline_of(mask), baseline)


def as_detected(rng: Random, ink: Ink) -> Ink:
    """Outlined as the detector might: round the figures and capitals, with a comma's tail or a descender outside.

    If crops always held all of their ink, the height of the figures would give a comma away, and the recognizer
    would never learn its shape.
    """
    descending = {c for c, box in zip(ink.text, ink.boxes, strict=True) if box[3] > ink.baseline + 2}
    if not descending or "_" in descending or rng.random() > (0.6 if descending <= set(",;$/()|") else 0.2):
        return ink
    kept = rng.uniform(0 if descending <= set(",;$/") else 0.4, 0.6)
    bottom = (1 + PADDING) * ink.baseline + kept * (len(ink.mask) - ink.baseline)
    return replace(ink, body=np.array([*ink.body[:3], min(bottom, ink.body[3])]))
