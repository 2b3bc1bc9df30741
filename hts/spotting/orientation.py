"""Which way up an image's text is."""

import numpy as np

from hts.arrays import Array
from hts.geometry import bezier
from hts.spotting.recognition.reader import LineReader
from hts.spotting.refinement.candidates import confidence, reread
from hts.spotting.refinement.proposers import flips, likeliest_direction
from hts.spotting.refinement.vertical import MIN_POSSIBLE_VERTICAL_SCORE, check_vertical_scores
from hts.structures import TextLines

MIN_UPRIGHT_SHARE = 0.5  # Of the text's length: if the detector is sure that this much is upright, nothing is read.
MAX_SURE_FLIP_SCORE = 0.1
SAMPLED_LINES = 16  # Else the longest lines are read, in both directions where in doubt.
MIN_TURNED_LETTERS, MIN_TURNED_RATIO = 5, 3  # Read in another direction: in all, and to each that is read upright.


def _quarters(lines: TextLines) -> Array:
    """The clockwise quarter turns (N,), from 0 to 3, by which each line's direction differs from rightwards."""
    return np.round(np.angle(bezier.chord(lines.curves) @ [1, 1j]) / (np.pi / 2)).astype(int) % 4


def quarter_turns(lines: TextLines, reader: LineReader) -> int:
    """The anticlockwise quarter turns, from 0 to 3, that would set most of the unread lines upright."""
    length, height = bezier.size(lines.curves)
    amounts = length / height * lines.scores
    upright = (_quarters(lines) == 0) & (lines.flip_scores < MAX_SURE_FLIP_SCORE)
    if amounts[upright].sum() >= MIN_UPRIGHT_SHARE * amounts.sum():
        return 0
    sample = reader.read(likeliest_direction(lines[np.argsort(-amounts)[:SAMPLED_LINES]]))
    sample = check_vertical_scores(reread(sample, flips(sample), reader))
    # Roughly how many letters are read right in each direction. Vertical text runs downwards on an upright page.
    right = np.array([confidence(reading) ** 3 * len(reading.classes) for reading in sample.readings])
    letters = np.bincount(_quarters(sample), right * (sample.vertical_scores < MIN_POSSIBLE_VERTICAL_SCORE), 4)
    return int(letters.argmax()) if letters.max() >= max(MIN_TURNED_LETTERS, MIN_TURNED_RATIO * letters[0]) else 0
