"""Calibrated word scores, and which words are plausible enough to keep. W is the number of words."""

import numpy as np

from hts.alphabet import UNKNOWN
from hts.arrays import Array
from hts.spotting.layout.words import Words
from hts.spotting.settings import Settings
from hts.structures import TextLines

MAX_UNKNOWN_SHARE = 0.5  # A word with this much outside the alphabet is dropped.
# A name with one foreign letter scores nothing, yet is worth having. Up to this share, such a letter counts as this.
MAX_EXCUSED_SHARE, EXCUSED_SCORE = 0.25, 0.6


def logistic(logits: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def _logit(probs: Array) -> Array:
    probs = np.clip(probs, 1e-4, 1 - 1e-4)
    return np.log(probs / (1 - probs))


def evidence(words: Words, lines: TextLines) -> Array:
    """What a word's score is fitted on (W, 7).

    The columns are a constant; the logit of all the word's characters being right; that of the line's
    average character being right; that of the detector's score for the line; one over the word's length;
    the crop's clarity; and the product of those two, since a lone mark is likelier a character on plain paper.
    """
    logs = np.add.reduceat(np.log(np.maximum(words.scores, 1e-6)), words.starts)
    average = np.bincount(words.lines, logs)[words.lines] / np.bincount(words.lines, words.lengths)[words.lines]
    logits = _logit(np.stack([np.exp(logs), np.exp(average), lines.scores[words.lines].clip(max=0.99)]))
    clarity = np.array([reading.clarity for reading in lines.readings])[words.lines]
    return np.stack([np.ones(len(logs)), *logits, 1 / words.lengths, clarity, clarity / words.lengths], 1)


def score_words(words: Words, lines: TextLines, settings: Settings, min_score: float | None) -> tuple[Array, Array]:
    """Each word's score (W,), and which are kept (W,): those that are plausible, or else that reach `min_score`."""
    scores = plausibility = logistic(evidence(words, lines) @ settings.calibration)
    unknown = words.unknown_share()
    if min_score is not None:
        return scores, (unknown < MAX_UNKNOWN_SHARE) & (scores.round(4) >= min_score)
    if unknown.any():
        excused = words._replace(scores=np.where(words.classes == UNKNOWN, EXCUSED_SCORE, words.scores))
        lenient = logistic(evidence(excused, lines) @ settings.calibration)
        plausibility = np.where(unknown <= MAX_EXCUSED_SHARE, lenient, scores)
    kept = (unknown < MAX_UNKNOWN_SHARE) & (plausibility >= settings.min_word_score)
    line_kept = np.bincount(words.lines, kept & (plausibility >= settings.min_best_word_score)) > 0
    return scores, kept & line_kept[words.lines]
