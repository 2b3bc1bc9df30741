"""From a reading to a Line: words are cut at spaces and outlined along the curves."""

import math

import numpy as np

from hts.alphabet import SPACE, UNKNOWN, Alphabet
from hts.arrays import Array
from hts.geometry import align, bezier
from hts.geometry.polygons import box_corners
from hts.page import Char, Line, Polygon, Word
from hts.spotting.recognition import Reading
from hts.spotting.scores import evidence, logistic
from hts.spotting.settings import Settings

EMPTY = Line((), 0.0, ())
FOREIGN_LETTER = 0.6  # The chance that an unknown character counts for, in deciding whether to keep its word.


def as_polygons(points: Array, size: tuple[int, int]) -> list[Polygon]:
    """Points (N, P, 2) as plain tuples, kept within an image of `size` (width, height)."""
    return [tuple(map(tuple, polygon)) for polygon in np.minimum(points.clip(0), size).round(2).tolist()]


def _points_per_side(curves: Array) -> int:
    """Two for a straight line, and more the further it strays from straight."""
    sides = bezier.sample(curves, 5)
    chord = complex(*bezier.chord(curves))
    across = ((sides @ [1, 1j]) * np.exp(-1j * np.angle(chord))).imag
    bow = np.abs(across - np.linspace(across[:, 0], across[:, -1], 5, axis=1)).max()
    bow /= max(abs((across[1] - across[0]).mean()), 1e-3)
    return 2 if bow < 0.1 else min(12, 3 + int(4 * math.sqrt(bow)))


def _outlines(curves: Array, boxes: Array, count: int) -> Array:
    """Polygons (N, 2 * count, 2) in pixels for boxes (N, 4) in the line's frame."""
    t = np.linspace(0, 1, count)
    u = boxes[:, :1] + (boxes[:, 2:3] - boxes[:, :1]) * np.concatenate([t, t[::-1]])
    return align.to_image(curves, np.stack([u, boxes[:, 1::2].repeat(count, 1)], -1))


def _sorted_corners(boxes: Array) -> Array:
    return np.sort(boxes.reshape(-1, 2, 2), 1).reshape(-1, 4)


def cut_words(reading: Reading) -> tuple[Array, Array, Array, Array]:
    """For a reading with at least one letter: the indices (K,) of all but its spaces, where among those each word
    starts (W,), their scores (K,), and whether most of each word is in the alphabet (W,).
    """
    letters = np.flatnonzero(reading.classes != SPACE)
    starts = np.flatnonzero(np.diff(letters, prepend=-2) > 1)
    in_alphabet = reading.classes[letters] != UNKNOWN
    known = 2 * np.add.reduceat(in_alphabet, starts, dtype=int) > np.diff(starts, append=len(letters))
    return letters, starts, reading.scores[letters].astype(float) * in_alphabet, known


def build_line(
    reading: Reading, chance: float, stacked: bool, size: tuple[int, int], alphabet: Alphabet, settings: Settings
) -> Line:
    """The Line, less its implausible words, or EMPTY. `chance` is the detector's belief that it is a line."""
    if (reading.classes == SPACE).all():
        return EMPTY
    letters, starts, char_scores, known = cut_words(reading)
    classes = reading.classes[letters]

    def calibrated(chances: Array) -> Array:
        table = evidence(chances, starts, chance, reading.clarity)
        return logistic(table[:, : len(settings.calibration)] @ settings.calibration)

    scores = worth = calibrated(char_scores)
    if (unknown := classes == UNKNOWN).any():  # A name with one foreign letter scores nothing, yet is worth having.
        mostly = 4 * np.add.reduceat(unknown, starts, dtype=int) <= np.diff(starts, append=len(classes))
        worth = np.where(mostly, calibrated(np.where(unknown, FOREIGN_LETTER, char_scores)), scores)
    kept = np.flatnonzero(known & (worth >= settings.keep_word))
    if not len(kept) or worth[kept].max() < settings.keep_line:
        return EMPTY

    outlines = _sorted_corners(reading.outlines[letters])
    boxes = np.hstack([np.minimum.reduceat(outlines[:, :2], starts), np.maximum.reduceat(outlines[:, 2:], starts)])[
        kept
    ]
    boxes = np.vstack([boxes, [*boxes[:, :2].min(0), *boxes[:, 2:].max(0)]])
    char_points = align.to_image(reading.curves, box_corners(_sorted_corners(reading.boxes[letters])))
    word_points = _outlines(reading.curves, boxes, _points_per_side(reading.curves))
    if stacked:  # The letters stand a quarter turn from the reading direction, so their top left is one corner back.
        char_points, word_points = np.roll(char_points, 1, 1), np.roll(word_points, 1, 1)
    chars = list(map(Char, alphabet.decode(classes), as_polygons(char_points, size), char_scores.round(4).tolist()))
    *polygons, whole = as_polygons(word_points, size)
    ends = [*starts[1:].tolist(), len(chars)]
    words = tuple(
        Word(polygon, round(float(scores[index]), 4), tuple(chars[starts[index] : ends[index]]))
        for polygon, index in zip(polygons, kept.tolist(), strict=True)
    )
    return Line(whole, round(float(scores[kept].prod()), 4), words)
