"""The query decoder and its location and shape decoupled module (LSDM).

N is the number of queries, one for each proposal. A query's *frame* has its origin at the proposal's
centre, x along its chord, and the line's height as its unit. Corrections made there are as fine for a
long line as for a short one, at any angle.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hts.geometry import bezier
from hts.modeling.layers import TransformerLayer, mlp
from hts.modeling.transfer import send
from hts.spotting.detection.proposals import FIELD_STRIDE

ROWS = (-0.2, 0.05, 0.3, 0.5, 0.7, 0.95, 1.2)  # Where features are read, from the top (0) to the bottom (1).
END_COLUMNS = (-0.6, -0.25, 0.1, 0.45)  # And near each end, in line heights inwards.
INNER_COLUMNS = 6
COLUMNS = INNER_COLUMNS + 2 * len(END_COLUMNS)
_BASIS = bezier.even_basis(INNER_COLUMNS + 2).tolist()


def sides_of(curves: Tensor) -> Tensor:
    """Points (N, 2, INNER_COLUMNS + 2, 2) along curves (N, 2, 4, 2)."""
    return (send(_BASIS, curves, curves.dtype)[..., None] * curves[:, :, None]).sum(3)


def _unit(vectors: Tensor) -> Tensor:
    return vectors * torch.rsqrt((vectors * vectors).sum(-1, keepdim=True) + 1e-6)


def _rotate(points: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    x, y = points[..., :1], points[..., 1:]
    return torch.cat([x * cos - y * sin, x * sin + y * cos], -1)


class Frame:
    """The frames of proposals (N, 2, 4, 2). Points are (N, 2, K, 2)."""

    def __init__(self, proposals: Tensor) -> None:
        self.sides = sides_of(proposals)
        self.origin = self.sides.mean((1, 2), keepdim=True)
        across = self.sides[:, 1:] - self.sides[:, :1]
        self.height = (across * across).sum(-1, keepdim=True).sqrt().mean(2, keepdim=True) + 1e-3
        self.heading = _unit((self.sides[:, :, -1:] - self.sides[:, :, :1]).mean(1, keepdim=True))

    def from_image(self, points: Tensor) -> Tensor:
        return _rotate((points - self.origin) / self.height, self.heading[..., :1], -self.heading[..., 1:])

    def to_image(self, points: Tensor) -> Tensor:
        return _rotate(points, self.heading[..., :1], self.heading[..., 1:]) * self.height + self.origin

    def grid(self) -> Tensor:
        """Where features are read (N, COLUMNS, len(ROWS), 2), in pixels."""
        sides, steps = self.sides, send(END_COLUMNS, self.sides)[:, None] * self.height
        first, last = (
            sides[:, :, end, None] + steps * _unit((sides[:, :, inner] - sides[:, :, end]).mean(1))[:, None, None]
            for end, inner in ((0, 1), (INNER_COLUMNS + 1, INNER_COLUMNS))
        )
        columns = torch.cat([first, sides[:, :, 1:-1], last], 2)[:, :, :, None]
        return columns[:, 0] + send(ROWS, sides)[:, None] * (columns[:, 1] - columns[:, 0])


def decouple(curves: Tensor) -> tuple[Tensor, Tensor]:
    """Split curves (N, 2, 4, 2) into their box (N, 4) as (x0, y0, x1, y1), and control points within that box."""
    sides = sides_of(curves)
    box = torch.cat([sides.amin((1, 2)), sides.amax((1, 2))], -1)
    centre, size = centre_and_size(box)
    return box, (curves - centre) / size


def centre_and_size(box: Tensor, least: float = 0.1) -> tuple[Tensor, Tensor]:
    """Of boxes (N, 4), each (N, 1, 1, 2)."""
    low, high = box[:, None, None, :2], box[:, None, None, 2:]
    return (low + high) / 2, (high - low).clamp(min=least)


class Queries(NamedTuple):
    curves: Tensor  # (N, 2, 4, 2), in pixels.
    logits: Tensor  # (N, 3): is a line; reads from the other end; has stacked letters.
    embeddings: Tensor  # (N, D), for the layout head.
    box: Tensor  # (N, 4), in the query's frame.
    shape: Tensor  # (N, 2, 4, 2), in the box's frame.


class QueryDecoder(nn.Module):
    def __init__(self, fine: int, coarse: int, width: int, layers: int) -> None:
        super().__init__()
        token = width // 2
        self.read = nn.Sequential(nn.Linear(fine * len(ROWS) + coarse, token), nn.LayerNorm(token))
        self.column_embedding = nn.Parameter(0.3 * torch.randn(COLUMNS, token))
        self.layers = nn.Sequential(*(TransformerLayer(token, 2, width) for _ in range(layers)))
        self.describe = nn.Linear(20, token)
        self.pool = nn.Sequential(nn.Linear(COLUMNS * token, width), nn.LayerNorm(width))
        self.location_head, self.shape_head = mlp(width, width, 4, zero=True), mlp(width, width, 16, zero=True)
        self.classify = mlp(width, width, 3)

    @staticmethod
    def sample(fine: Tensor, coarse: Tensor, proposals: Tensor) -> Tensor:
        """Features (N, COLUMNS, F) along proposals (N, 2, 4, 2), from one image's maps (1, C, H, W)."""
        points = Frame(proposals).grid()[None]
        grid = (
            torch.stack([points[..., 0] / fine.shape[3], points[..., 1] / fine.shape[2]], -1) * (2 / FIELD_STRIDE) - 1
        )
        rows = F.grid_sample(fine.float(), grid.flatten(2, 3), align_corners=False)[0].permute(1, 2, 0)
        middle = F.grid_sample(coarse.float(), grid[:, :, :, len(ROWS) // 2], align_corners=False)[0].permute(1, 2, 0)
        return torch.cat([rows.reshape(proposals.shape[0], COLUMNS, len(ROWS) * fine.shape[1]), middle], -1)

    def forward(self, sampled: Tensor, proposals: Tensor) -> Queries:
        frame = Frame(proposals)
        box, shape = decouple(frame.from_image(proposals))
        size = centre_and_size(box)[1]
        prior = [shape.flatten(1), frame.heading.flatten(1), size[:, 0, 0, :1].log(), frame.height.flatten(1).log() - 3]
        x = self.read(sampled) + self.column_embedding + self.describe(torch.cat(prior, 1))[:, None]
        x = self.pool(self.layers(x).flatten(1))
        box = box + 0.25 * self.location_head(x).float()
        shape = shape + 0.25 * self.shape_head(x).float().reshape(-1, 2, 4, 2) / size
        centre, size = centre_and_size(box)
        return Queries(frame.to_image(shape * size + centre), self.classify(x).float(), x, box, shape)


class RefinedLines(nn.Module):
    """The curves, logits and embeddings of `Queries`, for one image."""

    def __init__(self, queries: QueryDecoder) -> None:
        super().__init__()
        self.queries = queries

    def forward(self, fine: Tensor, coarse: Tensor, proposals: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.queries(self.queries.sample(fine, coarse, proposals), proposals)[:3])
