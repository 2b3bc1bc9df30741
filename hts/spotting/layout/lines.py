"""From readings to the public Lines, Words and Chars, outlined along the curves."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hts.alphabet import Alphabet
from hts.arrays import Array
from hts.geometry import align, bezier
from hts.page import Char, Line, Polygon, Word
from hts.spotting.layout.scores import score_words
from hts.spotting.layout.words import Words, cut_words
from hts.spotting.recognition.scripts import Scripts, scripts_of
from hts.spotting.settings import Settings
from hts.structures import TextLines

EMPTY = Line((), 0.0, ())
MAX_STRAIGHT_BOW = 0.1  # In line heights. A line that strays less from its chord is outlined by four points.
MAX_POINTS_PER_SIDE = 12


class Built(NamedTuple):
    lines: list[Line]  # One for each that was given, less the words that are left out, or EMPTY.
    dropped: list[Polygon]  # Of the words that are left out of lines that keep others.


def build_lines(
    lines: TextLines,
    sizes: Sequence[tuple[int, int]],
    alphabet: Alphabet,
    settings: Settings,
    min_score: float | None = None,
) -> Built:
    """`sizes` are the images' widths and heights. `min_score` replaces the settings' choice of words."""
    built, scripts = [EMPTY] * len(lines), scripts_of(alphabet)
    if not len(lines) or not len((words := cut_words(lines.readings, scripts)).starts):
        return Built(built, [])
    scores, is_kept = score_words(words, lines, settings, min_score)
    if not len(kept := np.flatnonzero(is_kept)):
        return Built(built, [])
    owners, scores = words.lines[kept], scores[kept]
    dropped = np.flatnonzero(~is_kept & np.isin(words.lines, owners))
    firsts = np.flatnonzero(np.diff(owners, prepend=-1))  # Of each line's kept words.

    # Outline all the characters, then the kept words, their lines and the dropped words, in one go.
    outlines = _union(words.outlines, words.starts)
    boxes = np.vstack([words.boxes, outlines[kept], _union(outlines[kept], firsts), outlines[dropped]])
    line = np.concatenate([words.lines.repeat(words.lengths), owners, owners[firsts], words.lines[dropped]])
    counts = np.where(np.arange(len(line)) < len(words.boxes), 2, _points_per_side(lines.curves)[line])
    vertical, limits = lines.vertical, np.array(sizes)[lines.image_ids]
    polygons = iter(_polygons(lines.curves[line], boxes, counts, vertical[line], limits[line]))

    chars = tuple(map(Char, _spell(words, lines.image_ids, scripts), polygons, words.scores.round(4).tolist()))
    spans = zip(words.starts[kept].tolist(), words.lengths[kept].tolist(), scores.round(4).tolist(), strict=True)
    all_words = tuple(Word(next(polygons), score, chars[start : start + length]) for start, length, score in spans)
    products = np.multiply.reduceat(scores, firsts).round(4).tolist()
    for (start, stop), product in zip(itertools.pairwise([*firsts.tolist(), len(kept)]), products, strict=True):
        built[owners[start]] = Line(next(polygons), product, all_words[start:stop], bool(vertical[owners[start]]))
    return Built(built, list(polygons))


def line_polygons(lines: TextLines, size: tuple[int, int]) -> list[Polygon]:
    """The detector's own outlines, in an image of `size` (width, height)."""
    whole, sizes = np.tile([0.0, 0, 1, 1], (len(lines), 1)), np.tile(size, (len(lines), 1))
    return _polygons(lines.curves, whole, _points_per_side(lines.curves), lines.vertical, sizes)


def _spell(words: Words, image_ids: Array, scripts: Scripts) -> str:
    """All the letters as text. Each image's scripts are settled apart, so that batch mates make no difference."""
    firsts = np.flatnonzero(np.diff(image_ids[words.lines], prepend=-1)).tolist()
    texts = []
    for first, last in itertools.pairwise([*firsts, len(words.starts)]):
        starts, lines = words.starts[first:last], words.lines[first:last]
        classes = words.classes[starts[0] : starts[-1] + words.lengths[last - 1]]
        texts.append(scripts.spell(classes, starts - starts[0], (lines - lines[0]).tolist()))
    return "".join(texts)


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
    return np.where(bow < MAX_STRAIGHT_BOW, 2, (3 + 4 * np.sqrt(bow)).clip(max=MAX_POINTS_PER_SIDE).astype(int))


def _polygons(curves: Array, boxes: Array, counts: Array, vertical: Array, sizes: Array) -> list[Polygon]:
    """For boxes (M, 4), each in the frame of its own curves (M, 2, 4, 2), with `counts` (M,) points a side."""
    found: dict[int, Polygon] = {}
    for count in set(counts.tolist()):
        own, t = np.flatnonzero(counts == count), np.arange(count) / (count - 1)
        u = boxes[own, :1] + (boxes[own, 2:3] - boxes[own, :1]) * np.concatenate([t, t[::-1]])
        points = align.to_image(curves[own], np.stack([u, boxes[own, 1::2].repeat(count, 1)], -1))
        # Stacked letters stand a quarter turn from the reading direction, so their top left is one corner back.
        points[vertical[own]] = np.roll(points[vertical[own]], 1, 1)
        found.update(zip(own.tolist(), as_polygons(points, sizes[own, None]), strict=True))
    return [found[index] for index in range(len(boxes))]


def _union(boxes: Array, starts: Array) -> Array:
    return np.hstack([np.minimum.reduceat(boxes[:, :2], starts), np.maximum.reduceat(boxes[:, 2:], starts)])
