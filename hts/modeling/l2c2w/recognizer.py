"""L2C2W: from a line's crop to its characters, spaces and character boxes.

B is the batch, T the frames of a crop, L the decoder's positions, D the width and C the classes.
Boxes are (x0, y0, x1, y1) in the crop, all divided by the crop's height.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from hts.alphabet import BLANK, MULTILINGUAL, Alphabet
from hts.geometry.align import CROP_HEIGHT
from hts.modeling.engine import TorchEngine
from hts.modeling.layers import DecoderLayer, TransformerLayer, conv_block, mlp
from hts.modeling.transfer import send
from hts.spotting.recognition.decoding import DraftRecognizer
from hts.spotting.recognition.draft import FRAME
from hts.spotting.recognition.language_model import LanguageModel


def distance_bias(distance: Tensor, heads: int, reach: int) -> Tensor:
    """An attention bias (B, heads, L, S) that falls with `distance` (B, L, S) and shuts out all past `reach`.

    Nothing knows an absolute position, so lines longer than any in training read like the rest.
    """
    distance = distance.abs().float()[:, None]
    slopes = 0.5 ** torch.arange(1, heads + 1, device=distance.device)[:, None, None]
    return -distance * slopes - 1e4 * (distance > reach)


def standardise(crops: Tensor) -> Tensor:
    """Grey crops (B, H, W) as (B, 1, H, W), each with mean 0 and about unit spread."""
    x = crops.float()[:, None]
    x = x - x.mean((2, 3), keepdim=True)
    return x * torch.rsqrt((x * x).mean((2, 3), keepdim=True) + 4)


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.block = conv_block(channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.block(x)


class Encoder(nn.Module):
    """Convolutions down to one row of frames, then transformer layers, with a CTC head."""

    def __init__(self, classes: int, channels: Sequence[int], width: int, layers: int, heads: int, reach: int) -> None:
        super().__init__()
        self.heads, self.reach = heads, reach
        first, second, third = channels
        self.stem = nn.Sequential(
            conv_block(1, first, 4, 2),
            conv_block(first, second, 3, 2),
            Residual(second),
            Residual(second),
            conv_block(second, third, 3, (2, 1)),
            Residual(third),
        )
        self.project = nn.Sequential(nn.Linear(third * CROP_HEIGHT // 8, width), nn.LayerNorm(width))
        self.positions = nn.ModuleList(
            nn.Conv2d(width, width, (1, 5), padding=(0, 2), groups=width) for _ in range(layers)
        )
        self.layers = nn.ModuleList(TransformerLayer(width, heads, 2 * width) for _ in range(layers))
        self.norm = nn.LayerNorm(width)
        self.ctc_head = nn.Linear(width, classes)
        nn.init.constant_(self.ctc_head.bias[BLANK], 4)

    def forward(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        """From grey crops (B, 32, FRAME * T) of 0 to 255: features (B, T, D) and CTC log-probabilities (B, T, C)."""
        return self.from_maps(self.stem(standardise(crops)))

    def from_maps(self, maps: Tensor) -> tuple[Tensor, Tensor]:
        """The same, from the stem's maps (B, channels, 4, T)."""
        x = self.project(maps.permute(0, 3, 2, 1).flatten(2))
        frames = torch.arange(x.shape[1], device=x.device)
        bias = distance_bias(frames[None, :, None] - frames, self.heads, self.reach)
        for position, layer in zip(self.positions, self.layers, strict=True):
            x = layer(x + position(x[:, None].permute(0, 3, 1, 2)).permute(0, 2, 3, 1).flatten(1, 2), bias)
        x = self.norm(x)
        return x, self.ctc_head(x).float().log_softmax(-1)


class Decoder(nn.Module):
    """An autoregressive decoder whose positions are anchored at frames, so one pass checks a whole draft."""

    def __init__(self, classes: int, width: int, layers: int, heads: int, reach: int) -> None:
        super().__init__()
        self.heads, self.reach = heads, reach
        self.embedding = nn.Embedding(classes, width)
        nn.init.normal_(self.embedding.weight, std=0.3)
        self.neighbourhood = nn.Linear(3 * width, width)
        self.layers = nn.ModuleList(DecoderLayer(width, heads) for _ in range(layers))
        self.norm = nn.LayerNorm(width)
        self.class_head = nn.Linear(width, classes)
        nn.init.zeros_(self.class_head.weight)
        nn.init.zeros_(self.class_head.bias)
        self.box_head, self.margin_head = mlp(width, width, 4, zero=True), mlp(width, width // 2, 4, zero=True)

    def forward(
        self, features: Tensor, drafted: Tensor, frames: Tensor, previous: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Check a draft against `features` (B, T, D).

        Each position has its frame in `frames` (B, L), that frame's CTC log-probabilities in `drafted`
        (B, L, C) and the class before it in `previous` (B, L). Padding goes last, where nothing sees it.

        Returns log-probabilities (B, L, C), in which blank deletes the position; boxes (B, L, 4) tight to
        the ink; and the same boxes with the margin that a word's outline has (B, L, 4).
        """
        return self.predict(self.attend(features, frames, previous), drafted, frames)

    def attend(self, features: Tensor, frames: Tensor, previous: Tensor) -> Tensor:
        """Each position's state (B, L, D)."""
        count, width = features.shape[1], features.shape[2]
        near = torch.stack([(frames - 1).clamp(min=0), frames, (frames + 1).clamp(max=count - 1)], -1)
        x = features.gather(1, near.flatten(1)[..., None].expand(-1, -1, width))
        x = self.neighbourhood(x.reshape(frames.shape[0], frames.shape[1], 3 * width)) + self.embedding(previous)
        steps = torch.arange(frames.shape[1], device=x.device)
        back = steps[None, :, None] - steps
        causal_bias = distance_bias(back, self.heads, self.reach // 2) - 1e4 * (back < 0)
        frame_bias = distance_bias(frames[..., None] - torch.arange(count, device=x.device), self.heads, self.reach)
        for layer in self.layers:
            x = layer(x, features, 2 * frame_bias, causal_bias)
        return self.norm(x)

    def predict(self, x: Tensor, drafted: Tensor, frames: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        centre = (frames[..., None] + 0.5) * (FRAME / CROP_HEIGHT)
        typical = centre * send([1.0, 0, 1, 0], centre) + send([-0.2, 0.2, 0.2, 0.8], centre)
        boxes = typical + 0.25 * self.box_head(x).float()
        outlines = boxes.detach() + 0.25 * self.margin_head(x).float()
        return (drafted + self.class_head(x).float()).log_softmax(-1), boxes, outlines


class Recognizer(nn.Module):
    """The encoder and decoder. `settings` holds the arguments that rebuild it; `reach` is in frames."""

    def __init__(
        self,
        characters: str = MULTILINGUAL,
        channels: Sequence[int] = (32, 64, 128),
        width: int = 192,
        encoder_layers: int = 3,
        decoder_layers: int = 1,
        heads: int = 4,
        reach: int = 24,
    ) -> None:
        super().__init__()
        self.settings = {
            "characters": characters,
            "channels": list(channels),
            "width": width,
            "encoder_layers": encoder_layers,
            "decoder_layers": decoder_layers,
            "heads": heads,
            "reach": reach,
        }
        self.alphabet = Alphabet(characters)
        self.encoder = Encoder(len(self.alphabet), channels, width, encoder_layers, heads, reach)
        self.decoder = Decoder(len(self.alphabet), width, decoder_layers, heads, reach)

    def networks(self) -> dict[str, nn.Module]:
        """Its share of `hts.spotting.engine.NETWORKS`."""
        return {"encoder": self.encoder, "decoder": self.decoder}

    def as_recognizer(self, language_model: LanguageModel | None, characters: str | None = None) -> DraftRecognizer:
        return DraftRecognizer(TorchEngine(self.networks()), self.alphabet, language_model, characters)
