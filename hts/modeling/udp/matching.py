"""The queries that the decoder trains on: the dense head's own proposals, and jittered true lines."""

from typing import NamedTuple

import numpy as np

from hts.arrays import Array
from hts.data.batches import BACKGROUND
from hts.geometry import align, bezier, polygons
from hts.spotting.detection.proposals import FIELD_STRIDE, propose, rightwards

MAX_PROPOSALS = 60  # An untrained head proposes hundreds of specks.


class Matches(NamedTuple):
    """One image's queries. The jittered true lines come first, in order."""

    proposals: Array  # (N, 2, 4, 2).
    line: Array  # (N,), the true line under each, or BACKGROUND or IGNORED.
    targets: Array  # (N, 2, 4, 2), that line running the same way.
    turned: Array  # (N,) bool, whether it had to be turned for that.
    overlap: Array  # (N,), the IoU of their boxes in the line's frame.


def jitter(curves: Array, rng: np.random.Generator) -> Array:
    """Lines (N, 2, 4, 2) with errors like a proposal's: in their ends, height, tilt and bend."""
    length, height = bezier.size(curves)
    error = rng.standard_normal((6, len(curves), 1)) * rng.uniform(0.3, 1.3, (len(curves), 1))
    t = np.linspace(0, 1, 8)
    u = t + 0.2 * np.minimum(height / length, 1)[:, None] * (error[0] * (1 - t) + error[1] * t)
    middle = 0.5 + 0.06 * (error[2] + error[3] * (2 * t - 1) + error[4] * ((2 * t - 1) ** 2 - 0.4))
    half = 0.5 * np.exp(0.12 * error[5])
    return bezier.fit(np.stack([align.to_image(curves, np.stack([u, middle + s * half], -1)) for s in (-1, 1)], 1))


def match(core: Array, fields: Array, truth: Array, owner: Array, rng: np.random.Generator) -> Matches:
    """`core` and `fields` are as `propose` takes them; `owner` (H/4, W/4) indexes the true lines (M, 2, 4, 2)."""
    found, scores = propose(core, fields, rng.uniform(0.3, 0.5))
    found = found[np.argsort(-scores)[:MAX_PROPOSALS]]
    cells = (bezier.sample(found, 9).mean(1)[:, 1:-1] // FIELD_STRIDE).astype(int)
    under = owner[cells[..., 1].clip(0, owner.shape[0] - 1), cells[..., 0].clip(0, owner.shape[1] - 1)]
    votes = (under[:, :, None] == under[:, None]).sum(2) * np.where(under == BACKGROUND, 0.3, 1)
    line = np.concatenate([np.arange(len(truth)), under[np.arange(len(under)), votes.argmax(1)]])
    proposals = np.concatenate([rightwards(jitter(truth, rng)), found])

    targets = proposals.copy()
    targets[line >= 0] = truth[line[line >= 0]]
    turned = (bezier.chord(targets) * bezier.chord(proposals)).sum(1) < 0
    targets[turned] = bezier.turn(targets[turned])
    heading = np.exp(-1j * np.angle(bezier.chord(targets) @ [1, 1j]))[:, None]
    a, b = (
        polygons.bounds(np.stack([z.real, z.imag], -1))
        for z in (bezier.outline(bezier.sample(c, 7)) @ [1, 1j] * heading for c in (proposals, targets))
    )
    return Matches(proposals, line, targets, turned, np.where(line >= 0, polygons.box_iou(a, b), 0))
