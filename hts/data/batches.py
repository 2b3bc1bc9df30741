"""What a training step is given. B is the batch, C the recognizer's classes and N the longest label."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from hts.arrays import Array

BACKGROUND, IGNORED = -1, -2  # In place of a line's index.
PADDING = 127  # The grey beyond a whole picture that is fitted to a square.


class TrueLines(NamedTuple):
    """The M lines that show in one picture, in its pixels."""

    curves: Array  # (M, 2, 4, 2), cut at the picture's edge.
    whole: Array  # (M, 2, 4, 2), uncut, because a paragraph shows in where its lines end.
    paragraph: Array  # (M,), negative where unlabelled.
    stacked: Array  # (M,) bool.
    directed: Array  # (M,) bool.
    owner: Array  # (H/4, W/4), the line at each cell, or BACKGROUND or IGNORED.


class SceneBatch(NamedTuple):
    images: Tensor  # (B, H, W, 3) uint8.
    core: Tensor  # (B, H/2, W/2), the share of each cell that is core; negative where ignored.
    fields: Tensor  # (B, 5, H/4, W/4): the three fields, their weight, and the core's, which favours short lines.
    lines: list[TrueLines]  # Of all the pictures or of the first few: those that also train the queries.


class CropBatch(NamedTuple):
    """Crops of one width. Boxes are (x0, y0, x1, y1), divided by the crop's height."""

    crops: Tensor  # (B, 32, W) uint8.
    labels: Tensor  # (B, N) classes, padded with blanks.
    spelling: Tensor  # (B, C): the class that each class counts as; the identity for a careful label.
    credit: Tensor  # (B, C): the share of its probability that counts so.
    chars: Tensor  # (B, N, 4), NaN where unlabelled.
    words: Tensor  # (B, N, 4): each word's outline, in order; NaN where unlabelled.


def to_device(batch: Any, device: torch.device) -> Any:
    """A named tuple with its tensors on the device."""
    return batch._make(x.to(device, non_blocking=True) if isinstance(x, Tensor) else x for x in batch)
