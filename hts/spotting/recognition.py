"""Reading lines: crops in batches of one width, a CTC draft, and one pass of the decoder."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from hts.alphabet import BLANK, SPACE, UNKNOWN
from hts.arrays import Array
from hts.geometry import bezier
from hts.geometry.align import USUAL, Pyramid, View, crop_windows, plainest_grey
from hts.spotting.draft import draft
from hts.spotting.engine import Engine
from hts.spotting.scores import clarity
from hts.spotting.spelling import Speller

WIDEST, WINDOW, SHARED = 2560, 1536, 320  # In columns: wider crops are read in windows, which share this many.
SURE = 0.8  # A line whose average character is less likely than this is also read from its other end.
TURN_HANDICAP = 0.12  # How much better that reading must be, if the detector is sure of the direction.
Decoded = tuple[Array, Array, Array, Array]  # What `decode` gives for one crop.


class Reading(NamedTuple):
    """A line's K characters and spaces. Boxes are (u0, v0, u1, v1) in the frame of `curves`."""

    curves: Array  # (2, 4, 2).
    classes: Array  # (K,).
    scores: Array  # (K,).
    boxes: Array  # (K, 4), tight to the ink.
    outlines: Array  # (K, 4), with a word's margin.
    clarity: float  # From 0 to 1: how nearly its crop is ink of one grey on an even ground.

    def chance(self) -> float:
        """That all its characters are right. Unknown ones count as wrong."""
        return float(np.prod(self.scores * (self.classes != UNKNOWN)))

    def merit(self) -> float:
        """The mean chance of its characters. Unknown ones count as wrong, and short readings for less."""
        letters = self.classes != SPACE
        return float(self.scores @ (letters & (self.classes != UNKNOWN))) / (np.count_nonzero(letters) + 0.3)


class Reader(NamedTuple):
    """A recognizer: a function like `decode`, the height of its crops, and `Engine`'s advice on batches."""

    decode: Callable[[Array], Iterator[Decoded]]
    height: int
    workers: int
    columns: int


def read_lines(reader: Reader, pyramids: Sequence[Pyramid], curves: Array, doubt: Array) -> list[Reading]:
    """Read each of the lines (N, 2, 4, 2) from its grey image, turned by 180 degrees if that reads better.

    `doubt` (N,), from 0 to 0.5, is the chance that a line's direction is wrong.
    """
    readings = read_as_given(reader, pyramids, curves)
    unsure = np.array([r.scores @ (r.classes != UNKNOWN) <= SURE * len(r.scores) for r in readings], bool)
    again = np.flatnonzero(unsure | (doubt > 0.2)).tolist()
    for index, turned in zip(
        again, read_as_given(reader, [pyramids[i] for i in again], bezier.turn(curves[again])), strict=True
    ):
        if turned.merit() > max(readings[index].merit() + TURN_HANDICAP * (1 - 2 * doubt[index]), 0.7 - doubt[index]):
            readings[index] = turned
    return readings


def read_as_given(reader: Reader, pyramids: Sequence[Pyramid], curves: Array, view: View = USUAL) -> list[Reading]:
    if not len(curves):
        return []
    windows, widths = crop_windows(curves, reader.height, view)
    by_width = defaultdict(list)
    for index in np.argsort(-widths, kind="stable").tolist():
        by_width[int(widths[index])].append(index)
    batches = [
        indices[start : start + count]
        for width, indices in by_width.items()
        for count in [max(1, reader.columns // width)]
        for start in range(0, len(indices), count)
    ]

    def read(batch: list[int]) -> tuple[list[Decoded], list[float]]:
        cut = (pyramids[i].align(curves[i], windows[i], widths[i], reader.height) for i in batch)
        crops = np.stack([crop if crop.ndim == 2 else plainest_grey(crop) for crop in cut])
        return _decode_any(reader, crops), list(map(clarity, crops))

    spans = (windows[:, 2:] - windows[:, :2]) * np.c_[reader.height / widths, np.ones(len(widths))]
    factors, shifts, readings = np.tile(spans, 2), np.tile(windows[:, :2], 2), {}
    with ThreadPoolExecutor(reader.workers) as pool:
        done = (pool.map if min(reader.workers, len(batches)) > 1 else map)(read, batches)
        for batch, (rows, clarities) in zip(batches, done, strict=True):
            for index, (classes, scores, *in_crop), clear in zip(batch, rows, clarities, strict=True):
                boxes, outlines = (box * factors[index] + shifts[index] for box in in_crop)
                readings[index] = Reading(curves[index], classes, scores, boxes, outlines, clear)
    return [readings[index] for index in range(len(curves))]


def _decode_any(reader: Reader, crops: Array) -> list[Decoded]:
    """Attention costs the square of a crop's width, so a very wide crop is read in overlapping windows."""
    width = crops.shape[2]
    if width <= WIDEST:
        return list(reader.decode(crops))
    starts = [*range(0, width - WINDOW, WINDOW - SHARED), width - WINDOW]
    windows = [list(reader.decode(np.ascontiguousarray(crops[..., x : x + WINDOW]))) for x in starts]
    return [
        join(pieces, np.divide(starts, reader.height), WINDOW / reader.height) for pieces in zip(*windows, strict=True)
    ]


def join(pieces: Sequence[Decoded], starts: Array, width: float) -> Decoded:
    """One line from the readings of windows that are `width` wide and begin at `starts`, both in crop heights.

    Each seam falls midway between two letters, so that neither window can drop or repeat one.
    """
    kept, low = [], -np.inf
    for (classes, scores, boxes, outlines), start, following in zip(pieces, starts, [*starts[1:], np.inf], strict=True):
        boxes, outlines = (box + start * np.array([1, 0, 1, 0]) for box in (boxes, outlines))
        centres = np.where(classes == SPACE, np.inf, boxes[:, ::2].mean(1))
        centres = np.minimum.accumulate(centres[::-1])[::-1]  # A space goes with the letter after it.
        high = (following + start + width) / 2
        near = centres[np.abs(centres - high) < (start + width - following) / 4] if following < np.inf else centres[:0]
        if len(near) > 1:
            high = near[np.diff(near).argmax() :][:2].mean()
        own = (centres >= low) & (centres < high)
        kept.append((classes[own], scores[own], boxes[own], outlines[own]))
        low = high
    classes, scores, boxes, outlines = map(np.concatenate, zip(*kept, strict=True))
    return classes, scores, boxes, outlines


def decode(engine: Engine, speller: Speller | None, crops: Array) -> Iterator[Decoded]:
    """For each of the uint8 crops (B, 32, W): classes, scores, boxes and outlines, the last two in crop heights."""
    features, log_probs = engine.run("encoder", crops)
    offered, drafted = draft(log_probs)
    counts = offered.sum(1)
    frames = np.argsort(~offered, 1, kind="stable")[:, : max(1, counts.max())].astype(np.int64)
    rows = np.arange(len(crops))[:, None]
    previous = np.full_like(frames, BLANK)
    previous[:, 1:] = drafted[rows, frames[:, :-1]]
    checked, boxes, outlines = engine.run("decoder", features, log_probs[rows, frames], frames, previous)
    classes, scores = checked.argmax(-1), np.exp(checked.max(-1))
    positions = np.arange(frames.shape[1])
    live = positions < counts[:, None]
    if speller:
        speller.revise(checked, live, classes, scores)
    gap = (classes == BLANK) | (classes == SPACE)
    # A deletion that the decoder is unsure of, like a space, casts doubt on the letter before it, or else the first.
    letter = live & ~gap
    nearest = np.maximum(np.maximum.accumulate(positions * letter, 1), letter.argmax(1)[:, None])
    doubts = np.nonzero(live & gap & letter.any(1)[:, None])
    np.multiply.at(scores, (doubts[0], nearest[doubts]), scores[doubts])
    for row, kept in enumerate(live & (classes != BLANK)):
        yield classes[row, kept], scores[row, kept], boxes[row, kept], outlines[row, kept]
