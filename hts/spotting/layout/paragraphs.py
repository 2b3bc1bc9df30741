"""The geometry of neighbouring lines, for the layout head, and paragraphs from its affinities."""

import numpy as np
import shapely

from hts.arrays import Array
from hts.geometry import bezier

NEIGHBOURS, PAIR_FEATURES = 8, 18
MAX_NEIGHBOUR_DISTANCE, MAX_LINK_DISTANCE = 6.0, 2.6  # In line heights, between centre lines.


def pair_geometry(curves: Array) -> tuple[Array, Array, Array]:
    """Describe each of the lines (N, 2, 4, 2) with its K nearest, in its own frame and in line heights.

    Returns their indices (N, K), filled up with the line's own; features (N, K, PAIR_FEATURES); and
    whether each pair is near enough to be linked (N, K).
    """
    length, height = bezier.size(curves)
    marks = bezier.sample(curves, 3).mean(1) @ [1, 1j]  # The start, middle and end, as complex numbers.
    heading = np.exp(1j * np.angle(marks[:, 2] - marks[:, 0]))
    own = np.arange(len(curves))[:, None]

    def separation(i: Array, j: Array) -> tuple[Array, Array, Array]:
        """The gap along and the offset across from line i to line j, and the unit that they are in."""
        unit = (height[i] + height[j]) / 2
        offset = (marks[j, 1] - marks[i, 1]) / heading[i]
        return (np.abs(offset.real) - (length[i] + length[j]) / 2) / unit, offset.imag / unit, unit

    # Find the pairs whose grown boxes meet, sort each line's by distance, and keep the first K.
    nearest = np.repeat(own, NEIGHBOURS, 1)
    boxes = bezier.boxes(curves) + 0.6 * MAX_NEIGHBOUR_DISTANCE * height[:, None] * [-1, -1, 1, 1]
    i, j = shapely.STRtree(shapes := shapely.box(*boxes.T)).query(shapes)
    gap, across, _ = separation(i, j)
    distance = np.hypot(gap.clip(0), across)
    order = np.lexsort((j, distance, i))
    order = order[(i != j)[order] & (distance[order] < MAX_NEIGHBOUR_DISTANCE)]
    rank = np.arange(len(order)) - np.searchsorted(i[order], i[order])
    nearest[i[order][rank < NEIGHBOURS], rank[rank < NEIGHBOURS]] = j[order][rank < NEIGHBOURS]

    # Describe each pair: where the other line's start, middle and end lie, how it is turned, and both lines' shapes.
    gap, across, unit = separation(own, nearest)
    shifts = (marks[nearest] - marks[own]) / (heading[own] * unit)[..., None]
    turn = heading[nearest] / heading[own]
    bend = ((marks[:, 1] - (marks[:, 0] + marks[:, 2]) / 2) / heading).imag / height
    shape = np.stack([np.log(length / height) / 2, np.arcsinh(bend)], -1)
    scalars = [np.arcsinh(gap), 2 * np.abs(across).clip(max=4) - 3, turn.real, 2 * turn.imag, nearest == own]
    ratio = 3 * np.log(height[nearest] / height[own])
    features = np.concatenate(
        [
            np.arcsinh(shifts.real),
            np.arcsinh(shifts.imag),
            np.stack([*scalars, ratio, np.abs(ratio), np.log(length[nearest] / length[own])], -1),
            shape[nearest],
            np.broadcast_to(shape[own], (*nearest.shape, 2)),
        ],
        -1,
    )
    return nearest, features.astype(np.float32), (nearest != own) & (np.hypot(gap.clip(0), across) < MAX_LINK_DISTANCE)


def linked_groups(nearest: Array, logits: Array, linkable: Array, threshold: float) -> list[list[int]]:
    """Paragraphs, as lists of line indices, by union-find over the sparse affinity matrix `logits` (N, K).

    A pair that was scored from both sides takes the mean.
    """
    rows, columns = np.nonzero(linkable)
    pairs, member = np.unique(np.sort([rows, nearest[rows, columns]], 0), axis=1, return_inverse=True)
    affinity = np.bincount(member.ravel(), logits[rows, columns]) / np.bincount(member.ravel())
    return connected(len(nearest), pairs.T[affinity > np.log(threshold / (1 - threshold))])


def connected(count: int, links: Array) -> list[list[int]]:
    """The groups that pairs (K, 2) join `count` indices into."""
    parent = list(range(count))

    def root(index: int) -> int:
        while parent[index] != index:
            parent[index] = parent[parent[index]]
            index = parent[index]
        return index

    for i, j in links.tolist():
        parent[root(i)] = root(j)
    groups: dict[int, list[int]] = {}
    for index in range(len(parent)):
        groups.setdefault(root(index), []).append(index)
    return list(groups.values())
