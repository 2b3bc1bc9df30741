"""Real lines for the recognizer: straightened once into a file of small strips, then cut afresh for each sample."""

import json
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

import cv2
import numpy as np

from hts.arrays import Array
from hts.data import damage
from hts.data.crops import Crop, recut
from hts.data.hiertext import Dataset, parse
from hts.data.labels import LineLabel
from hts.geometry import bezier
from hts.geometry.align import Pyramid, to_line
from hts.io.images import load_image

BODY, ABOVE, BESIDE = 30, 11, 20  # In pixels of a strip: the line's height, and its margins.
MAX_ASPECT = 60


def _strip(pyramid: Pyramid, line: LineLabel) -> tuple[Array, Array]:
    """The straightened line (H, W, 3), and its words' boxes (len(line.words), 4) there."""
    length, height = bezier.size(line.curves)
    width = max(4, round(float(BODY * length / height)))
    window = np.array([-BESIDE / width, -ABOVE / BODY, 1 + BESIDE / width, 1 + ABOVE / BODY])
    image = pyramid.align(line.curves, window, width + 2 * BESIDE, BODY + 2 * ABOVE)
    boxes = []
    for word in line.words:
        points = to_line(line.curves, word.sides.reshape(-1, 2)) * (width, BODY) + (BESIDE, ABOVE)
        top, bottom = points.reshape(word.sides.shape)
        boxes.append(
            [top[0, 0] + bottom[0, 0], 2 * top[:, 1].mean(), top[-1, 0] + bottom[-1, 0], 2 * bottom[:, 1].mean()]
        )
    return image, np.array(boxes).reshape(-1, 4) / 2


def _jpeg(image: Array) -> Array:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 92])[1]


def write_strips(dataset: Dataset, path: Path, encode: Callable[[Array], Array] = _jpeg) -> None:
    """Save the dataset's legible lines as encoded strips with their labels, in one `.npz` file."""
    pictures, entries = [], []
    for record in dataset.records():
        pyramid = Pyramid(load_image(record["file_name"]))
        for line in parse(record, dataset.height_scale).lines:
            length, height = bezier.size(line.curves)
            if height < 4 or length > MAX_ASPECT * height:
                continue
            image, words = _strip(pyramid, line)
            pictures.append(encode(image))
            whole = len(words) == len(line.text.split())
            boxes = words.round(1).tolist() if whole else []
            entries.append({"text": line.text, "words": boxes, "cased": record["case_sensitive"]})
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{os.getpid()}.npz")
    ends = np.cumsum([0, *map(len, pictures)])
    np.savez_compressed(partial, pictures=np.concatenate(pictures), ends=ends, labels=np.bytes_(json.dumps(entries)))
    partial.replace(path)


def strips_path(dataset: Dataset, cache: Path) -> Path:
    return cache / f"{Path(dataset.folder).name}-{dataset.split}-{dataset.height_scale}-{dataset.fingerprint()}.npz"


class RealLines:
    """Augmented crops of a dataset's lines. The strips are kept under `cache`."""

    def __init__(self, dataset: Dataset, cache: str | Path) -> None:
        path = strips_path(dataset, Path(cache))
        if not path.exists():
            write_strips(dataset, path)
        with np.load(path) as saved:
            self._pictures, self._ends = saved["pictures"], saved["ends"]
            self._entries: list[dict[str, Any]] = json.loads(saved["labels"].item())
        self._punctuated = dataset.punctuated
        self._capitals = np.mean([entry["text"] == entry["text"].upper() for entry in self._entries]) > 0.98
        # Lines are drawn by their number of words, up to three, because most samples show only part of one.
        self._draws = [i for i, entry in enumerate(self._entries) for _ in range(min(3, max(1, len(entry["words"]))))]

    def __len__(self) -> int:
        return len(self._entries)

    def strip(self, index: int) -> tuple[Crop, Array]:
        """A whole strip in colour, and the line's box (4,) in it."""
        entry = self._entries[index]
        image = np.asarray(cv2.imdecode(self._pictures[self._ends[index] : self._ends[index + 1]], cv2.IMREAD_COLOR))
        text = entry["text"]
        words = np.array(entry["words"]) if entry["words"] else np.full((len(text.split()), 4), np.nan)
        strip = Crop(image, text, np.full((len(text), 4), np.nan), words, punctuated=self._punctuated)
        if not entry["cased"]:
            strip.case = "capitals" if self._capitals else "careless"
        return strip, np.array([BESIDE, ABOVE, image.shape[1] - BESIDE, ABOVE + BODY], float)

    def __call__(self, rng: Random) -> Crop:
        index = rng.choice(self._draws)
        strip, body = self.strip(index)
        count = len(self._entries[index]["words"])
        if count > 1 and rng.random() < 0.6:
            first = rng.randrange(count)
            part = slice(first, first + rng.choice([1, 1, 2]))
            text, words = " ".join(strip.text.split()[part]), strip.words[part]
            box = np.concatenate([words[:, :2].min(0), words[:, 2:].max(0)])
            if (box[2:] - box[:2]).min() > BODY / 4:
                strip, body = replace(strip, text=text, chars=strip.chars[: len(text)], words=words), box
        mix = np.array([[0.3, 0.59, 0.11]]) * [rng.uniform(0.3, 1.7) for _ in range(3)]
        grey = cv2.transform(strip.image, mix / mix.sum())
        slack, loose = rng.choice([0.6, 1, 1.2]), rng.random() < 0.1
        crop = recut(rng, replace(strip, image=grey), body, slack, cv2.BORDER_REPLICATE, loose)
        image = 255 * (crop.image.astype(np.float32) / 255) ** (2 ** rng.uniform(-0.7, 0.7))
        contrast = float(image.std())
        if rng.random() < 0.3:
            image = 255 - image
        if rng.random() < 0.3:
            image += contrast * rng.uniform(0.1, 0.5) * damage.clouds(rng, image.shape, rng.uniform(4, 40))
        if rng.random() < 0.2:
            image = damage.blur(rng, image, 1.2)
        scale = rng.uniform(0.4, 1) if rng.random() < 0.3 else 1
        return replace(crop, image=damage.record(rng, image, scale, contrast * rng.choice([0, 0.05, 0.15]), 0.15))
