"""From an image's record in HierText's format to training labels."""

import unicodedata
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hts.arrays import Array
from hts.data.grouping import group_words
from hts.data.labels import NO_PARAGRAPH, ImageLabel, LineLabel, WordLabel
from hts.errors import LabelError
from hts.evaluation.entries import Entry
from hts.geometry import bezier, polygons
from hts.io.images import load_image


class _Run(NamedTuple):
    """Words that follow one another."""

    words: list[WordLabel]
    paragraph: int
    stacked: bool


def load_labelled(record: Entry) -> Array:
    """The record's picture, as uint8 RGB (H, W, 3)."""
    image = load_image(record["file_name"])
    if image.shape[:2] != (record["height"], record["width"]):
        shown, labelled = f"{image.shape[1]}x{image.shape[0]}", f"{record['width']}x{record['height']}"
        raise LabelError(f"{record['file_name']}: is {shown} as displayed, but its labels are for {labelled}")
    return image


def parse(record: Entry, height_scale: float = 1.0) -> ImageLabel:
    """The labels of one of `Dataset.records`. Illegible text, and words without an area, become ignored regions."""
    levels = record["labelled_levels"]
    label = ImageLabel([])
    runs: list[_Run] = []
    for index, paragraph in enumerate(record["paragraphs"]):
        trusted = paragraph.get("legible", True)
        if not trusted or not any(line["words"] for line in paragraph["lines"]):
            label.ignored.append(_vertices(paragraph))
        for line in paragraph["lines"]:
            if line["words"] and all(map(_is_usable, line["words"])):
                runs += _runs(line, index if "paragraph" in levels else NO_PARAGRAPH)
            else:
                label.ignored += map(_vertices, line["words"] or [line])

    if not {"word", "line"} <= set(levels):  # Words, or fields such as a receipt's: geometry makes the lines.
        separate = [word for run in runs if not run.stacked for word in run.words]
        groups, gaps = group_words([bezier.scale_height(word.sides, height_scale) for word in separate])
        runs = [run for run in runs if run.stacked]
        runs += [_Run([separate[i] for i in group], NO_PARAGRAPH, False) for group in groups]
        label.ignored += gaps

    for words, paragraph_index, stacked in runs:
        for word, sides in zip(words, polygons.face_forwards([word.sides for word in words]), strict=True):
            word.sides = sides
        for part in polygons.split_at_half_circle([word.sides for word in words]):
            piece = words[part]
            curves = bezier.scale_height(polygons.fit_line([word.sides for word in piece]), height_scale)
            dx, dy = bezier.chord(curves)
            # Careless sets begin a steep word at any corner, and so do not tell stacked letters from turned ones.
            directed = record["case_sensitive"] or (not stacked and (len(piece) > 1 or dx > 0.3 * abs(dy)))
            text = " ".join(word.text for word in piece)
            known = piece if "word" in levels else []
            label.lines.append(LineLabel(text, curves, known, paragraph_index, stacked, bool(directed)))
    return label


def _vertices(item: Entry) -> Array:
    return np.array(item["vertices"], float)


def _is_usable(word: Entry) -> bool:
    return bool(word["legible"] and word["text"].strip()) and polygons.has_area(_vertices(word))


def _runs(line: Entry, paragraph: int) -> list[_Run]:
    """A line as one run, or as one for each word if they stand one below the other and are not stacked letters."""
    words, stacked = zip(*(_word(word, line.get("vertical", False)) for word in line["words"]), strict=True)
    if all(stacked) or len(words) == 1 or not line.get("vertical"):
        return [_Run(list(words), paragraph, all(stacked))]
    down = sum((word.sides[1] - word.sides[0]).mean(0) for word, s in zip(words, stacked, strict=True) if not s)
    onwards = words[-1].sides.mean((0, 1)) - words[0].sides.mean((0, 1))
    if onwards @ down < 0.7 * np.linalg.norm(onwards) * np.linalg.norm(down):  # The whole line is turned.
        return [_Run(list(words), paragraph, False)]
    if all(s or len(word.text) == 1 for word, s in zip(words, stacked, strict=True)):
        pairs = zip(words, line["words"], strict=True)
        return [_Run([replace(w, sides=polygons.stacked_sides(_vertices(raw))) for w, raw in pairs], paragraph, True)]
    return [_Run([word], paragraph, s) for word, s in zip(words, stacked, strict=True)]


def _aspect(sides: Array) -> float:
    length, height = bezier.size(bezier.fit(sides))
    return float(length / height)


def _word(word: Entry, vertical: bool) -> tuple[WordLabel, bool]:
    """The word's label, and whether its letters are stacked. HierText calls turned words `vertical` too."""
    text = " ".join(unicodedata.normalize("NFC", word["text"]).split())
    polygon = _vertices(word)
    sides = polygons.polygon_sides(polygon)
    stacked = _aspect(sides) < (0.6 if len(text) > 2 else 0.4 if len(text) == 2 else 0)
    if word.get("vertical", vertical) and len(text) > 1:
        stacked = _aspect(polygons.stacked_sides(polygon)) > _aspect(sides)
    corners = [char["vertices"] for char in word.get("chars", ())]
    chars = np.array(corners, float) if len(corners) == len(text) and {len(c) for c in corners} == {4} else None
    return WordLabel(text, polygons.stacked_sides(polygon) if stacked else sides, chars), stacked
