"""The one way in which a line is read again: propose candidates, read them, and select."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from hts.alphabet import SPACE, UNKNOWN
from hts.arrays import Array
from hts.geometry.align import DEFAULT_VIEW, View
from hts.spotting.recognition.reader import LineReader
from hts.structures import Reading, TextLines

SHARPNESS = 8  # A reading's vote is its confidence to this power, so a sure one outvotes two that are unsure.
MIN_CURRENT_CONFIDENCE = 0.5  # The current reading counts as this sure at least, so that junk never replaces junk.
UNKNOWN_CREDIT = 0.7  # Of a character read as unknown: a line that is plainly in another script should stay so.
MIN_SURE_SCORE = 0.7  # A candidate is marked down for each character this sure that it lacks.
LENGTH_SMOOTHING = 0.3  # Added to a reading's length, so that short readings count for less.


class Candidates(NamedTuple):
    """M other ways to read some of the lines."""

    lines: TextLines  # Their curves, which need not be those of the lines that they may replace.
    targets: Array  # (M,): the index of that line.
    priors: Array | float = 1.0  # (M,): what multiplies each one's vote.
    view: View = DEFAULT_VIEW


def confidence(reading: Reading, min_length: int = 0, unknown_credit: float = 0) -> float:
    """The mean score of the characters, as if there were at least `min_length`."""
    credit = (reading.classes > SPACE) + unknown_credit * (reading.classes == UNKNOWN)
    length = max(int(np.count_nonzero(reading.classes != SPACE)), min_length)
    return float(reading.scores @ credit) / (length + LENGTH_SMOOTHING)


def select(current: Reading, others: Sequence[Reading], priors: Sequence[float]) -> int | None:
    """The index of the reading among `others` that should replace the current one, if any.

    Every reading votes for its text. The text with the most votes wins, in the reading that gave it the most.
    """
    sure = int(np.count_nonzero(current.scores[current.classes > SPACE] > MIN_SURE_SCORE))
    own = max(confidence(current, unknown_credit=UNKNOWN_CREDIT), MIN_CURRENT_CONFIDENCE)
    votes = [own**SHARPNESS]
    votes += [prior * confidence(other, sure) ** SHARPNESS for other, prior in zip(others, priors, strict=True)]
    texts = [tuple(reading.classes.tolist()) for reading in (current, *others)]
    totals: dict[tuple[int, ...], float] = defaultdict(float)
    for text, vote in zip(texts, votes, strict=True):
        totals[text] += vote
    winner = max(range(len(votes)), key=lambda index: (totals[texts[index]], votes[index]))
    return winner - 1 if winner else None


def reread(lines: TextLines, proposed: Iterable[Candidates], reader: LineReader) -> TextLines:
    """The lines, each replaced by the best of its candidates where `select` says so."""
    offers: dict[int, list[tuple[TextLines, int, float]]] = defaultdict(list)
    for candidates in proposed:
        read = reader.read(candidates.lines, candidates.view)
        priors = np.broadcast_to(candidates.priors, len(read)).tolist()
        for row, (target, prior) in enumerate(zip(candidates.targets.tolist(), priors, strict=True)):
            offers[target].append((read, row, prior))
    targets, winners = [], []
    for target, own in offers.items():
        readings, priors = [read.readings[row] for read, row, _ in own], [prior for *_, prior in own]
        if (index := select(lines.readings[target], readings, priors)) is not None:
            targets.append(target)
            winners.append(own[index][:2])
    if not targets:
        return lines
    changed = {
        name: [getattr(read, name)[row] for read, row in winners] for name in ("curves", "flip_scores", "readings")
    }
    return lines.updated(targets, **changed)


def within_budget(lines: TextLines, doubts: Array, budget: int) -> Array:
    """The indices of the lines whose `doubts` (N,) are positive: in each image, the `budget` most doubtful."""
    order = np.lexsort((-doubts, lines.image_ids))
    ranks = np.arange(len(order)) - np.searchsorted(lines.image_ids[order], lines.image_ids[order])
    return np.sort(order[(ranks < budget) & (doubts[order] > 0)])
