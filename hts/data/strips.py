"""Real lines for the recognizer: straightened once into a file of small strips, then cut afresh for each sample."""

import json
import multiprocessing
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import cv2
import numpy as np

from hts.arrays import Array
from hts.data import augmentation
from hts.data.crops import Crop, finish, recut
from hts.data.dataset import Dataset
from hts.data.hiertext import load_labelled, parse
from hts.data.labels import LineLabel
from hts.data.packed import Packed
from hts.errors import LabelError
from hts.evaluation.entries import Entry
from hts.geometry import bezier
from hts.geometry.align import CROP_FILL, CROP_HEIGHT, Pyramid, to_line
from hts.geometry.polygons import bounds
from hts.io.atomic import whole_file

BODY, ABOVE, BESIDE = 30, 11, 20  # In pixels of a strip: the line's height, and its margins.
MAX_ASPECT = 60
Encode = Callable[[Array], Array]


def _strip(pyramid: Pyramid, line: LineLabel) -> tuple[Array, dict[str, Any]]:
    """The straightened line (H, W, 3), and its text with the boxes of its words and characters there."""
    length, height = bezier.size(line.curves)
    width = max(4, round(float(BODY * length / height)))
    window = np.array([-BESIDE / width, -ABOVE / BODY, 1 + BESIDE / width, 1 + ABOVE / BODY])
    image = pyramid.align(line.curves, window, width + 2 * BESIDE, BODY + 2 * ABOVE)

    def placed(points: Array) -> Array:
        return (to_line(line.curves, points.reshape(-1, 2)) * (width, BODY) + (BESIDE, ABOVE)).reshape(points.shape)

    entry: dict[str, Any] = {"text": line.text, "words": []}
    if len(line.words) == len(line.text.split()):
        sides = placed(np.stack([word.sides for word in line.words]))
        x, y = sides[..., 0].mean(1), sides[..., 1].mean(2)
        entry["words"] = np.stack([x[:, 0], y[:, 0], x[:, -1], y[:, 1]], 1).round(1).tolist()
        if len(chars := [word.chars for word in line.words if word.chars is not None]) == len(line.words):
            entry["chars"] = bounds(placed(np.concatenate(chars))).round(1).tolist()
    return image, entry


def _jpeg(image: Array) -> Array:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 92])[1]


def _strips(record: Entry, height_scale: float, encode: Encode) -> list[tuple[Array, dict[str, Any]]]:
    pyramid, found = Pyramid(load_labelled(record)), []
    for line in parse(record, height_scale * (CROP_FILL if record["crop"] else 1)).lines:
        length, height = bezier.size(line.curves)
        if height >= 4 and length <= MAX_ASPECT * height:
            image, entry = _strip(pyramid, line)
            found.append((encode(image), entry | {"cased": record["case_sensitive"]}))
    return found


def write_strips(dataset: Dataset, path: Path, encode: Encode = _jpeg) -> None:
    """Save the dataset's legible lines as encoded strips with their labels, in one `.npz` file."""
    cut = partial(_strips, height_scale=dataset.height_scale, encode=encode)
    with multiprocessing.Pool(min(16, multiprocessing.cpu_count()), cv2.setNumThreads, (0,)) as pool:
        strips = [strip for found in pool.imap(cut, dataset.stream(), 8) for strip in found]
    if not strips:
        raise LabelError(f"{dataset.origin}: the {dataset.split} split has no legible text at least 4 pixels high")
    pictures, entries = zip(*strips, strict=True)
    ends = np.cumsum([0, *map(len, pictures)])
    with whole_file(path) as stream:
        np.savez(stream, pictures=np.concatenate(pictures), ends=ends, labels=np.bytes_(json.dumps(entries)))


def strips_path(dataset: Dataset, cache: Path) -> Path:
    return cache / f"{dataset.name}-{dataset.split}-{dataset.height_scale}-{dataset.fingerprint()}.npz"


class RealLines:
    """Augmented crops of a dataset's lines, `height` pixels high. The strips are kept under `cache`."""

    def __init__(self, dataset: Dataset, cache: str | Path, height: int = CROP_HEIGHT) -> None:
        path = strips_path(dataset, Path(cache))
        if not path.exists():
            write_strips(dataset, path)
        with np.load(path) as saved:
            self._pictures = Packed(saved["pictures"], saved["ends"])
            entries = json.loads(saved["labels"].item())
        self._entries, self._punctuated, self._height = Packed.of_values(entries), dataset.punctuated, height
        self._capitals = np.mean([entry["text"] == entry["text"].upper() for entry in entries]) > 0.98
        # Lines are drawn by their number of words, up to three, because most samples show only part of one.
        self._draws = np.repeat(np.arange(len(entries)), np.clip([len(entry["words"]) for entry in entries], 1, 3))

    def __len__(self) -> int:
        return len(self._entries)

    def strip(self, index: int) -> tuple[Crop, Array]:
        """A whole strip in colour, and the line's box (4,) in it."""
        entry = self._entries.value(index)
        image = np.asarray(cv2.imdecode(self._pictures[index], cv2.IMREAD_COLOR))
        text = entry["text"]
        words = np.array(entry["words"]) if entry["words"] else np.full((len(text.split()), 4), np.nan)
        chars = np.full((len(text), 4), np.nan)
        chars[[c != " " for c in text]] = entry.get("chars", np.nan)
        strip = Crop(image, text, chars, words, punctuated=self._punctuated)
        if not entry["cased"]:
            strip.case = "capitals" if self._capitals else "careless"
        return strip, np.array([BESIDE, ABOVE, image.shape[1] - BESIDE, ABOVE + BODY], float)

    def __call__(self, rng: Random) -> Crop:
        strip, body = self.strip(self._draws[rng.randrange(len(self._draws))])
        if len(strip.words) > 1 and np.isfinite(strip.words[0, 0]) and rng.random() < 0.6:
            texts, first = strip.text.split(), rng.randrange(len(strip.words))
            part = slice(first, first + rng.choice([1, 1, 2]))
            text, words, start = " ".join(texts[part]), strip.words[part], sum(map(len, texts[:first])) + first
            box = np.concatenate([words[:, :2].min(0), words[:, 2:].max(0)])
            if (box[2:] - box[:2]).min() > BODY / 4:
                strip, body = replace(strip, text=text, chars=strip.chars[start : start + len(text)], words=words), box
        mix = np.array([[0.3, 0.59, 0.11]]) * [rng.uniform(0.3, 1.7) for _ in range(3)]
        grey = cv2.transform(strip.image, mix / mix.sum())
        slack, unrectified = rng.choice([0.6, 1, 1.2]), rng.random() < 0.25
        crop = recut(rng, replace(strip, image=grey), body, slack, cv2.BORDER_REPLICATE, unrectified, self._height)
        image = 255 * (crop.image.astype(np.float32) / 255) ** (2 ** rng.uniform(-0.7, 0.7))
        return finish(crop, augmentation.photograph(rng, 255 - image if rng.random() < 0.3 else image, 0.4))
