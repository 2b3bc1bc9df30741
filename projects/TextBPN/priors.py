"""TextBPN++'s priors, their labels and losses, and the boundary proposals that they give.

Priors are (B, 4, H/2, W/2): the logit of being text; that of the distance to the line's edge, as a share of the
greatest within that line; and the direction to that edge. A *boundary* is (POINTS, 2) pixels, clockwise.
"""

from typing import NamedTuple

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from scipy.ndimage import distance_transform_edt, find_objects
from torch import Tensor, nn

from hts.arrays import Array
from hts.data.batches import IGNORED, TrueLines
from hts.geometry import bezier, polygons

STRIDE, POINTS = 2, 20
MIN_DISTANCE, MIN_SCORE, MIN_AREA = 0.3, 0.8, 50  # Of a proposal: from the edge, its mean score, and in pixels.


def prior_head(channels: int) -> nn.Sequential:
    """From features at stride 4. It gives stride 2, because small print is only three cells high at stride 4."""
    first, second = nn.Conv2d(channels, 16, 3, padding=2, dilation=2), nn.Conv2d(16, 16, 3, padding=4, dilation=4)
    return nn.Sequential(first, nn.PReLU(), second, nn.PReLU(), nn.Conv2d(16, 16, 1), nn.PixelShuffle(2))


def even_boundary(polygon: Array) -> Array:
    """A boundary with equal steps round a polygon (P, 2), from its first vertex."""
    closed = np.vstack([polygon := polygons.clockwise(polygon), polygon[:1]])
    distance = polygons.arc_lengths(closed)
    return np.stack([np.interp(np.arange(POINTS) * (distance[-1] / POINTS), distance, axis) for axis in closed.T], -1)


def _outer_boundary(mask: Array, corner: Array) -> Array:
    """The boundary of a piece of a map, whose first cell is at `corner` (x, y)."""
    contour = max(cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=len)
    simple = cv2.approxPolyDP(contour, 0.004 * cv2.arcLength(contour, True), True)
    return even_boundary((simple[:, 0] + corner + 0.5) * STRIDE)


class PriorLabels(NamedTuple):
    maps: Array  # (5, H/2, W/2): text (-1 where ignored), distance, direction's x and y, and the direction's weight.
    lines: list[int]  # The K lines that cover a cell.
    inner: Array  # (K, POINTS, 2): the boundary of each one's inner part, which stands in for its proposal.


def prior_labels(true: TrueLines) -> PriorLabels:
    ignored = (true.owner == IGNORED).repeat(2, 0).repeat(2, 1)
    owner = np.zeros(ignored.shape, np.int32)
    for index, outline in enumerate(bezier.outline(bezier.sample(true.curves, 9))):
        cv2.fillPoly(owner, [((outline / STRIDE - 0.5) * 16).round().astype(np.int32)], index + 1, shift=4)
    maps, lines, inner = np.zeros((5, *owner.shape), np.float32), [], []
    maps[0] = np.where(owner > 0, 1, -ignored.astype(int))
    for index, box in enumerate(find_objects(owner)):
        if box is None:
            continue
        mask = np.pad(owner[box] == index + 1, 1)
        distance, nearest = distance_transform_edt(mask, return_indices=True)
        direction = (nearest - np.indices(mask.shape))[::-1] / np.maximum(distance, 1)
        values = np.stack([distance / distance.max(), *direction, mask / np.sqrt(mask.sum())])
        maps[1:, *box] += values[:, 1:-1, 1:-1]
        lines.append(index)
        inner.append(_outer_boundary(values[0] >= 0.35, np.array([box[1].start, box[0].start]) - 1))
    return PriorLabels(maps, lines, np.reshape(inner, (-1, POINTS, 2)))


def prior_losses(priors: Tensor, labels: Tensor) -> dict[str, Tensor]:
    """`labels` are `PriorLabels.maps` (B, 5, H/2, W/2)."""
    known, text = labels[:, 0] >= 0, labels[:, 0] > 0

    def mean(values: Tensor) -> Tensor:
        return values.sum() / max(1, values.numel())

    error, outside = (priors[:, 1].sigmoid() - labels[:, 1]) ** 2, known & ~text
    hardest = error[outside].topk(min(int(outside.sum()), max(100, 3 * int(text.sum())))).values
    norm = (((priors[:, 2:] - labels[:, 2:4]) ** 2).sum(1) * labels[:, 4]).sum() / labels[:, 4].sum().clamp(min=1e-6)
    angle = 1 - F.cosine_similarity(priors[:, 2:], labels[:, 2:4], eps=1e-3)[text]
    return {
        "loss_text": mean(F.binary_cross_entropy_with_logits(priors[:, 0], text.float(), reduction="none")[known]),
        "loss_distance": 3 * (mean(error[text]) + mean(hardest)),
        "loss_edge_direction": 0.5 * (norm + mean(angle)),
    }


def propose_boundaries(priors: Tensor) -> Array:
    """Boundaries (N, POINTS, 2) round the pieces of one image's priors (4, H/2, W/2) that lie well inside text."""
    score, distance = torch.sigmoid(priors[:2]).cpu().numpy()
    pieces = cv2.connectedComponents((distance > MIN_DISTANCE).astype(np.uint8), connectivity=4)[1]
    found = []
    for number, box in enumerate(find_objects(pieces), 1):
        mask = pieces[box] == number
        if mask.sum() * STRIDE**2 >= MIN_AREA and score[box][mask].mean() >= MIN_SCORE:
            found.append(_outer_boundary(mask, np.array([box[1].start, box[0].start])))
    return np.reshape(found, (-1, POINTS, 2))
