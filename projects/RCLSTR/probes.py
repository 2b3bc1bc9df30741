"""Ways to tell what a pre-trained encoder has learnt."""

from pathlib import Path
from typing import Any

import numpy as np

from hts.data.dataset import Dataset
from hts.data.strips import RealLines
from hts.modeling.l2c2w.recognizer import Recognizer


class FrozenRecognizer(Recognizer):
    """Only the CTC head and the decoder learn. Batch norms follow the data, or a random encoder's would be unset."""

    def __init__(self, **sizes: Any) -> None:
        super().__init__(**sizes)
        self.encoder.requires_grad_(False).ctc_head.requires_grad_(True)


class FewLines(RealLines):
    """A fixed choice of `count` of a dataset's lines."""

    def __init__(self, dataset: Dataset, cache: str | Path, count: int) -> None:
        super().__init__(dataset, cache)
        self._draws = np.random.default_rng(0).permutation(len(self))[:count]
