"""The chance that a word is right."""

import cv2
import numpy as np

from hts.arrays import Array


def logistic(logits: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def _logit(chance: Array) -> Array:
    chance = np.clip(chance, 1e-4, 1 - 1e-4)
    return np.log(chance / (1 - chance))


def clarity(crop: Array) -> float:
    """The share of a uint8 crop (H, W) that is of its commonest grey, give or take a twentieth of its contrast."""
    counts = cv2.calcHist([crop], [0], None, [256], [0, 256]).ravel().cumsum()
    low, high = np.searchsorted(counts, (0.02 * crop.size, 0.98 * crop.size)).tolist()
    band = (high - low) // 10 + 1
    return float(max(counts[band - 1], (counts[band:] - counts[:-band]).max()) / crop.size) if high - low > 30 else 0.0


def evidence(char_scores: Array, starts: Array, owners: Array, line_chances: Array, clarities: Array) -> Array:
    """What a score is fitted on (W, 7), for words that begin at `starts` (W,) and lie in the lines `owners` (W,).

    The columns are a constant; the logit of all the word's characters being right; that of the line's
    average character being right; that of the detector's belief in the line; one over the word's length;
    the crop's `clarity`; and the product of those two, since a lone mark is likelier a character on plain paper.
    """
    logs = np.add.reduceat(np.log(np.maximum(char_scores, 1e-6)), starts)
    lengths, clear = np.diff(starts, append=len(char_scores)), clarities[owners]
    average = np.bincount(owners, logs)[owners] / np.bincount(owners, lengths)[owners]
    logits = _logit(np.stack([np.exp(logs), np.exp(average), line_chances[owners].clip(max=0.99)]))
    return np.stack([np.ones(len(starts)), *logits, 1 / lengths, clear, clear / lengths], 1)
