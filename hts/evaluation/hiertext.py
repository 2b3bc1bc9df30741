"""HierText's scores, with the folded and bag measures. `docs/evaluation.md` defines them."""

import statistics
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hts.arrays import Array
from hts.errors import Error
from hts.evaluation.shapes import Overlaps, Region, mask_overlaps, polygon_overlaps

Entry = dict[str, Any]  # One image's item of "annotations".
Scores = dict[str, dict[str, float]]
LEVELS = "word", "line", "paragraph"


def fold(text: str) -> str:
    """Only the letters and digits, without case or accents."""
    return "".join(c for c in unicodedata.normalize("NFKD", text).lower() if c.isalnum())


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


def items(entry: Entry, level: str, truth: bool) -> list[Item]:
    """An image's words, lines or paragraphs."""
    lines = [line for paragraph in entry["paragraphs"] for line in paragraph["lines"]]
    if level == "word":
        groups = [(word, [word]) for line in lines for word in line["words"]]
    elif level == "line":
        groups = [(line, line["words"]) for line in lines]
    else:
        groups = [(p, [word for line in p["lines"] for word in line["words"]]) for p in entry["paragraphs"]]
    found = []
    for item, words in groups:
        legible = not truth or item["legible"]
        if not words and not truth:
            raise ValueError(f"a predicted {level} has no words")
        own = not words or (level == "paragraph" and not legible)
        polygons = [np.array(part["vertices"]) for part in ([item] if own else words)]
        if any(polygon.ndim != 2 or len(polygon) < 3 for polygon in polygons):
            raise ValueError(f"a {level} has a polygon of fewer than three points")
        if level != "word":
            polygons = [polygon.round().astype(int) for polygon in polygons]
        found.append(Item(Region(polygons, own), "" if level == "paragraph" else item["text"], legible))
    return found


def pair_up(overlaps: Overlaps, legible: Array) -> tuple[Array, list[tuple[int, int]]]:
    """The predictions that count, and the (truth, prediction) pairs that are each other's best at IoU 0.5."""
    rows, counted = np.flatnonzero(legible), np.flatnonzero(~(overlaps.inside[~legible] >= 0.5).any(0))
    iou = overlaps.iou[np.ix_(rows, counted)]
    if not iou.size:
        return counted, []
    best, chosen = iou.argmax(1), iou.argmax(0)
    return counted, [(rows[i], counted[j]) for i, j in enumerate(best) if chosen[j] == i and iou[i, j] >= 0.5]


class Scorer:
    """Pools images, and scores the given levels. The bag measure needs none of them."""

    def __init__(self, levels: Iterable[str] = LEVELS, mask_stride: int = 1) -> None:
        self.levels, self.mask_stride = [level for level in LEVELS if level in levels], mask_stride
        self._tallies: dict[tuple[str, str], Tally] = defaultdict(Tally)
        self._bag = Tally()

    def add(self, truth: Entry, prediction: Entry) -> None:
        try:
            for level in self.levels:
                self._add_level(level, truth, prediction)
            true, predicted = _bag(truth, True), _bag(prediction, False)
        except (KeyError, TypeError, ValueError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else error
            raise Error(f"image {truth['image_id']}: {cause}") from error
        self._bag.add(true.total(), predicted.total(), [1] * (true & predicted).total())

    def _add_level(self, level: str, truth: Entry, prediction: Entry) -> None:
        true, predicted = items(truth, level, True), items(prediction, level, False)
        regions = [item.region for item in true], [item.region for item in predicted]
        if level == "word":
            overlaps = polygon_overlaps(*regions)
        else:
            overlaps = mask_overlaps(*regions, (truth["image_width"], truth["image_height"]), self.mask_stride)
        legible = np.array([item.legible for item in true], bool)
        counted, pairs = pair_up(overlaps, legible)
        measures = {"Det": pairs}
        if level != "paragraph":
            measures["E2E"] = [(i, j) for i, j in pairs if true[i].text == predicted[j].text]
            measures["Folded"] = [(i, j) for i, j in pairs if fold(true[i].text) == fold(predicted[j].text)]
        for name, right in measures.items():
            self._tallies[level, name].add(int(legible.sum()), len(counted), [float(overlaps.iou[p]) for p in right])

    def scores(self) -> Scores:
        """Fractions by level and name, such as `["word"]["Det-PQ"]`, and under "page" the bag measure and H-PQ."""
        scores: Scores = {}
        for (level, measure), tally in self._tallies.items():
            scores.setdefault(level, {}).update({f"{measure}-{name}": x for name, x in tally.scores().items()})
        whole = {f"Bag-{name}": x for name, x in self._bag.scores().items() if name not in ("PQ", "Tightness")}
        if len(scores) == len(LEVELS):
            whole["H-PQ"] = float(statistics.harmonic_mean([scores[level]["Det-PQ"] for level in LEVELS]))
        return scores | {"page": whole}


def _bag(entry: Entry, truth: bool) -> Counter[str]:
    texts = (item.text for item in items(entry, "word", truth) if item.legible)
    return Counter(folded for text in texts for token in text.split() if (folded := fold(token)))


def _by_id(document: Any, name: str) -> dict[str, Entry]:
    try:
        counts = Counter(entry["image_id"] for entry in document["annotations"])
    except (KeyError, TypeError) as error:
        raise Error(
            f'the {name} is not in HierText\'s format: a list "annotations", each with an "image_id"'
        ) from error
    if repeated := [image_id for image_id, count in counts.items() if count > 1]:
        raise Error(f"image {repeated[0]}: appears more than once in the {name}")
    return {entry["image_id"]: entry for entry in document["annotations"]}


def evaluate(truth: Any, result: Any, levels: Iterable[str] | None = None, mask_stride: int = 1) -> Scores:
    """Score two HierText documents, by default at the levels that the ground truth says it labels."""
    true, predicted = _by_id(truth, "ground truth"), _by_id(result, "result")
    for ids, name in ((true.keys() - predicted, "result"), (predicted.keys() - true, "ground truth")):
        if ids:
            raise Error(f"image {min(ids)}: missing from the {name} ({len(ids)} in all)")
    scorer = Scorer(levels or truth.get("info", {}).get("labelled_levels", LEVELS), mask_stride)
    for image_id, entry in true.items():
        scorer.add(entry, predicted[image_id])
    return scorer.scores()
