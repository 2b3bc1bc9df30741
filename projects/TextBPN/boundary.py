"""The iterative boundary transformer and its losses. Boundaries are (N, POINTS, 2) pixels, as in `priors`."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hts.modeling.layers import TransformerLayer, mlp
from projects.TextBPN.priors import POINTS

MAX_MOVE = 16  # Pixels, in one iteration.


def sample(maps: Tensor, boundaries: Tensor, counts: list[int], stride: int) -> Tensor:
    """Values (N, POINTS, C) of maps (B, C, H, W), where `counts` gives each image's number of boundaries."""
    grids = (2 * boundaries / (stride * boundaries.new_tensor([maps.shape[3], maps.shape[2]])) - 1).split(counts)
    values = (
        F.grid_sample(m.float(), g[None], align_corners=False)[0] for m, g in zip(maps.split(1), grids, strict=True)
    )
    return torch.cat([value.permute(1, 2, 0) for value in values])


class Deformation(nn.Module):
    """One iteration. Each point attends to the others of its own boundary, the more the nearer they are along it."""

    def __init__(self, features: int, width: int, blocks: int, heads: int = 4) -> None:
        super().__init__()
        self.heads = heads
        self.embed, self.skip = (nn.Sequential(nn.Linear(features + 2, width), nn.LayerNorm(width)) for _ in range(2))
        self.blocks = nn.ModuleList(TransformerLayer(width, heads, 2 * width) for _ in range(blocks))
        self.move = mlp(2 * width, width, 2, zero=True)

    def forward(self, values: Tensor, boundaries: Tensor) -> Tensor:
        steps = torch.arange(POINTS, device=values.device)
        apart = (steps[:, None] - steps) % POINTS
        bias = (
            -torch.minimum(apart, POINTS - apart) * 0.5 ** torch.arange(self.heads, device=values.device)[:, None, None]
        )
        tangent = F.normalize(boundaries.roll(-1, 1) - boundaries.roll(1, 1), dim=2)
        x = self.embed(described := torch.cat([values, tangent], 2))
        for block in self.blocks:
            x = block(x, bias)
        move = 4 * self.move(torch.cat([x, self.skip(described)], 2)).float()
        return boundaries + move.clamp(-MAX_MOVE, MAX_MOVE)


class BoundaryTransformer(nn.Module):
    def __init__(self, channels: int, width: int, blocks: int, iterations: int = 3) -> None:
        super().__init__()
        self.steps = nn.ModuleList(Deformation(channels + 4, width, blocks) for _ in range(iterations))

    def forward(self, fine: Tensor, priors: Tensor, boundaries: Tensor, counts: list[int]) -> list[Tensor]:
        """The boundaries after each iteration, from features at stride 4 and priors at stride 2."""
        priors = torch.cat([priors[:, :2].sigmoid(), priors[:, 2:]], 1)
        found = [boundaries]
        for step in self.steps:
            at = found[-1].detach()
            found.append(step(torch.cat([sample(fine, at, counts, 4), sample(priors, at, counts, 2)], 2), found[-1]))
        return found[1:]


def point_loss(boundaries: Tensor, targets: Tensor) -> Tensor:
    """Smooth L1 in pixels, at whichever cyclic shift of each target fits best."""
    shifted = torch.stack([targets.roll(shift, 1) for shift in range(targets.shape[1])], 1)
    errors = F.smooth_l1_loss(boundaries[:, None].expand_as(shifted), shifted, reduction="none").mean((2, 3))
    return errors.amin(1).sum() / max(1, len(targets))


def energy_loss(energies: Tensor) -> Tensor:
    """From each boundary's summed true distance (1 + iterations, N): it should be low, and should never rise."""
    each = energies[1:] * (energies[1:] > 0.01) + energies.diff(dim=0).relu()
    return each.sum() / max(1, each.numel())
