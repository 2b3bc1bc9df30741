"""Datasets in HierText's format: where their files lie, and a checked record for each image."""

import hashlib
import json
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

from hts.errors import LabelError
from hts.evaluation.entries import Entry, blame, lines_of, polygons_of, text_of, words_of
from hts.evaluation.hiertext import labelled_levels
from hts.io.documents import dumps, read_json
from hts.io.images import expand

T = TypeVar("T")
Split = Literal["all", "train", "val"]


def select(items: list[T], split: Split) -> list[T]:
    """Every tenth item is the validation split, and the rest is for training."""
    if split not in ("all", "train", "val"):
        raise LabelError(f'a split is "all", "train" or "val", not {split!r}')
    return [item for index, item in enumerate(items) if split == "all" or (index % 10 == 9) == (split == "val")]


@dataclass
class Dataset:
    """A folder with `gt.json.gz` and `images/`; or, with `part`, HierText's `gt/PART.jsonl[.gz]` and `PART/`.

    `height_scale` brings the set's outlines to the common line height, about 1.15 times the ink.
    `punctuated` is false for sets whose transcriptions leave punctuation out.
    """

    folder: str | Path
    split: Split = "all"
    height_scale: float = 1.0
    punctuated: bool = True
    part: str | None = None

    @property
    def name(self) -> str:
        return Path(self.folder).resolve().name + (f"-{self.part}" if self.part else "")

    @property
    def label_file(self) -> Path:
        packed = Path(self.folder, f"gt/{self.part}.jsonl.gz" if self.part else "gt.json.gz")
        for path in (packed, packed.with_suffix("")):
            if path.is_file():
                return path
        raise LabelError(f"{packed}: no such file; see datasets/README.md, and `hts convert` for other formats")

    @property
    def origin(self) -> str:
        """Where the labels are, for messages."""
        return str(self.label_file)

    def fingerprint(self) -> str:
        """Changes when the labels do."""
        with self.label_file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()[:10]

    def records(self) -> list[Entry]:
        """HierText's entry for each image, with detectron2's `file_name`, `width` and `height` added, and the
        set's `labelled_levels`, `case_sensitive` and whether its images are each one `crop` of text.
        """
        return list(self.stream())

    def stream(self) -> Iterator[Entry]:
        """`records`, one at a time. Waiting ones are held as text, at a tenth of the size."""
        path = self.label_file

        def checked(item: dict[str, Any]) -> Any:
            if "image_id" not in item:
                return item
            with blame(f"{path}: image {item['image_id']}"):
                _check(item)
            return _normal(str(item["image_id"])), dumps(item)

        document = read_json(path, checked)
        with blame(str(path)):
            entries, info = document["annotations"], document.get("info", {})
            if not all(isinstance(entry, tuple) for entry in entries):
                raise KeyError("image_id")
            if repeated := [key for key, count in Counter(key for key, _ in entries).items() if count > 1]:
                raise ValueError(f"image {repeated[0]} appears more than once")
            shared = {
                "labelled_levels": labelled_levels(document),
                "case_sensitive": info.get("case_sensitive", True),
                "crop": info.get("crops", False),
            }
        images = Path(self.folder, self.part or "images")
        files = {_normal(Path(str(file)).stem): file for file in expand(images) if file != images}
        for key, text in select(entries, self.split):
            if key not in files:
                raise LabelError(f"{path}: image {key} is not in {images}")
            entry = json.loads(text)
            size = {"width": entry["image_width"], "height": entry["image_height"]}
            yield {**entry, **shared, **size, "file_name": files[key]}

    def characters(self) -> str:
        """Those that the legible labels use, in order of code."""
        texts = (word["text"] for record in self.stream() for word in words_of(record) if word["legible"])
        return "".join(sorted({c for text in texts for c in _normal(text) if c.isprintable() and c != " "}))


def _normal(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _check(entry: Entry) -> None:
    """Raise on whatever training would trip over."""
    if not (entry["image_width"] > 0 and entry["image_height"] > 0):
        raise ValueError("its size must be positive")
    words = words_of(entry)
    outlined = [line for line in lines_of(entry) if not line["words"]]
    outlined += [p for p in entry["paragraphs"] if not p.get("legible", True) or not words_of({"paragraphs": [p]})]
    polygons_of(words + outlined + [char for word in words for char in word.get("chars", ())])
    for word in words:
        if word["legible"]:
            text_of(word)
