"""An endless stream of recognizer batches."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from random import Random

import numpy as np
import torch

from hts.alphabet import BLANK, LATIN, SPACE, Alphabet
from hts.data.crops import Crop
from hts.geometry.align import CROP_HEIGHT
from hts.modeling.l2c2w.losses import CropBatch

_PLAIN = str.maketrans("‘’“”„–—", '\'\'"""--')


class CropBatches:
    """Draws from `sources` in the given shares, and gathers crops of equal width.

    A step has `groups` batches, each about `columns` pixels wide in all.
    """

    def __init__(
        self,
        sources: Sequence[tuple[float, Callable[[Random], Crop]]],
        groups: int,
        columns: int,
        characters: str = LATIN,
    ) -> None:
        self.shares, self.sources = zip(*sources, strict=True)
        self.groups, self.columns = groups, columns
        self.alphabet = Alphabet(characters)
        symbols = self.alphabet.symbols
        bare = [unicodedata.normalize("NFD", symbol.translate(_PLAIN))[:1].lower() for symbol in symbols]
        self._uncased = np.array([symbols.index(b) if b in symbols else i for i, b in enumerate(bare)])
        self._marks = np.array([index > SPACE and not symbol.isalnum() for index, symbol in enumerate(symbols)])

    def __call__(self, rng: Random) -> Iterator[list[CropBatch]]:
        waiting: dict[int, list[Crop]] = defaultdict(list)
        step = []
        while True:
            crop = rng.choices(self.sources, self.shares)[0](rng)
            width = crop.image.shape[1]
            waiting[width].append(crop)
            if (len(waiting[width]) + 0.5) * width >= self.columns:
                step.append(self.collate(waiting.pop(width)))
            if len(step) == self.groups:
                yield step
                step = []

    def spelling(self, crop: Crop) -> np.ndarray:
        """The class (C,) that each class counts as, under this crop's label."""
        spelling = np.arange(len(self.alphabet)) if crop.cased else self._uncased.copy()
        if not crop.punctuated:
            written = np.isin(spelling, spelling[self.alphabet.encode(crop.text)])
            spelling[self._marks & ~written] = BLANK
        return spelling

    def collate(self, crops: list[Crop]) -> CropBatch:
        longest = max(1, *(len(crop.text) for crop in crops))
        labels = np.full((len(crops), longest), BLANK)
        chars, words = np.full((2, len(crops), longest, 4), np.nan, np.float32)
        spelling = np.stack([self.spelling(crop) for crop in crops])
        for row, crop in enumerate(crops):
            labels[row, : len(crop.text)] = spelling[row, self.alphabet.encode(crop.text)]
            chars[row, : len(crop.chars)] = crop.chars / CROP_HEIGHT
            words[row, : len(crop.words)] = crop.words / CROP_HEIGHT
        images = np.stack([crop.image for crop in crops])
        return CropBatch(*map(torch.from_numpy, (images, labels, spelling, chars, words)))
