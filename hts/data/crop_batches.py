"""An endless stream of recognizer batches."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from random import Random

import numpy as np
import torch

from hts.alphabet import BLANK, MULTILINGUAL, SPACE, Alphabet
from hts.arrays import Array
from hts.data.batches import CropBatch
from hts.data.crops import Crop
from hts.data.mix import Source

# The credit for a spelling that a careless label allows but does not have. At full credit nothing would hold the
# recognizer back from stray capitals and marks in real photographs.
OTHER_SPELLING = 0.4
MAX_ASPECT = 64  # Wider crops cost much and teach nothing more.
_PLAIN = str.maketrans("‘’“”„–—", '\'\'"""--')


class CropBatches:
    """Draws from `sources` in the given shares, and gathers crops of equal width.

    A step has `groups` batches, each about `columns` pixels wide in all.
    """

    def __init__(
        self,
        sources: Sequence[Source],
        groups: int,
        columns: int,
        characters: str = MULTILINGUAL,
    ) -> None:
        self.sources, self.shares = list(sources), [source.share for source in sources]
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
            crop = rng.choices(self.sources, self.shares)[0].samples(rng)
            if (width := crop.image.shape[1]) > MAX_ASPECT * len(crop.image):
                continue
            waiting[width].append(crop)
            if (len(waiting[width]) + 0.5) * width >= self.columns:
                step.append(self.collate(waiting.pop(width)))
            if len(step) == self.groups:
                yield step
                step = []

    def spelling(self, crop: Crop) -> tuple[Array, Array]:
        """`CropBatch`'s spelling (C,) and credit (C,) under this crop's label."""
        own = np.arange(len(self.alphabet))
        if crop.case == "exact" and crop.punctuated:
            return own, np.ones(len(own), np.float32)
        label = self.alphabet.encode(crop.text)
        spelling = own if crop.case == "exact" else self._uncased
        if not crop.punctuated:
            spelling = np.where(self._marks & ~np.isin(spelling, spelling[label]), BLANK, spelling)
        as_written = np.isin(own, [BLANK, *label]) | (crop.case == "capitals") & (spelling != BLANK)
        return spelling, np.where(as_written, 1, OTHER_SPELLING).astype(np.float32)

    def collate(self, crops: list[Crop]) -> CropBatch:
        longest = max(1, *(len(crop.text) for crop in crops))
        labels = np.full((len(crops), longest), BLANK)
        chars, words = np.full((2, len(crops), longest, 4), np.nan, np.float32)
        spelling, credit = map(np.stack, zip(*map(self.spelling, crops), strict=True))
        for row, crop in enumerate(crops):
            labels[row, : len(crop.text)] = spelling[row, self.alphabet.encode(crop.text)]
            chars[row, : len(crop.chars)] = crop.chars / len(crop.image)
            words[row, : len(crop.words)] = crop.words / len(crop.image)
        images = np.stack([crop.image for crop in crops])
        return CropBatch(*map(torch.from_numpy, (images, labels, spelling, credit, chars, words)))
