"""Photos without text, for lettering to be drawn on."""

from collections.abc import Sequence
from pathlib import Path
from random import Random

import cv2
import numpy as np

from hts.arrays import Array
from hts.data import augmentation
from hts.data.dataset import Dataset
from hts.data.hiertext import load_labelled, parse
from hts.evaluation.entries import Entry
from hts.geometry import bezier
from hts.io.images import load_image

INPAINTED_SIDE = 576  # The long side, in pixels, at which a training photo is kept once its text is painted out.
_decoded: dict[str, Array] = {}  # By path, for all the sources of a process to share.


def without_text(record: Entry) -> Array:
    """A labelled photo, as uint8 RGB (H, W, 3), with its text painted out."""
    image, label = load_labelled(record), parse(record)
    mask: Array = np.zeros(image.shape[:2], np.uint8)
    outlines = [bezier.outline(bezier.sample(bezier.scale_height(line.curves, 1.4), 9)) for line in label.lines]
    for polygon in outlines + label.ignored:
        cv2.fillPoly(mask, [polygon.astype(np.int32)], (255,))
    mask = cv2.dilate(mask, np.ones((13, 13), np.uint8))
    # Inpainting is slow, and a blur is all that is wanted, so it runs on a small copy.
    small, hole = (cv2.resize(x, None, fx=1 / 6, fy=1 / 6, interpolation=cv2.INTER_AREA) for x in (image, mask))
    filled = cv2.resize(cv2.inpaint(small, (hole > 0).astype(np.uint8), 2, cv2.INPAINT_TELEA), mask.shape[::-1])
    scale = min(1, INPAINTED_SIDE / max(mask.shape))
    return cv2.resize(np.where(mask[..., None] > 0, filled, image), None, None, scale, scale, cv2.INTER_AREA)


class Backgrounds:
    """The photos at `paths`, and every other one of the set `inpainted`. Without any, smooth noise stands in."""

    def __init__(self, paths: Sequence[Path], inpainted: Dataset | None = None) -> None:
        self._records = {str(record["file_name"]): record for record in inpainted.records()[::2]} if inpainted else {}
        self._paths = [*map(str, paths), *self._records]

    def patch(self, rng: Random, height: int, width: int) -> Array:
        """A float32 RGB picture (height, width, 3)."""
        if not self._paths:
            grain = rng.uniform(8, 200)
            return np.dstack([128 + 40 * augmentation.clouds(rng, (height, width), grain) for _ in range(3)])
        if (path := rng.choice(self._paths)) not in _decoded:
            _decoded[path] = without_text(self._records[path]) if path in self._records else load_image(path)
        photo = _decoded[path]
        zoom = min(rng.uniform(0.4, 1.5), photo.shape[0] / height, photo.shape[1] / width)
        h, w = max(1, int(height * zoom)), max(1, int(width * zoom))
        y, x = rng.randint(0, photo.shape[0] - h), rng.randint(0, photo.shape[1] - w)
        return cv2.resize(photo[y : y + h, x : x + w], (width, height)).astype(np.float32)
