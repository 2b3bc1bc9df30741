"""Matching a CTC draft with the true text, to give the decoder its anchors and targets."""

import numpy as np

from hts.alphabet import BLANK
from hts.arrays import Array

DELETE, PAD = -1, -2  # In place of an index into the true text.


def force_align(log_probs: Array, labels: Array, lengths: Array) -> Array:
    """The likeliest CTC path, as an index into the label for each frame (B, T), or DELETE at blanks.

    `log_probs` is (B, T, C); `labels` (B, N) holds `lengths` (B,) classes each.
    """
    batch, frames, _ = log_probs.shape
    states = np.full((batch, 2 * labels.shape[1] + 1), BLANK)
    states[:, 1::2] = labels
    emitted = np.take_along_axis(log_probs, states[:, None], 2)
    skip = np.full(states.shape, -np.inf, np.float32)
    skip[:, 3::2][labels[:, 1:] != labels[:, :-1]] = 0
    best = np.full((batch, states.shape[1] + 2), -np.inf, np.float32)
    best[:, 2] = 0
    moves = np.empty((frames, *states.shape), np.int8)
    for frame in range(frames):
        stay, step, leap = best[:, 2:], best[:, 1:-1], best[:, :-2] + skip
        most = np.maximum(np.maximum(stay, step), leap)
        moves[frame] = (most > stay) * (1 + (most > step))
        best[:, 2:] = most + emitted[:, frame]
    rows = np.arange(batch)
    state = 2 * lengths - (best[rows, 2 * lengths + 1] > best[rows, 2 * lengths + 2])
    path = np.empty((batch, frames), int)
    for frame in reversed(range(frames)):
        path[:, frame] = np.where(state % 2, state // 2, DELETE)
        state = state - moves[frame, rows, state]
    return path


def anchor(path: Array, offered: Array) -> tuple[Array, Array]:
    """Give each true character a frame that the draft `offered` (B, T) on or beside its `path` (B, T).

    A character that the draft missed gets its own frame, and offered frames left over are to be deleted.
    Returns the frames (B, L) and, for each, an index into the true text, DELETE or PAD (B, L).
    """
    rows = []
    for truth, offers in zip(path.tolist(), offered, strict=True):
        chosen = dict.fromkeys(np.flatnonzero(offers).tolist(), DELETE)
        placed = {DELETE}
        for shift in (0, -1, 1, None):
            for frame, index in enumerate(truth):
                if index not in placed and (shift is None or chosen.get(frame + shift) == DELETE):
                    chosen[frame + (shift or 0)] = index
                    placed.add(index)
        rows.append(sorted(chosen.items()))
    table = np.tile([0, PAD], (len(rows), max(1, *map(len, rows)), 1))
    for row, pairs in zip(table, rows, strict=True):
        row[: len(pairs)] = np.reshape(pairs, (-1, 2))
    return table[..., 0], table[..., 1]
