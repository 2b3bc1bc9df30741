"""Datasets in HierText's format, turned into training labels."""

import hashlib
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np

from hts.arrays import Array
from hts.data.grouping import group_words
from hts.data.labels import NO_PARAGRAPH, ImageLabel, LineLabel, WordLabel
from hts.geometry import bezier, polygons
from hts.io.documents import read_json

T = TypeVar("T")
Split = Literal["all", "train", "val"]
LEVELS = ("word", "line", "paragraph")


def select(items: list[T], split: Split) -> list[T]:
    """Every tenth item is the validation split, and the rest is for training."""
    return [item for index, item in enumerate(items) if split == "all" or (index % 10 == 9) == (split == "val")]


@dataclass
class Dataset:
    """A folder with `gt.json.gz` and `images/`.

    `height_scale` brings the set's outlines to the common line height, about 1.15 times the ink.
    `punctuated` is false for sets whose transcriptions leave punctuation out.
    """

    folder: str | Path
    split: Split = "all"
    height_scale: float = 1.0
    punctuated: bool = True

    def fingerprint(self) -> str:
        """Changes when the labels do."""
        return hashlib.sha256(Path(self.folder, "gt.json.gz").read_bytes()).hexdigest()[:10]

    def records(self) -> list[dict[str, Any]]:
        """HierText's entry for each image, with `file_name`, `labelled_levels` and `case_sensitive` added."""
        document = read_json(Path(self.folder, "gt.json.gz"))
        info = document.get("info", {})
        files = {path.stem: str(path) for path in Path(self.folder, "images").iterdir()}
        shared = {
            "labelled_levels": list(info.get("labelled_levels", LEVELS)),
            "case_sensitive": info.get("case_sensitive", True),
        }
        return [
            {**entry, **shared, "file_name": files[entry["image_id"]]}
            for entry in select(document["annotations"], self.split)
        ]


def parse(record: dict[str, Any], height_scale: float = 1.0) -> ImageLabel:
    """The labels of one of `Dataset.records`. Illegible text becomes ignored regions."""
    levels = record["labelled_levels"]
    label = ImageLabel([])
    runs: list[tuple[list[WordLabel], int, bool]] = []
    for index, paragraph in enumerate(record["paragraphs"]):
        if not any(line["words"] for line in paragraph["lines"]):
            label.ignored.append(_vertices(paragraph))
        for line in paragraph["lines"]:
            if not line["words"]:
                label.ignored.append(_vertices(line))
            elif not all(word["legible"] and word["text"].strip() for word in line["words"]):
                label.ignored += map(_vertices, line["words"])
            else:
                words, stacked = zip(*map(_word, line["words"]), strict=True)
                runs.append((list(words), index if "paragraph" in levels else NO_PARAGRAPH, all(stacked)))

    if not {"word", "line"} <= set(levels):  # Words, or fields such as a receipt's: geometry makes the lines.
        loose = [word for words, _, stacked in runs if not stacked for word in words]
        groups, gaps = group_words([bezier.scale_height(word.sides, height_scale) for word in loose])
        runs = [run for run in runs if run[2]] + [([loose[i] for i in group], NO_PARAGRAPH, False) for group in groups]
        label.ignored += gaps

    for line_words, paragraph_index, is_stacked in runs:
        for word, sides in zip(line_words, polygons.face_forwards([word.sides for word in line_words]), strict=True):
            word.sides = sides
        for part in polygons.split_at_half_circle([word.sides for word in line_words]):
            piece = line_words[part]
            curves = bezier.scale_height(polygons.fit_line([word.sides for word in piece]), height_scale)
            dx, dy = bezier.chord(curves)
            # Careless sets begin a steep word at any corner, and so do not tell stacked letters from turned ones.
            directed = record["case_sensitive"] or (not is_stacked and (len(piece) > 1 or dx > 0.3 * abs(dy)))
            text = " ".join(word.text for word in piece)
            known = piece if "word" in levels else []
            label.lines.append(LineLabel(text, curves, known, paragraph_index, is_stacked, bool(directed)))
    return label


def _vertices(item: dict[str, Any]) -> Array:
    return np.array(item["vertices"], float)


def _word(word: dict[str, Any]) -> tuple[WordLabel, bool]:
    """The word's label, and whether its letters are stacked."""
    text = " ".join(unicodedata.normalize("NFC", word["text"]).split())
    sides = polygons.polygon_sides(_vertices(word))
    length, height = bezier.size(bezier.fit(sides))
    stacked = bool(length < height * (0.6 if len(text) > 2 else 0.4 if len(text) == 2 else 0))
    return WordLabel(text, polygons.stacked_sides(_vertices(word)) if stacked else sides), stacked
