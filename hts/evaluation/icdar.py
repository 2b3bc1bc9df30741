"""The Robust Reading protocol of ICDAR 2015, and its use for Total-Text. `docs/evaluation.md` gives the rules."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hts.arrays import Array
from hts.evaluation.entries import Entry, blame, polygons_of, text_of, words_of
from hts.evaluation.hiertext import Scores
from hts.evaluation.lexicons import Lexicon
from hts.evaluation.shapes import polygon_overlaps
from hts.geometry.polygons import quadrilateral

BENCHMARKS = {"icdar2015": "ICDAR 2015", "totaltext": "Total-Text"}
MODES = "end-to-end", "word-spotting"
MARKS = "!?.:,*\"()·[]/'"
_MARKS_TO_SPACES = str.maketrans(dict.fromkeys(MARKS, " "))
_DICTIONARY_WORD = re.compile("[-a-zA-ZÀ-ÖØ-öø-ƿǄ-ɿΆ-Ͽ]{3,}")


class Spotted(NamedTuple):
    polygon: Array  # (P, 2) pixels.
    text: str


def clean(text: str) -> str:
    """A word as word spotting spells it, or nothing if that mode leaves it out."""
    text = re.sub("'[sS]$", "", text).strip("-").translate(_MARKS_TO_SPACES).strip()
    return text if _DICTIONARY_WORD.fullmatch(text) else ""


def reads_as(truth: str, prediction: str) -> bool:
    """End-to-end mode's comparison: without case, and a mark at either end of the truth is optional."""
    truth = truth.upper()
    first, last = truth[:1] in MARKS, truth[-1:] in MARKS
    return prediction.upper() in {truth[a : len(truth) - b] for a in {0, first} for b in {0, last}}


@dataclass(frozen=True)
class Protocol:
    """Everything that a score depends on besides the labels."""

    benchmark: str
    mode: str = "end-to-end"
    lexicon: Lexicon | None = None
    min_score: float = 0
    cleaned: bool = False  # Whether predictions get word spotting's cleaning too.

    def __post_init__(self) -> None:
        if self.benchmark not in BENCHMARKS or self.mode not in MODES:
            raise ValueError(f"the benchmark is one of {tuple(BENCHMARKS)}, and the mode one of {MODES}")

    def __str__(self) -> str:
        parts = [f"{BENCHMARKS[self.benchmark]} {self.mode}", str(self.lexicon or "no lexicon")]
        return ", ".join([*parts, *["predictions cleaned"] * self.cleaned, f"word score at least {self.min_score:g}"])

    def truths(self, entry: Entry) -> list[Spotted]:
        """An image's words in file order. Don't-care regions have no text."""
        with blame(f"image {entry['image_id']} of the ground truth"):
            words = words_of(entry)
            texts = [_text(word) if word["legible"] and word["text"] != "###" else "" for word in words]
            return list(map(Spotted, polygons_of(words), map(clean, texts) if self.mode == "word-spotting" else texts))

    def predictions(self, entry: Entry) -> list[Spotted]:
        """An image's words as they would be submitted: thresholded, and spelt as in the lexicon."""
        with blame(f"image {entry['image_id']} of the result"):
            words = [word for word in words_of(entry) if word.get("score", 1) >= self.min_score]
            found = list(map(Spotted, polygons_of(words), map(_text, words)))
        if self.cleaned:
            found = [Spotted(polygon, clean(text)) for polygon, text in found if clean(text)]
        if self.lexicon:
            spelt = ((polygon, self.lexicon.nearest(entry["image_id"], text)) for polygon, text in found)
            found = [Spotted(polygon, text) for polygon, text in spelt if text is not None]
        if self.benchmark == "icdar2015":
            found = [Spotted(quadrilateral(polygon), text) for polygon, text in found]
        return found

    def count(self, truth: Entry, prediction: Entry) -> tuple[int, int, int, int]:
        """The truths and predictions that count, the pairs, and the pairs that are read correctly."""
        true, predicted = self.truths(truth), self.predictions(prediction)
        overlaps = polygon_overlaps([word.polygon for word in true], [word.polygon for word in predicted], epsilon=0)
        scored = np.array([bool(word.text) for word in true], bool)
        excused = set(overlaps.prediction[~scored[overlaps.truth] & (overlaps.inside > 0.5)].tolist())
        good = scored[overlaps.truth] & (overlaps.iou > 0.5)
        pairs, taken = {}, set(excused)
        for i, j in zip(overlaps.truth[good].tolist(), overlaps.prediction[good].tolist(), strict=True):
            if i not in pairs and j not in taken:
                pairs[i] = j
                taken.add(j)
        right = sum(reads_as(true[i].text, predicted[j].text) for i, j in pairs.items())
        return int(scored.sum()), len(predicted) - len(excused), len(pairs), right

    def score(self, pairs: Sequence[tuple[Entry, Entry]]) -> Scores:
        """Fractions such as "E2E-Fscore", under this protocol's name."""
        truths, predictions, found, right = map(sum, zip(*(self.count(*pair) for pair in pairs), strict=True))
        counts = {"Det": (truths, predictions, found), "E2E": (truths, predictions, right)}
        if self.mode == "word-spotting":  # Detection excuses only what is illegible, not what this mode leaves out.
            detection = replace(self, mode="end-to-end", cleaned=False)
            truths, predictions, found, _ = map(sum, zip(*(detection.count(*pair) for pair in pairs), strict=True))
            counts["Det"] = truths, predictions, found
        scores = {}
        for measure, (truths, predictions, hits) in counts.items():
            scores[f"{measure}-Precision"] = hits / max(predictions, 1)
            scores[f"{measure}-Recall"] = hits / max(truths, 1)
            scores[f"{measure}-Fscore"] = 2 * hits / max(truths + predictions, 1)
        return {str(self): scores}


def _text(word: Entry) -> str:
    return unicodedata.normalize("NFC", text_of(word))
