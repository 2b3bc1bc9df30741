"""Small building blocks shared by the networks."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def conv_block(
    inputs: int, outputs: int, kernel: int = 3, stride: int | tuple[int, int] = 1, groups: int = 1
) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, groups=groups, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def mlp(inputs: int, hidden: int, outputs: int, zero: bool = False) -> nn.Sequential:
    """Two layers. With `zero` the output starts at nothing, as a correction should."""
    last = nn.Linear(hidden, outputs)
    if zero:
        nn.init.zeros_(last.weight)
        nn.init.zeros_(last.bias)
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), last)


def feature_pyramid(
    levels: list[Tensor], smooth: Sequence[nn.Module], narrow: Sequence[nn.Module] = ()
) -> list[Tensor]:
    """The top-down path over maps (B, C, H, W), the finest first. The coarsest stays as it is.

    Each of the others has the level above added to it, through its module in `narrow` if there are any, and then
    passes through its module in `smooth`.
    """
    levels = list(levels)
    for index in reversed(range(len(levels) - 1)):
        above = narrow[index](levels[index + 1]) if narrow else levels[index + 1]
        levels[index] = smooth[index](levels[index] + F.interpolate(above, scale_factor=2.0))
    return levels


def sinusoids(positions: Tensor, width: int, longest: float = 10_000) -> Tensor:
    """Codes (P, width) for positions (P,), from waves that turn a radian in between 1 and `longest` of them."""
    angles = positions[:, None] * longest ** -torch.linspace(0, 1, width // 2, device=positions.device)
    return torch.cat([angles.sin(), angles.cos()], 1)


class Attention(nn.Module):
    """Multi-head attention with an additive bias."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.size = heads, width // heads
        self.query, self.key, self.value, self.out = (nn.Linear(width, width) for _ in range(4))

    def forward(self, x: Tensor, context: Tensor, bias: Tensor | None = None) -> Tensor:
        """Let `x` (B, L, D) attend to `context` (B, S, D). `bias` broadcasts to (B, heads, L, S)."""
        query, key, value = (
            y.reshape(y.shape[0], y.shape[1], self.heads, self.size).transpose(1, 2)
            for y in (self.query(x), self.key(context), self.value(context))
        )
        scores = query * self.size**-0.5 @ key.transpose(2, 3)
        weights = torch.softmax(scores if bias is None else scores + bias, -1)
        return self.out((weights @ value).transpose(1, 2).flatten(2))


class TransformerLayer(nn.Module):
    """Pre-norm self-attention and feed-forward layer."""

    def __init__(self, width: int, heads: int, hidden: int) -> None:
        super().__init__()
        self.attention, self.feed = Attention(width, heads), mlp(width, hidden, width)
        self.attention_norm, self.feed_norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, x: Tensor, bias: Tensor | None = None) -> Tensor:
        normed = self.attention_norm(x)
        x = x + self.attention(normed, normed, bias)
        return x + self.feed(self.feed_norm(x))


class DecoderLayer(nn.Module):
    """Attention to `features` (B, S, D), then a transformer layer among the positions `x` (B, L, D)."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.norm, self.cross_attention = nn.LayerNorm(width), Attention(width, heads)
        self.layer = TransformerLayer(width, heads, 2 * width)

    def forward(
        self, x: Tensor, features: Tensor, feature_bias: Tensor | None = None, own_bias: Tensor | None = None
    ) -> Tensor:
        return self.layer(x + self.cross_attention(self.norm(x), features, feature_bias), own_bias)
