"""RARE's thin-plate-spline rectifier. Points are (x, y) from -1 to 1 across a crop, and K is the control points."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hts.modeling.layers import conv_block, mlp


def _kernel(points: Tensor, anchors: Tensor) -> Tensor:
    """d² ln d² (P, K) between points (P, 2) and anchors (K, 2)."""
    square = ((points[:, None] - anchors) ** 2).sum(-1)
    return square * square.clamp(min=1e-12).log()


def spline_weights(points: Tensor, anchors: Tensor) -> Tensor:
    """Weights (P, K): times where the anchors (K, 2) move to, they give where the points (P, 2) do."""
    points, anchors = points.double(), anchors.double()
    affine = F.pad(anchors, (1, 0), value=1)
    system = torch.cat([torch.cat([_kernel(anchors, anchors), affine], 1), F.pad(affine.T, (0, 3))])
    lifted = torch.cat([_kernel(points, anchors), F.pad(points, (1, 0), value=1)], 1)
    return torch.linalg.solve(system, lifted.T).T[:, : len(anchors)].float()


class Rectifier(nn.Module):
    """Finds `count` points along the text's top and bottom, and warps them onto two straight rows."""

    anchors: Tensor

    def __init__(self, count: int = 20) -> None:
        super().__init__()
        rows, columns = torch.meshgrid(
            torch.tensor([-0.9, 0.9]), torch.linspace(-0.95, 0.95, count // 2), indexing="ij"
        )
        self.register_buffer("anchors", torch.stack([columns, rows], -1).flatten(0, 1), persistent=False)
        blocks = (conv_block(a, b, 3, 2) for a, b in ((1, 16), (16, 32), (32, 64)))
        self.localiser = nn.Sequential(*blocks, nn.Flatten(), mlp(64 * 2 * 8, 128, 2 * count, zero=True))
        self._weights: dict[tuple[int, int], Tensor] = {}

    def control_points(self, x: Tensor) -> Tensor:
        """(B, K, 2) for crops (B, 1, H, W). They start at the anchors, and move a tenth as fast as other weights."""
        shift = self.localiser(F.adaptive_avg_pool2d(x, (16, 64))).float().unflatten(1, (-1, 2))
        return (self.anchors.atanh() + 0.1 * shift).tanh()

    def forward(self, x: Tensor) -> Tensor:
        size = x.shape[2], x.shape[3]
        if size not in self._weights:
            with torch.inference_mode(False):
                y, across = torch.meshgrid(*((torch.arange(n) + 0.5) * (2 / n) - 1 for n in size), indexing="ij")
                self._weights[size] = spline_weights(torch.stack([across, y], -1).flatten(0, 1), self.anchors.cpu())
        points = self.control_points(x)
        with torch.autocast(x.device.type, enabled=False):
            grid = (self._weights[size].to(x.device) @ points).unflatten(1, size)
            return F.grid_sample(x.float(), grid, padding_mode="border", align_corners=False)
