"""Recognizer samples: a straight strip of text, cut as an imperfect detector would cut it."""

from dataclasses import dataclass, replace
from random import Random
from typing import Literal

import cv2
import numpy as np

from hts.arrays import Array
from hts.geometry.align import CROP_FILL, CROP_HEIGHT, MARGIN_ACROSS, MARGIN_ALONG, crop_width
from hts.geometry.images import even_ground
from hts.geometry.polygons import bounds, box_corners


@dataclass
class Crop:
    """A picture of one line. Boxes are (x0, y0, x1, y1) in its pixels, and NaN where unlabelled."""

    image: Array  # (H, W) or (H, W, 3).
    text: str
    chars: Array  # (len(text), 4), tight to the ink.
    words: Array  # (len(text.split()), 4), the outline that a labeller would draw.
    case: Literal["exact", "careless", "capitals"] = "exact"  # How far case and accents in `text` are those printed.
    punctuated: bool = True  # Whether `text` holds all the punctuation printed.
    beyond: int = 0  # The columns at each end that would lie outside the picture, had a person cut it.


def word_boxes(text: str, chars: Array) -> Array:
    """The box (len(text.split()), 4) round each word's characters (len(text), 4)."""
    starts = [index for index, c in enumerate(text) if c != " " and (index == 0 or text[index - 1] == " ")]
    return np.concatenate([np.fmin.reduceat(chars[:, :2], starts), np.fmax.reduceat(chars[:, 2:], starts)], 1)


def recut(
    rng: Random, strip: Crop, body: Array, slack: float, border: int, unrectified: bool = False, rows: int = CROP_HEIGHT
) -> Crop:
    """Cut the line whose outline in `strip` is the box `body`, as a crop `rows` pixels high.

    `slack` scales the errors of position, tilt, bend and slant; `border` is OpenCV's border mode. An `unrectified`
    crop is the upright box round a turned or arched line, as people cut one for `Spotter.read`.
    """
    x0, y0, x1, y1 = body.tolist()
    height = y1 - y0

    def error(spread: float) -> float:
        return max(-2.0, min(2.0, rng.gauss(0, 1))) * spread * slack * height

    left, right = x0 - MARGIN_ALONG * height + error(0.14), x1 + MARGIN_ALONG * height + error(0.14)
    span = height * (1 + 2 * MARGIN_ACROSS) + error(0.1) + 0.04 * slack * height
    right = max(right, left + 0.3 * height)
    middle, tilt, bend, taper = (y0 + y1) / 2 + error(0.04), error(0.06), error(0.07), error(0.06)
    slant, fan, outside = error(0.14), error(0.1), 0.0
    if unrectified:
        half, room = (x1 - x0) / 2, rng.choice([0.05, 0.2, 0.45]) * height
        most = min(0.75 * height, 0.35 * half) * (rng.random() < 0.55)
        tilt, bend = most * rng.uniform(-1, 1) * rng.random(), most * rng.uniform(-1.2, 1.2) * (rng.random() < 0.4)
        taper, slant = taper * rng.choice([1, 3]), slant * rng.choice([0.5, 1.5])
        above, below, before, after = (room * rng.random() - 0.05 * height for _ in range(4))
        line = CROP_FILL * (height + above + below + 1.7 * abs(tilt) + 0.9 * abs(bend) + 0.7 * abs(taper))
        middle, span = (y0 + y1 + below - above) / 2, line * (1 + 2 * MARGIN_ACROSS)
        outside = MARGIN_ALONG * line
        left, right = x0 - before - outside - abs(slant) / 3, x1 + after + outside + abs(slant) / 3
        upright = rng.choice([0, 1, 1]) * 2 * span / (right - left)  # Letters turn with the line, or stay upright.
        slant, fan = slant - upright * tilt, fan / 2 - upright * 2 * bend
    width = crop_width((right - left) / span * 2 ** (rng.uniform(-0.4, 0.2) + 0.1 * unrectified), rows)

    def column(s: Array) -> tuple[Array, Array, Array]:
        """The centre's y, the height and the slant of the columns at s, from -1 (left) to 1 (right)."""
        return middle + tilt * s + bend * (s * s - 0.4), span + taper * s, slant + fan * s

    s = (np.arange(width, dtype=np.float32) + 0.5) * (2 / width) - 1
    v = (np.arange(rows, dtype=np.float32)[:, None] + 0.5) / rows - 0.5
    centre, tall, lean = column(s)
    x = (left + right) / 2 - 0.5 + s * ((right - left) / 2) + v * lean
    image = cv2.remap(strip.image, x, centre - 0.5 + v * tall, cv2.INTER_LINEAR, borderMode=border)

    corners = box_corners(np.concatenate([strip.chars, strip.words]))
    at = (2 * corners[..., 0] - left - right) / (right - left)
    centre, tall, lean = column(at)
    down = (corners[..., 1] - centre) / tall
    # Half the slant: ink seldom reaches into the corners of its box.
    moved = np.stack([(at + 1 - down * lean / (right - left)) * width / 2, (down + 0.5) * rows], -1)
    boxes = bounds(moved)
    count = len(strip.chars)
    # A word's outline follows the text, so its box takes the mean height of its two ends.
    boxes[count:, 1], boxes[count:, 3] = moved[count:, :2, 1].mean(1), moved[count:, 2:, 1].mean(1)
    beyond = min(round(outside / (right - left) * width), width // 2 - 2)
    return replace(strip, image=image, chars=boxes[:count], words=boxes[count:], beyond=beyond)


def finish(crop: Crop, image: Array) -> Crop:
    """The crop with its final uint8 image (H, W), filled in beyond the picture's edges as `Spotter.read` does."""
    if crop.beyond:
        seen = image[1:-1, crop.beyond : -crop.beyond]
        ground = even_ground(seen)
        border = cv2.BORDER_REPLICATE if ground is None else cv2.BORDER_CONSTANT
        image = cv2.copyMakeBorder(seen, 1, 1, crop.beyond, crop.beyond, border, value=ground or 0)
    return replace(crop, image=image)
