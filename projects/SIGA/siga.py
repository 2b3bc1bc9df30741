"""Self-supervised implicit glyph attention, on L2C2W.

Dimensions are as in `hts.modeling.l2c2w.recognizer`. Glyph maps are at stride 2: ROWS by X = 2T cells, with P features.
"""

from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from hts.geometry.align import CROP_HEIGHT
from hts.modeling.l2c2w.recognizer import Decoder, Encoder, Recognizer, standardise
from hts.modeling.layers import conv_block

ROWS, PIXEL_WIDTH = CROP_HEIGHT // 2, 16


class SigaEncoder(nn.Module):
    """L2C2W's encoder, with a top-down pyramid over its stem. Each frame's features end with those of its cells."""

    def __init__(self, encoder: Encoder, channels: list[int]) -> None:
        super().__init__()
        self.base = encoder
        self.lateral = nn.ModuleList(nn.Conv2d(width, PIXEL_WIDTH, 1) for width in channels)
        self.smooth = conv_block(PIXEL_WIDTH, PIXEL_WIDTH)

    def forward(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        stem = self.base.stem
        first = stem[0](standardise(crops))
        third = stem[4:](second := stem[1:4](first))
        cells = self.lateral[2](third)
        for lateral, maps in ((self.lateral[1], second), (self.lateral[0], first)):
            cells = lateral(maps) + F.interpolate(cells, maps.shape[2:])
        features, log_probs = self.base.from_maps(third)
        return torch.cat(
            [features, self.smooth(cells).permute(0, 3, 2, 1).reshape(*features.shape[:2], -1)], 2
        ), log_probs


class Glyphs(NamedTuple):
    valid: Tensor  # (B, L) bool: the positions that are not padding.
    text: Tensor  # (B, X, ROWS), the logit of being ink.
    attention: Tensor  # (B, L, X): each position's attention, interpolated from the frames.
    maps: Tensor  # (B, 1 + L, X, ROWS) logits: the background, then each position's glyph.
    fused: Tensor  # (B, L, D).


def gate(z: Tensor, glimpse: Tensor, glyph: Tensor) -> Tensor:
    return z.sigmoid() * glimpse.tanh() + (1 - z.sigmoid()) * glyph.tanh()


class GlyphAttention(nn.Module):
    """The paper has a channel for each of 26 places. A line has no such limit, so each position makes its own."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.key = nn.Linear(width, 64), nn.Linear(width, 64)
        self.text_head, self.background = nn.Linear(PIXEL_WIDTH, 1), nn.Linear(PIXEL_WIDTH, 1)
        self.kernel = nn.Linear(width, PIXEL_WIDTH + 2)
        self.recurrent = nn.LSTM(PIXEL_WIDTH, width // 2, batch_first=True, bidirectional=True)
        self.gate = nn.Linear(2 * width, width)

    def forward(self, states: Tensor, features: Tensor, cells: Tensor, frames: Tensor) -> Glyphs:
        """From the decoder's states (B, L, D), features (B, T, D), and cells (B, X, ROWS, P)."""
        valid = F.pad(frames.diff() > 0, (1, 0), value=True).cumprod(1).bool()  # Padding starts again from frame 0.
        away = torch.arange(features.shape[1], device=frames.device) - frames[..., None]
        attention = (self.query(states) @ self.key(features).transpose(1, 2) / 8 - 0.5 * away.abs()).softmax(2)
        glimpse = attention @ features

        kernel, place = self.kernel(states).float().split([PIXEL_WIDTH, 2], -1)
        across = (torch.arange(cells.shape[1], device=frames.device) + 0.5) / 2 - (
            frames[..., None] + 0.5 + place[..., :1]
        )
        nearness = -across.abs() * F.softplus(1 + place[..., 1:]) - 1e4 * ~valid[..., None]
        glyphs = torch.einsum("blp,bxyp->blxy", kernel / 4, cells.float()) + nearness[..., None]
        maps = torch.cat([self.background(cells).float().permute(0, 3, 1, 2), glyphs], 1)

        pooled = maps.log_softmax(1)[:, 1:].flatten(2).softmax(2) @ cells.flatten(1, 2).float()
        packed = pack_padded_sequence(pooled, valid.sum(1).cpu(), batch_first=True, enforce_sorted=False)
        glyph = pad_packed_sequence(self.recurrent(packed)[0], batch_first=True, total_length=frames.shape[1])[0]
        fused = gate(self.gate(torch.cat([glimpse, glyph], 2)), glimpse, glyph)
        widened = F.interpolate(attention.float(), scale_factor=2.0, mode="linear")
        return Glyphs(valid, self.text_head(cells)[..., 0].float(), widened, maps, fused)


def glyph_boxes(maps: Tensor) -> Tensor:
    """Boxes (B, L, 4), in crop heights, round the cells where each glyph of `Glyphs.maps` is the likeliest."""
    probs = maps.softmax(1)[:, 1:]
    owned = probs >= probs.amax((2, 3), keepdim=True).clamp(max=0.8) / 2
    edges = []
    for profile in (owned.any(3).float(), owned.any(2).float()):
        edges.append(torch.stack([profile.argmax(2), profile.shape[2] - profile.flip(2).argmax(2)], -1))
    return torch.stack(edges, -1).flatten(2) / ROWS


class SigaDecoder(nn.Module):
    def __init__(self, decoder: Decoder, width: int, glyph_boxes: bool) -> None:
        super().__init__()
        self.base, self.glyphs, self.width, self.glyph_boxes = decoder, GlyphAttention(width), width, glyph_boxes

    def forward(
        self, packed: Tensor, drafted: Tensor, frames: Tensor, previous: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        features, cells = (
            packed[..., : self.width],
            packed[..., self.width :].reshape(len(packed), -1, ROWS, PIXEL_WIDTH),
        )
        states = self.base.attend(features, frames, previous)
        glyphs = self.glyphs(states, features, cells, frames)
        log_probs, boxes, outlines = self.base.predict(states + glyphs.fused, drafted, frames)
        return log_probs, glyph_boxes(glyphs.maps) if self.glyph_boxes and not self.training else boxes, outlines


class SigaRecognizer(Recognizer):
    """With `glyph_boxes`, characters are boxed from the glyph maps, which no box label has a part in."""

    def __init__(self, glyph_boxes: bool = False, **sizes: Any) -> None:
        super().__init__(**sizes)
        settings: dict[str, Any] = self.settings
        settings["kind"] = "siga"
        self.encoder = SigaEncoder(self.encoder, settings["channels"])  # type: ignore[assignment]
        self.decoder = SigaDecoder(self.decoder, settings["width"], glyph_boxes)  # type: ignore[assignment]
