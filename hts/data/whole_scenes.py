"""Batches for the Unified Detector, which takes whole pictures."""

from collections.abc import Sequence
from random import Random

import cv2
import numpy as np

from hts.arrays import Array
from hts.data.batches import PADDING
from hts.data.labels import ImageLabel, LineLabel
from hts.data.mix import Source
from hts.data.scene_batches import Sample, SceneBatches, recolour
from hts.data.targets import build_targets
from hts.geometry import bezier
from hts.geometry.images import resize


class WholeScenes(SceneBatches):
    """Pictures fitted to a square of `size` pixels, then scaled within `scales` and stretched by up to `stretch`.

    With `unit="word"`, each labelled word is an instance, in place of each line.
    """

    def __init__(
        self,
        sources: Sequence[Source],
        batch_size: int,
        size: int,
        scales: Sequence[float] = (0.5, 1.5),
        stretch: float = 1.25,
        distort_colour: bool = True,
        unit: str = "line",
    ) -> None:
        super().__init__(sources, batch_size, size)
        if unit not in ("line", "word"):
            raise ValueError(f'unit is "line" or "word", not {unit!r}')
        self.scales, self.stretch, self.distort_colour, self.unit = scales, stretch, distort_colour, unit

    def crop(self, rng: Random, image: Array, label: ImageLabel) -> Sample:
        aspect = self.stretch ** (rng.uniform(-0.5, 0.5) * np.array([1, -1]))
        scale = self.size / max(image.shape[:2]) * rng.uniform(*self.scales) * aspect
        size = np.maximum(1, (scale * image.shape[1::-1]).round()).astype(int)
        x, y = (rng.randint(0, max(0, side - self.size)) for side in size.tolist())
        view = resize(image, *size.tolist())[y : y + self.size, x : x + self.size]
        view = recolour(rng, view) if self.distort_colour else view
        below, beside = self.size - view.shape[0], self.size - view.shape[1]
        view = cv2.copyMakeBorder(view, 0, below, 0, beside, cv2.BORDER_CONSTANT, value=(PADDING,) * 3)
        transform = np.c_[np.diag(size / image.shape[1::-1]), [-x, -y]]
        return view, *build_targets(as_words(label) if self.unit == "word" else label, transform, self.size, band=1)


def as_words(label: ImageLabel) -> ImageLabel:
    """Each word as a line of its own. Lines whose words are not labelled are ignored."""
    words = [
        LineLabel(word.text, bezier.fit(word.sides), [word], line.paragraph, line.stacked, line.directed)
        for line in label.lines
        for word in line.words
    ]
    unlabelled = [bezier.outline(bezier.sample(line.curves, 7)) for line in label.lines if not line.words]
    return ImageLabel(words, label.ignored + unlabelled)
