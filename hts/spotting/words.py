"""From readings to Lines: words are cut at spaces and outlined along the curves.

All of a page's N lines, W words and K letters are handled in one set of arrays.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hts.alphabet import SPACE, UNKNOWN, Alphabet
from hts.arrays import Array
from hts.geometry import align, bezier
from hts.page import Char, Line, Polygon, Word
from hts.spotting.recognition import Reading
from hts.spotting.scores import evidence, logistic
from hts.spotting.settings import Settings

EMPTY = Line((), 0.0, ())
FOREIGN_LETTER = 0.6  # The chance that an unknown character counts for, in deciding whether to keep its word.


class Words(NamedTuple):
    """Letters are all the characters but spaces. Boxes are as in `Reading`."""

    owners: Array  # (W,): each word's line.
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

    def evidence(self, readings: Sequence[Reading], chances: Array) -> Array:
        """As `scores.evidence`. `chances` (N,) are the detector's beliefs in the lines."""
        return evidence(self.scores, self.starts, self.owners, chances, np.array([r.clarity for r in readings]))


def cut_words(readings: Sequence[Reading]) -> Words:
    """The words of one or more readings."""
    columns = zip(*((r.classes, r.scores, r.boxes, r.outlines) for r in readings), strict=True)
    classes, scores, boxes, outlines = map(np.concatenate, columns)
    counts = np.array([len(reading.classes) for reading in readings])
    letters = np.flatnonzero(classes != SPACE)
    owner = np.repeat(np.arange(len(readings)), counts)[letters]
    starts = np.flatnonzero(np.diff(letters + owner, prepend=-2) > 1)
    places, classes = letters - (counts.cumsum() - counts)[owner], classes[letters]
    scores = scores[letters].astype(float) * (classes != UNKNOWN)
    boxes, outlines = (np.sort(box[letters].reshape(-1, 2, 2), 1).reshape(-1, 4) for box in (boxes, outlines))
    return Words(owner[starts], starts, np.diff(starts, append=len(letters)), places, classes, scores, boxes, outlines)


def as_polygons(points: Array, size: tuple[int, int] | Array) -> list[Polygon]:
    """Points (N, P, 2) as plain tuples, kept within an image of `size`: width and height, or (N, 1, 2) of them."""
    pairs = zip(*np.minimum(points.clip(0), size).round(2).reshape(-1, 2).T.tolist(), strict=True)
    return list(zip(*[pairs] * points.shape[1], strict=True))


def _points_per_side(curves: Array) -> Array:
    """Two for each straight line of (N, 2, 4, 2), and more the further it strays from straight."""
    heading = np.exp(1j * np.angle(bezier.chord(curves) @ [1, 1j]))
    across = (bezier.sample(curves, 5) @ [1, 1j] / heading[:, None, None]).imag
    bow = np.abs(across - np.linspace(across[..., 0], across[..., -1], 5, axis=2)).max((1, 2))
    bow /= np.abs((across[:, 1] - across[:, 0]).mean(1)).clip(1e-3)
    return np.where(bow < 0.1, 2, (3 + 4 * np.sqrt(bow)).clip(max=12).astype(int))


def _polygons(curves: Array, boxes: Array, counts: Array, stacked: Array, sizes: Array) -> list[Polygon]:
    """For boxes (M, 4), each in the frame of its own curves (M, 2, 4, 2), with `counts` (M,) points a side."""
    found: dict[int, Polygon] = {}
    for count in set(counts.tolist()):
        own, t = np.flatnonzero(counts == count), np.arange(count) / (count - 1)
        u = boxes[own, :1] + (boxes[own, 2:3] - boxes[own, :1]) * np.concatenate([t, t[::-1]])
        points = align.to_image(curves[own], np.stack([u, boxes[own, 1::2].repeat(count, 1)], -1))
        # Stacked letters stand a quarter turn from the reading direction, so their top left is one corner back.
        points[stacked[own]] = np.roll(points[stacked[own]], 1, 1)
        found.update(zip(own.tolist(), as_polygons(points, sizes[own, None]), strict=True))
    return [found[index] for index in range(len(boxes))]


def _union(boxes: Array, starts: Array) -> Array:
    return np.hstack([np.minimum.reduceat(boxes[:, :2], starts), np.maximum.reduceat(boxes[:, 2:], starts)])


def _enclosing(words: Words, outlines: Array, curves: Array, margin: float) -> Array:
    """The letters' boxes (K, 4), grown by `margin` as far as their words' `outlines` (W, 4) allow."""
    length, height = bezier.size(curves)
    step = margin * (outlines[:, 3:] - outlines[:, 1:2]) * np.c_[height / length, np.ones(len(curves))][words.owners]
    step, outlines = (x.repeat(words.lengths, 0) for x in (step, outlines))
    low, high = words.boxes[:, :2], words.boxes[:, 2:]
    return np.hstack([low - (low - outlines[:, :2]).clip(0, step), high + (outlines[:, 2:] - high).clip(0, step)])


def _judge(words: Words, readings: Sequence[Reading], chances: Array, settings: Settings) -> tuple[Array, Array]:
    """Each word's score (W,), and the indices of those that are plausible."""

    def calibrated(words: Words) -> Array:
        return logistic(words.evidence(readings, chances)[:, : len(settings.calibration)] @ settings.calibration)

    scores = worth = calibrated(words)
    if (foreign := words.unknown_share()).any():  # A name with one foreign letter scores nothing, yet is worth having.
        lenient = words._replace(scores=np.where(words.classes == UNKNOWN, FOREIGN_LETTER, words.scores))
        worth = np.where(foreign <= 0.25, calibrated(lenient), scores)
    kept = (foreign < 0.5) & (worth >= settings.keep_word)
    vouched = np.bincount(words.owners, kept & (worth >= settings.keep_line)) > 0
    return scores, np.flatnonzero(kept & vouched[words.owners])


def build_lines(
    readings: Sequence[Reading], chances: Array, stacked: Array, sizes: Array, alphabet: Alphabet, settings: Settings
) -> list[Line]:
    """A Line for each reading, less its implausible words, or EMPTY.

    `chances` (N,) are the detector's beliefs in the lines, and `sizes` (N, 2) their images' widths and heights.
    """
    lines = [EMPTY] * len(readings)
    if not readings or not len((words := cut_words(readings)).starts):
        return lines
    scores, kept = _judge(words, readings, chances, settings)
    if not len(kept):
        return lines
    curves, owners, scores = np.stack([reading.curves for reading in readings]), words.owners[kept], scores[kept]
    firsts = np.flatnonzero(np.diff(owners, prepend=-1))
    outlines, bent = _union(words.outlines, words.starts), _points_per_side(curves)
    letters = _enclosing(words, outlines, curves, settings.char_margin)
    boxes = np.vstack([letters, outlines[kept], _union(outlines[kept], firsts)])
    line = np.concatenate([words.owners.repeat(words.lengths), owners, owners[firsts]])
    counts = np.where(np.arange(len(line)) < len(words.boxes), 2, bent[line])
    polygons = iter(_polygons(curves[line], boxes, counts, stacked[line], sizes[line]))

    chars = tuple(map(Char, alphabet.decode(words.classes), polygons, words.scores.round(4).tolist()))
    spans = zip(words.starts[kept].tolist(), words.lengths[kept].tolist(), scores.round(4).tolist(), strict=True)
    built = tuple(Word(next(polygons), score, chars[start : start + length]) for start, length, score in spans)
    products = np.multiply.reduceat(scores, firsts).round(4).tolist()
    for (start, stop), product in zip(itertools.pairwise([*firsts.tolist(), len(kept)]), products, strict=True):
        lines[owners[start]] = Line(next(polygons), product, built[start:stop])
    return lines
