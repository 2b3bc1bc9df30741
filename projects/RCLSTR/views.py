"""Pairs of augmented views of unlabelled crops."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

import cv2
import numpy as np
import torch

from hts.arrays import Array
from hts.data import augmentation
from hts.data.crops import Crop
from hts.data.mix import Source
from hts.errors import ImageError
from hts.io.images import expand, load_image
from projects.RCLSTR.moco import Views

WIDTH, HEIGHT = 128, 32


class CropFolder:
    """The images below a folder, each of one word or line."""

    def __init__(self, folder: str | Path) -> None:
        self._files = np.array(list(expand(folder)) if Path(folder).is_dir() else [], str)
        if not len(self._files):
            raise ImageError(f"{folder}: not a folder with image files in it")

    def __call__(self, rng: Random) -> Crop:
        grey = cv2.cvtColor(load_image(str(self._files[rng.randrange(len(self._files))])), cv2.COLOR_RGB2GRAY)
        return Crop(grey, "", np.empty((0, 4)), np.empty((0, 4)))


def _window(rng: Random, image: Array) -> Array:
    """A word's worth of a crop, at the training size."""
    span = min(image.shape[1], 6 * len(image))
    left = rng.randint(0, image.shape[1] - span)
    return cv2.resize(image[:, left : left + span], (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)


def augment(rng: Random, crop: Array) -> Array:
    """Text may move up and down but hardly sideways, so that two views' frames stay in step."""
    y, x = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)
    s, v = x / WIDTH - 0.5, y - HEIGHT / 2
    rows = HEIGHT / 2 + rng.uniform(-3, 3) + v * (rng.uniform(0.75, 1.15) + rng.uniform(-0.2, 0.2) * s)
    rows += rng.uniform(-5, 5) * s + rng.uniform(0, 1.2) * augmentation.clouds(rng, x.shape, 24)
    columns = x + rng.uniform(-1.5, 1.5) + rng.uniform(-0.2, 0.2) * v
    warped = cv2.remap(crop, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE).astype(np.float32)
    image: Array = 255 * (warped / 255) ** (2 ** rng.uniform(-1, 1))
    image = 255 - image if rng.random() < 0.5 else image
    spread = float(image.std())
    image += spread * rng.uniform(0, 0.6) * augmentation.clouds(rng, x.shape, rng.uniform(4, 40))
    if rng.random() < 0.5:
        image += rng.choice([1, 1, -1]) * (augmentation.blur(rng, image, 1.5) - image)  # Blurred or sharpened.
    return augmentation.record(rng, image, rng.choice([1, rng.uniform(0.5, 1)]), spread * rng.uniform(0, 0.15), 0.2)


class ViewBatches:
    """Draws from `sources` in the given shares, and never looks at a label."""

    def __init__(self, sources: Sequence[Source], batch_size: int) -> None:
        if batch_size % 2:
            raise ValueError("crops are rearranged in pairs, so batch_size must be even")
        self.sources, self.shares = list(sources), [source.share for source in sources]
        self.batch_size = batch_size

    def __call__(self, rng: Random) -> Iterator[list[Views]]:
        while True:
            sources = rng.choices(self.sources, self.shares, k=self.batch_size)
            crops = [_window(rng, source.samples(rng).image) for source in sources]
            yield [Views._make(torch.from_numpy(np.stack([augment(rng, crop) for crop in crops])) for _ in range(2))]
