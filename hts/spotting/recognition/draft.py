"""The CTC draft: which frames may hold a character, for the decoder to check."""

import numpy as np

from hts.alphabet import BLANK
from hts.arrays import Array

FRAME = 4  # Crop pixels to a frame of the encoder.
MIN_OFFERED_LOG_PROB = np.log(0.04)  # A frame where blank wins is still offered if a character is this likely.


def draft(log_probs: Array) -> tuple[Array, Array]:
    """From CTC log-probabilities (B, T, C): the frames offered (B, T) bool, and each frame's character (B, T).

    A run of one character is offered once, at its surest frame.
    """
    classes = log_probs[..., BLANK + 1 :].argmax(-1) + BLANK + 1
    strength = np.take_along_axis(log_probs, classes[..., None], -1)[..., 0]
    return offered_frames(classes, strength, log_probs[..., BLANK]), classes


def offered_frames(classes: Array, strength: Array, blank: Array) -> Array:
    """From each frame's best character, its log-probability and that of blank, all (B, T)."""
    wins, possible = strength > blank, strength > np.minimum(blank, MIN_OFFERED_LOG_PROB)

    # A run begins where the character changes, or after a frame that is surely blank.
    begins = np.ones_like(possible)
    begins[:, 1:] = (classes[:, 1:] != classes[:, :-1]) | ~possible[:, :-1]
    # Doubtful frames between two winning ones of one character are the blank that doubles it.
    won, begun = (np.maximum.accumulate(x * np.arange(1, x.shape[1] + 1), 1) for x in (wins, begins))
    begins[:, 1:] |= wins[:, 1:] & ~wins[:, :-1] & (won[:, :-1] >= begun[:, 1:])

    # Sort the frames by run, the best first, and offer the first of each run.
    frames = np.flatnonzero(possible)
    runs = begins.cumsum()[frames]
    order = np.lexsort((-strength.ravel()[frames], ~wins.ravel()[frames], runs))
    offered = np.zeros_like(possible)
    offered.flat[frames[order][np.unique(runs[order], return_index=True)[1]]] = True
    return offered
