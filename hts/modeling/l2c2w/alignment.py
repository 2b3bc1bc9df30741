"""Matching a CTC draft with the true text, to give the decoder its anchors and targets."""

import numpy as np

from hts.alphabet import BLANK
from hts.arrays import Array

DELETE, PAD = -1, -2  # In place of an index into the true text.


def force_align(emitted: Array, labels: Array) -> Array:
    """The likeliest CTC path, as an index into the label for each frame (B, T), or DELETE at blanks.

    `labels` (B, N) are padded with blanks. `emitted` (B, T, 1 + N) has the log-probabilities of blank, then of each.
    """
    # Viterbi over two rows of states: blank n comes before character n. The batch is the last, contiguous axis.
    scores, lengths = np.ascontiguousarray(emitted.transpose(1, 2, 0), np.float32), (labels != BLANK).sum(1)
    frames, count, batch = scores.shape
    blanks, chars = np.full((2, frames + 1, count, batch), -np.inf, np.float32)  # `chars` begins with a dummy.
    blanks[0, 0] = 0
    skip = np.where(np.diff(labels, prepend=BLANK).T == 0, -np.inf, 0).astype(np.float32)
    for frame, own in enumerate(scores):
        blank, char = blanks[frame], chars[frame]
        np.add(np.maximum(blank, char), own[0], out=blanks[frame + 1])
        np.add(np.maximum(np.maximum(char[1:], blank[:-1]), char[:-1] + skip), own[1:], out=chars[frame + 1, 1:])

    # Walk back from the better of the last two states. `at` counts the characters that have begun.
    rows, at, path = np.arange(batch), lengths, np.empty((frames, batch), int)
    on_char = chars[-1, at, rows] > blanks[-1, at, rows]
    for frame in reversed(range(frames)):
        path[frame] = np.where(on_char, at - 1, DELETE)
        before = at - on_char
        stay, blank = chars[frame, at, rows], blanks[frame, before, rows]
        leap = np.where(on_char, chars[frame, before, rows] + skip[at - 1, rows], -np.inf)
        other = np.maximum(blank, leap)
        stays = np.where(on_char, stay >= other, stay > other) & (at > 0)
        at, on_char = np.where(stays, at, before), stays | (leap > blank)
    return path.T


def anchor(path: Array, offered: Array) -> tuple[Array, Array]:
    """Give each true character a frame that the draft `offered` (B, T) on or beside its `path` (B, T).

    A character that the draft missed gets its own frame, and offered frames left over are to be deleted.
    Returns the frames (B, L) and, for each, an index into the true text, DELETE or PAD (B, L).
    """
    chosen = np.pad(np.where(offered, DELETE, PAD), ((0, 0), (1, 1)), constant_values=PAD)
    rows, frames = np.nonzero(path >= 0)
    index = path[rows, frames]
    chars = rows * path.shape[1] + index  # Tells the characters of the whole batch apart.
    for shift in (0, -1, 1, None):
        # Each character still without a frame takes the first of its own that is free at this shift.
        places = frames + 1 + (shift or 0)
        free = np.flatnonzero((chosen[rows, places] == DELETE) | (shift is None))
        first = free[np.diff(chars[free], prepend=-1) > 0]
        chosen[rows[first], places[first]] = index[first]
        left = ~np.isin(chars, chars[first])
        rows, frames, index, chars = rows[left], frames[left], index[left], chars[left]

    # Pack each row's chosen frames to its front.
    chosen = chosen[:, 1:-1]
    order = np.argsort(chosen == PAD, 1, kind="stable")[:, : max(1, (chosen != PAD).sum(1).max())]
    packed = np.take_along_axis(chosen, order, 1)
    return order * (packed != PAD), packed
