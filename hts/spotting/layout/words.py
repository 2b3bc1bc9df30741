"""Cutting readings into words. All of a page's N lines, W words and K letters are handled in one set of arrays."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from hts.alphabet import SPACE, UNKNOWN
from hts.arrays import Array
from hts.spotting.recognition.scripts import Scripts
from hts.structures import Reading


class Words(NamedTuple):
    """Letters are all the characters but spaces. Boxes are in the frame of their line's curves."""

    lines: Array  # (W,): the index of each word's line.
    starts: Array  # (W,): the index of its first letter.
    lengths: Array  # (W,).
    places: Array  # (K,): each letter's index in its reading.
    classes: Array  # (K,).
    scores: Array  # (K,): 0 for an unknown letter.
    boxes: Array  # (K, 4).
    outlines: Array  # (K, 4).

    def unknown_share(self) -> Array:
        """How much of each word (W,) is outside the alphabet."""
        return np.add.reduceat(self.classes == UNKNOWN, self.starts, dtype=int) / self.lengths


def cut_words(readings: Collection[Reading], scripts: Scripts | None = None) -> Words:
    """The words of one or more readings: cut at spaces, and with `scripts` also where the script changes."""
    fields = zip(*((r.classes, r.scores, r.boxes, r.outlines) for r in readings), strict=True)
    classes, scores, boxes, outlines = map(np.concatenate, fields)
    counts = np.array([len(reading.classes) for reading in readings])
    letters = np.flatnonzero(classes != SPACE)
    line = np.repeat(np.arange(len(readings)), counts)[letters]
    # Adding the line's index makes a step between lines look like the step over a space.
    starts = np.flatnonzero(np.diff(letters + line, prepend=-2) > 1)
    places, classes = letters - (counts.cumsum() - counts)[line], classes[letters]
    if scripts and len(starts) and (breaks := scripts.word_breaks(classes, starts)):
        starts = np.union1d(starts, breaks)
    scores = scores[letters].astype(float) * (classes != UNKNOWN)
    boxes, outlines = (np.sort(box[letters].reshape(-1, 2, 2), 1).reshape(-1, 4) for box in (boxes, outlines))
    return Words(line[starts], starts, np.diff(starts, append=len(letters)), places, classes, scores, boxes, outlines)
