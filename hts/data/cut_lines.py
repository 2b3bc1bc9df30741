"""Real lines that come cut out already: print, typescript and handwriting."""

import unicodedata
from pathlib import Path
from random import Random

import cv2
import numpy as np

from hts.data import augmentation
from hts.data.crops import Crop, finish, recut
from hts.data.dataset import Split, select
from hts.data.packed import Packed
from hts.errors import LabelError
from hts.evaluation.entries import blame
from hts.geometry.align import CROP_HEIGHT
from hts.io.documents import read_json_rows
from hts.io.images import load_image


class CutLines:
    """Augmented crops, `height` pixels high, from a folder whose `labels.jsonl` has an "image" and a "text" a row."""

    def __init__(self, folder: str | Path, split: Split = "train", height: int = CROP_HEIGHT) -> None:
        rows, self._height = [], height
        for place, row in select(list(read_json_rows(Path(folder, "labels.jsonl"))), split):
            with blame(place):
                if words := unicodedata.normalize("NFC", row["text"]).split():
                    rows.append((str(Path(folder, row["image"])), " ".join(words)))
        if not rows:
            raise LabelError(f"{folder}: the {split} split has no labelled lines")
        self._rows = Packed.of_values(rows)

    def __call__(self, rng: Random) -> Crop:
        path, text = self._rows.value(rng.randrange(len(self._rows)))
        image = cv2.cvtColor(load_image(path), cv2.COLOR_RGB2GRAY)
        height, width = image.shape
        line = Crop(image, text, np.full((len(text), 4), np.nan), np.full((len(text.split()), 4), np.nan))
        body = np.array([0.05 * height, 0.07 * height, width - 0.05 * height, 0.93 * height])  # Less its margin.
        crop = recut(rng, line, body, rng.choice([0.5, 0.9]), cv2.BORDER_REPLICATE, rows=self._height)
        return finish(crop, augmentation.photograph(rng, crop.image.astype(np.float32), 0.3))
