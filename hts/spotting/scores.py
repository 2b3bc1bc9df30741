"""The chance that a word is right."""

import numpy as np

from hts.arrays import Array


def logistic(logits: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def _logit(chance: Array) -> Array:
    chance = np.clip(chance, 1e-4, 1 - 1e-4)
    return np.log(chance / (1 - chance))


def evidence(char_scores: Array, starts: Array, line_chance: float) -> Array:
    """What a score is fitted on (W, 5), for the words that begin at `starts` (W,) among a line's characters.

    The columns are a constant; the logit of all the word's characters being right; that of the line's
    average character being right; that of the detector's belief in the line; and one over the word's length.
    """
    logs = np.log(np.maximum(char_scores, 1e-6))
    table = np.ones((len(starts), 5))
    table[:, 1] = _logit(np.exp(np.add.reduceat(logs, starts)))
    table[:, 2:4] = _logit(np.array([np.exp(logs.mean()), min(line_chance, 0.99)]))
    table[:, 4] = 1 / np.diff(starts, append=len(logs))
    return table
