"""Using each rendered batch several times, under fresh augmentation on the device.

A GPU takes samples faster than the host's cores can render them.
"""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from hts.data.batches import CropBatch, SceneBatch, to_device

POOL_STEPS = 24  # Steps that are held, so that the uses of one lie apart.
MAX_ZOOM, MAX_DROP, MAX_SHIFT, MAX_SLANT = 0.05, 1.0, 2.0, 0.12  # The middle two are in pixels.
MAX_LOG_GAMMA, MAX_NOISE, MAX_TINT = 0.35, 0.12, 0.08  # Noise is a share of the picture's own spread.


def reused(steps: Iterable[list[Any]], uses: int, device: torch.device) -> Iterator[list[Any]]:
    """Each of the endless `steps` `uses` times: first as it came, and then augmented."""
    pool: list[list[Any]] = []  # With an entry for each use that is left.
    for step in steps:
        step = [to_device(batch, device) for batch in step]
        yield step
        pool += [step] * (uses - 1)
        while len(pool) > POOL_STEPS * (uses - 1):
            again = pool.pop(int(torch.randint(len(pool), ())))
            yield [vary_crops(batch) if isinstance(batch, CropBatch) else vary_scenes(batch) for batch in again]


def _draws(like: Tensor, limit: float) -> Tensor:
    """One for each picture of (B, ...), to broadcast over it, between -limit and limit. Half are 0."""
    size, chosen = torch.rand(2, len(like), *[1] * (like.ndim - 1), device=like.device)
    return limit * (2 * size - 1) * (chosen < 0.5)


def _relit(images: Tensor) -> Tensor:
    """Pictures (B, ...) from 0 to 255 as uint8, with other tones and some noise."""
    spread = images.std(list(range(1, images.ndim)), keepdim=True)
    noisy = images + spread * _draws(images, MAX_NOISE) * torch.randn_like(images)
    return (255 * (noisy / 255).clamp(0, 1) ** (math.e ** _draws(images, MAX_LOG_GAMMA))).round().byte()


def vary_scenes(batch: SceneBatch) -> SceneBatch:
    """In colour only, so that the targets hold."""
    images = batch.images.float()
    tint = 1 + _draws(images, MAX_TINT) * torch.randn_like(images[:, :1, :1])
    return batch._replace(images=_relit(images * tint))


def vary_crops(batch: CropBatch) -> CropBatch:
    """Shifted, zoomed about the middle row and slanted, with their boxes."""
    crops = batch.crops.float()
    height, width = crops.shape[1:]
    zoom, drop, shift = 1 + _draws(crops, MAX_ZOOM), _draws(crops, MAX_DROP), _draws(crops, MAX_SHIFT)

    # For each pixel, where it comes from, in grid_sample's units.
    rows = (torch.arange(height, device=crops.device) + 0.5 - height / 2)[:, None]
    x = torch.arange(width, device=crops.device) + 0.5 - shift + _draws(crops, MAX_SLANT) * rows
    grid = torch.stack([2 * x / width - 1, (2 * (rows - drop) / zoom / height).expand_as(x)], -1)
    crops = F.grid_sample(crops[:, None], grid, "bicubic", "border", align_corners=False)[:, 0]

    scale = torch.cat([torch.ones_like(zoom), zoom] * 2, -1)
    offset = torch.cat([shift / height, drop / height + (1 - zoom) / 2] * 2, -1)
    return batch._replace(crops=_relit(crops), chars=batch.chars * scale + offset, words=batch.words * scale + offset)
