"""The layout head."""

import torch
from torch import Tensor, nn

from hts.modeling.layers import TransformerLayer, mlp
from hts.spotting.layout.paragraphs import PAIR_FEATURES


class LayoutHead(nn.Module):
    """Scores each line against its K nearest, so that the affinity matrix is sparse and any number of lines fit."""

    def __init__(self, query_width: int, width: int, layers: int) -> None:
        super().__init__()
        self.project = nn.Linear(query_width, 16)
        self.pair = mlp(PAIR_FEATURES + 32, 2 * width, width)
        self.share = nn.ModuleList(nn.Linear(width, width) for _ in range(layers))
        self.layers = nn.ModuleList(TransformerLayer(width, 2, 2 * width) for _ in range(layers))
        self.out = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 1))

    def forward(self, embeddings: Tensor, nearest: Tensor, geometry: Tensor) -> Tensor:
        """Logits (N, K) of being in one paragraph, from queries (N, D) and what `pair_geometry` gives."""
        appearance = self.project(embeddings)
        own, other = appearance[:, None], appearance[nearest]
        x = self.pair(torch.cat([geometry, (own - other).abs(), (own + other) / 2], -1))
        for share, layer in zip(self.share, self.layers, strict=True):
            x = layer(x + share(x.mean(1))[nearest])
        return self.out(x).flatten(1).float()
