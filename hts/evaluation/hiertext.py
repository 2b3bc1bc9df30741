"""HierText's scores, with the folded and bag measures. `docs/evaluation.md` defines them."""

import re
import statistics
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hts.arrays import Array
from hts.evaluation.entries import LEVELS, Entry, blame, lines_of, paired, polygons_of, text_of, words_of
from hts.evaluation.shapes import Overlaps, Region, mask_overlaps, polygon_overlaps

Scores = dict[str, dict[str, float]]
_NOT_ALPHANUMERIC = re.compile(r"[\W_]")


def fold(text: str) -> str:
    """Only the letters and digits, without case or accents."""
    return _NOT_ALPHANUMERIC.sub("", unicodedata.normalize("NFKD", text).lower())


class Item(NamedTuple):
    region: Region
    text: str
    legible: bool


@dataclass
class Tally:
    """Counts for one measure, pooled over images."""

    truths: int = 0
    predictions: int = 0
    matches: int = 0
    iou: float = 0

    def add(self, truths: int, predictions: int, ious: Sequence[float]) -> None:
        self.truths += truths
        self.predictions += predictions
        self.matches += len(ious)
        self.iou += sum(ious)

    def scores(self) -> dict[str, float]:
        precision = self.matches / self.predictions if self.predictions else 1.0
        recall = self.matches / self.truths if self.truths else 1.0
        f = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
        tightness = self.iou / self.matches if self.matches else 1.0
        return {"Fscore": f, "PQ": f * tightness, "Precision": precision, "Recall": recall, "Tightness": tightness}


def items(entry: Entry, levels: Sequence[str], truth: bool) -> dict[str, list[Item]]:
    """An image's words, and its lines and paragraphs if they are among `levels`."""
    words = words_of(entry)
    polygons = polygons_of(words)
    found = {
        "word": [
            Item(Region([polygon]), text_of(word), not truth or word["legible"])
            for word, polygon in zip(words, polygons, strict=True)
        ]
    }
    for level in set(levels) - {"word"}:
        found[level], start = [], 0
        for item in lines_of(entry) if level == "line" else entry["paragraphs"]:
            count = sum(len(line["words"]) for line in ([item] if level == "line" else item["lines"]))
            if not count and not truth:
                raise ValueError(f"a {level} has no words")
            legible = not truth or item["legible"]
            own = not count or (level == "paragraph" and not legible)
            region = Region(polygons_of([item]) if own else polygons[start : start + count], own)
            found[level].append(Item(region, text_of(item) if level == "line" else "", legible))
            start += count
    return found


def pair_up(overlaps: Overlaps, legible: Array) -> tuple[set[int], list[tuple[int, int, float]]]:
    """The predictions that don't-care regions excuse, and (truth, prediction, IoU) for each other's best partners."""
    excused = overlaps.prediction[~legible[overlaps.truth] & (overlaps.inside >= 0.5)]
    good = legible[overlaps.truth] & (overlaps.iou >= 0.5) & ~np.isin(overlaps.prediction, excused)
    order = np.flatnonzero(good)[np.argsort(-overlaps.iou[good], kind="stable")]  # Ties go to the lower index.
    i, j, iou = (field[order] for field in overlaps[:3])
    mutual = np.intersect1d(np.unique(i, return_index=True)[1], np.unique(j, return_index=True)[1])
    return set(excused.tolist()), list(zip(i[mutual].tolist(), j[mutual].tolist(), iou[mutual].tolist(), strict=True))


Counts = dict[tuple[str, str], tuple[int, int, list[float]]]  # By level and measure, the arguments of `Tally.add`.


def count_image(pair: tuple[Entry, Entry], levels: Sequence[str], mask_stride: int = 1) -> Counts:
    truth, prediction = pair
    with blame(f"image {truth['image_id']} of the ground truth"):
        all_true = items(truth, levels, True)
        size = (int(truth["image_width"]), int(truth["image_height"])) if len(all_true) > 1 else (1, 1)
        if min(size) < 1:
            raise ValueError(f"the image is {size[0]} by {size[1]} pixels")
    with blame(f"image {truth['image_id']} of the result"):
        all_predicted = items(prediction, levels, False)
    counts: Counts = {}
    for level in levels:
        true, predicted = all_true[level], all_predicted[level]
        a, b = ([item.region for item in side] for side in (true, predicted))
        if level == "word":
            overlaps = polygon_overlaps([r.polygons[0] for r in a], [r.polygons[0] for r in b])
        else:
            overlaps = mask_overlaps(a, b, size, mask_stride)
        legible = np.array([item.legible for item in true], bool)
        excused, pairs = pair_up(overlaps, legible)
        totals = int(legible.sum()), len(predicted) - len(excused)
        counts[level, "Det"] = *totals, [iou for _, _, iou in pairs]
        if level != "paragraph":
            texts = [(true[i].text, predicted[j].text, iou) for i, j, iou in pairs]
            counts[level, "E2E"] = *totals, [iou for x, y, iou in texts if x == y]
            counts[level, "Folded"] = *totals, [iou for x, y, iou in texts if x == y or fold(x) == fold(y)]
    true_bag, predicted_bag = _bag(all_true["word"]), _bag(all_predicted["word"])
    counts["page", "Bag"] = true_bag.total(), predicted_bag.total(), [1] * (true_bag & predicted_bag).total()
    return counts


def _bag(words: list[Item]) -> Counter[str]:
    return Counter(folded for word in words if word.legible for token in word.text.split() if (folded := fold(token)))


def score_pairs(
    pairs: Sequence[tuple[Entry, Entry]], levels: Iterable[str], mask_stride: int = 1, workers: int = 1
) -> Scores:
    """Fractions by level and name, such as `["word"]["Det-PQ"]`, and under "page" the bag measure and H-PQ."""
    if unknown := set(levels := list(levels)) - set(LEVELS):
        raise ValueError(f"levels are among {LEVELS}, not {unknown}")
    if mask_stride < 1 or workers < 0:
        raise ValueError("mask_stride must be at least 1, and workers at least 0")
    count = partial(count_image, levels=[level for level in LEVELS if level in levels], mask_stride=mask_stride)
    tallies: dict[tuple[str, str], Tally] = defaultdict(Tally)

    def pool(images: Iterable[Counts]) -> None:
        for counts in images:
            for key, values in counts.items():
                tallies[key].add(*values)

    if workers == 1:
        pool(map(count, pairs))
    else:
        with ProcessPoolExecutor(workers or None) as processes:
            pool(processes.map(count, pairs, chunksize=16))
    scores: Scores = {}
    for (level, measure), tally in tallies.items():
        wanted = {name: x for name, x in tally.scores().items() if level != "page" or name not in ("PQ", "Tightness")}
        scores.setdefault(level, {}).update({f"{measure}-{name}": x for name, x in wanted.items()})
    if scores.keys() >= set(LEVELS):
        scores["page"]["H-PQ"] = float(statistics.harmonic_mean([scores[level]["Det-PQ"] for level in LEVELS]))
    return scores


def labelled_levels(truth: Any) -> list[str]:
    """The levels that a ground truth document says are true; all three unless it says."""
    with blame('"info" of the ground truth'):
        levels = list(truth.get("info", {}).get("labelled_levels", LEVELS))
        if not set(levels) <= set(LEVELS):
            raise ValueError(f"labelled_levels must be among {', '.join(LEVELS)}")
    return levels


def evaluate(
    truth: Any, result: Any, levels: Iterable[str] | None = None, mask_stride: int = 1, workers: int = 1
) -> Scores:
    """Score two HierText documents, by default at the levels that the ground truth labels."""
    return score_pairs(paired(truth, result), levels or labelled_levels(truth), mask_stride, workers)
