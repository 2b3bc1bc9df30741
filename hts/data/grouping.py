"""The one definition of a line, for sets that label only words.

Neighbours less than one text height apart are joined and those more than two apart are not.
A gap in between is left undecided, and gives no loss.
"""

import numpy as np

from hts.arrays import Array

MAX_JOINED_GAP, MIN_SPLIT_GAP = 1.0, 2.0  # In text heights.


def group_words(words: list[Array]) -> tuple[list[list[int]], list[Array]]:
    """Group words, given as sides (2, K, 2), into lines.

    Returns each line's word indices in reading order, and the undecided gaps as polygons (4, 2).
    """
    if not words:
        return [], []
    sides = np.stack(words)
    start, end = sides[:, :, 0].mean(1), sides[:, :, -1].mean(1)
    direction = (end - start) / np.maximum(np.linalg.norm(end - start, axis=1, keepdims=True), 1e-6)
    height = np.maximum(np.linalg.norm(sides[:, 1] - sides[:, 0], axis=-1).mean(1), 1e-6)
    taller = np.maximum(height[:, None], height)
    jump = (start - end[:, None]) / taller[..., None]  # [i, j]: from the end of i to the start of j.
    gap = (jump * direction[:, None]).sum(-1)
    aside = np.abs(jump[..., 0] * direction[:, None, 1] - jump[..., 1] * direction[:, None, 0])
    follows = (gap > -0.5) & (gap < MIN_SPLIT_GAP) & (aside < 0.35) & (direction @ direction.T > 0.9)
    follows &= np.minimum(height[:, None], height) > 0.55 * taller
    follows &= (((start + end) - (start + end)[:, None]) * direction[:, None]).sum(-1) > 0

    following: dict[int, int] = {}
    ended, started, gaps = set(), set(), []
    for i, j in sorted(np.argwhere(follows).tolist(), key=lambda pair: gap[pair[0], pair[1]]):
        last = j
        while last in following:
            last = following[last]
        if i in ended or j in started or last == i:
            continue
        ended.add(i)
        started.add(j)
        if gap[i, j] < MAX_JOINED_GAP:
            following[i] = j
        else:
            gaps.append(np.stack([sides[i, 0, -1], sides[j, 0, 0], sides[j, 1, 0], sides[i, 1, -1]]))
    lines = [[first] for first in sorted(set(range(len(words))) - set(following.values()))]
    for line in lines:
        while line[-1] in following:
            line.append(following[line[-1]])
    return lines, gaps
