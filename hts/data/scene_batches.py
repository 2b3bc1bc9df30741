"""An endless stream of detector batches."""

import math
from collections.abc import Iterator, Sequence
from random import Random

import cv2
import numpy as np
import torch

from hts.arrays import Array
from hts.data import augmentation
from hts.data.batches import SceneBatch, TrueLines
from hts.data.dataset import Dataset
from hts.data.hiertext import load_labelled, parse
from hts.data.labels import ImageLabel
from hts.data.mix import Source
from hts.data.packed import Packed
from hts.data.targets import build_targets
from hts.errors import LabelError
from hts.geometry import bezier

Sample = tuple[Array, Array, Array, TrueLines]
HEIGHTS = 9, 90  # The range of line heights, in pixels, that crops are scaled towards.


class RealScenes:
    """A dataset's images with their labels."""

    def __init__(self, dataset: Dataset) -> None:
        self._records = Packed.of_values(dataset.stream())
        if not len(self._records):
            raise LabelError(f"{dataset.origin}: the {dataset.split} split has no images")
        self._height_scale = dataset.height_scale

    def __call__(self, rng: Random) -> tuple[Array, ImageLabel]:
        record = self._records.value(rng.randrange(len(self._records)))
        return load_labelled(record), parse(record, self._height_scale)


class SceneBatches:
    """Square crops of `size` pixels. With `matched`, only so many of a batch train the queries and the layout head,
    whose matching runs on the CPU.
    """

    def __init__(self, sources: Sequence[Source], batch_size: int, size: int, matched: int | None = None) -> None:
        self.sources, self.shares = list(sources), [source.share / source.crops_per_picture for source in sources]
        self.batch_size, self.size, self.matched = batch_size, size, matched

    def __call__(self, rng: Random) -> Iterator[list[SceneBatch]]:
        pool: list[Sample] = []
        while True:
            while len(pool) < 4 * self.batch_size:  # So that a picture's crops go to different batches.
                [source] = rng.choices(self.sources, self.shares)
                image, label = source.samples(rng)
                pool += [self.crop(rng, image, label) for _ in range(source.crops_per_picture)]
            *arrays, lines = zip(*(pool.pop(rng.randrange(len(pool))) for _ in range(self.batch_size)), strict=True)
            images, core, fields = (torch.from_numpy(np.stack(array)) for array in arrays)
            yield [SceneBatch(images, core, fields, list(lines[: self.matched]))]

    def _view(self, rng: Random, shape: tuple[int, ...], label: ImageLabel) -> tuple[float, Array]:
        """A scale, and the point (2,) to look at: usually on a line, and always such that the crop is well filled."""
        scale, centre = 2 ** rng.uniform(-1, 0.5), np.array([rng.random(), rng.random()]) * shape[1::-1]
        if label.lines:
            curves = rng.choice(label.lines).curves
            height = float(bezier.size(curves)[1])
            low = max(0.4, min(HEIGHTS[0] / height, 1.2))
            high = min(max(1.05, min(20 / height, 1.5)), HEIGHTS[1] / height)
            scale = low * (high / low) ** rng.random() if low < high else high
            if rng.random() < 0.85:
                shift = np.array([rng.uniform(-0.4, 0.4), rng.uniform(-0.4, 0.4)]) * self.size / scale
                centre = bezier.sample(curves, 9).mean(0)[rng.randrange(9)] + shift
        reach = np.minimum(0.45 * self.size / scale, np.divide(shape[1::-1], 2))
        return scale, centre.clip(reach, shape[1::-1] - reach)

    def crop(self, rng: Random, image: Array, label: ImageLabel) -> Sample:
        scale, centre = self._view(rng, image.shape, label)
        quarter = rng.choice([1, 1, -1, -1, 2]) * math.pi / 2
        [angle] = rng.choices([rng.gauss(0, 0.01), rng.gauss(0, 0.15), rng.uniform(-1.5, 1.5), quarter], [50, 37, 7, 6])
        stretch, cos, sin = 2 ** rng.gauss(0, 0.12), math.cos(angle), math.sin(angle)
        linear = scale * np.array([[cos, -sin], [sin, cos]]) * [stretch, 1 / stretch]
        transform = np.c_[linear, self.size / 2 - linear @ centre]
        over = 2 if scale < 0.7 else 1  # Warping alone would alias.
        on_centres = np.c_[over * linear, over * (transform[:, 2] + linear.sum(1) / 2) - 0.5]
        fill = (rng.choice([0, 128, 255]),) * 3
        view = cv2.warpAffine(image, on_centres, (over * self.size,) * 2, borderValue=fill)
        view = cv2.resize(view, (self.size,) * 2, interpolation=cv2.INTER_AREA)
        return recolour(rng, view), *build_targets(label, transform, self.size)


def recolour(rng: Random, image: Array) -> Array:
    order = rng.sample(range(3), 3) if rng.random() < 0.4 else [0, 1, 2]
    colour = rng.choices([0, rng.uniform(0.5, 1.3)], [1, 9])[0]
    gain = rng.uniform(0.55, 1.25) * (-1 if rng.random() < 0.1 else 1)
    mix = gain * (colour * np.eye(3)[order] + (1 - colour) / 3)
    image = cv2.transform(
        image, np.c_[mix, [128 * (1 - gain) + rng.gauss(0, 5) for _ in range(3)]] + [0, 0, 0, rng.gauss(0, 15)]
    )
    if rng.random() < 0.25:
        return augmentation.record(rng, image, rng.choice([1, rng.uniform(0.65, 1)]), rng.choice([0, 3, 7]), 0.5)
    return image
