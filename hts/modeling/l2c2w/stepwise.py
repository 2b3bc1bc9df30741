"""The paper's L2C2W: an encoder-decoder that gives one class and one box a step, and its losses.

Dimensions and boxes are as in `recognizer`. Blank both starts and ends a text.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from hts.alphabet import BLANK, MULTILINGUAL, Alphabet
from hts.arrays import Array
from hts.data.batches import CropBatch
from hts.modeling.l2c2w.losses import stepwise_entropy, teacher_forcing
from hts.modeling.l2c2w.recognizer import standardise
from hts.modeling.l2c2w.self_decoding import SelfDecoding
from hts.modeling.layers import DecoderLayer, TransformerLayer, conv_block, mlp, sinusoids
from hts.structures import Reading


class InvertedResidual(nn.Module):
    def __init__(self, channels: int, expansion: int) -> None:
        super().__init__()
        wide = channels * expansion
        self.block = nn.Sequential(
            conv_block(channels, wide, 1),
            conv_block(wide, wide, groups=wide),
            nn.Conv2d(wide, channels, 1, bias=False),
            nn.BatchNorm2d(channels),
        )

    def forward(self, x: Tensor) -> Tensor:
        return x + self.block(x)


class StepwiseRecognizer(SelfDecoding):
    """Reads grey crops of `height` pixels, a multiple of 8. `settings` holds its arguments."""

    def __init__(
        self,
        characters: str = MULTILINGUAL,
        height: int = 40,
        blocks: int = 7,
        filters: int = 64,
        expansion: int = 8,
        width: int = 256,
        encoder_layers: int = 8,
        decoder_layers: int = 1,
        heads: int = 4,
    ) -> None:
        super().__init__()
        self.settings = {
            "kind": "stepwise",
            "characters": characters,
            "height": height,
            "blocks": blocks,
            "filters": filters,
            "expansion": expansion,
            "width": width,
            "encoder_layers": encoder_layers,
            "decoder_layers": decoder_layers,
            "heads": heads,
        }
        self.alphabet, self.crop_height, self.width = Alphabet(characters), height, width
        self.stem = nn.Sequential(
            conv_block(1, filters // 2, 3, 2),
            conv_block(filters // 2, filters, 3, 2),
            *(InvertedResidual(filters, expansion) for _ in range(blocks)),
            nn.Conv2d(filters, width, (height // 4, 1)),
        )
        layers = (TransformerLayer(width, heads, 2 * width) for _ in range(encoder_layers))
        self.encoder = nn.Sequential(*layers, nn.LayerNorm(width))
        self.embedding = nn.Embedding(len(self.alphabet), width)
        self.layers = nn.ModuleList(DecoderLayer(width, heads) for _ in range(decoder_layers))
        self.norm = nn.LayerNorm(width)
        self.class_head, self.box_head = nn.Linear(width, len(self.alphabet)), mlp(width, width, 4)

    def _placed(self, x: Tensor) -> Tensor:
        return x + sinusoids(torch.arange(x.shape[1], device=x.device), self.width)

    def encode(self, crops: Tensor) -> Tensor:
        """Features (B, W / 4, D) of crops (B, height, W) from 0 to 255."""
        return self.encoder(self._placed(self.stem(standardise(crops))[:, :, 0].transpose(1, 2)))

    def forward(self, features: Tensor, previous: Tensor) -> tuple[Tensor, Tensor]:
        """Log-probabilities (B, L, C) and boxes (B, L, 4) of what follows each of the classes `previous` (B, L)."""
        x = self._placed(self.embedding(previous))
        causal = x.new_full((previous.shape[1],) * 2, -1e4).triu(1)
        for layer in self.layers:
            x = layer(x, features, None, causal)
        x = self.norm(x)
        return self.class_head(x).float().log_softmax(-1), self.box_head(x).float()

    @torch.inference_mode()
    def recognize(self, crops: Array) -> list[Reading]:
        """Greedy decoding. A word's outline is the box round its characters."""
        features = self.encode(torch.tensor(crops, device=self.embedding.weight.device))
        classes = torch.full((len(crops), 1), BLANK, device=features.device)
        for _ in range(features.shape[1]):
            log_probs, boxes = self(features, classes)
            classes = torch.cat([classes, log_probs[:, -1:].argmax(-1)], 1)
            if (classes[:, 1:] == BLANK).any(1).all():
                break
        readings = []
        for row, scores, box in zip(classes[:, 1:], log_probs.amax(-1).exp(), boxes.cpu().numpy(), strict=True):
            count = int((row != BLANK).cumprod(0).sum())
            readings.append(Reading(row.cpu().numpy(), scores.cpu().numpy(), box, box)[:count])
        return readings


@dataclass
class StepwiseLosses:
    """Cross-entropy over the characters and each text's end, and L1 over the boxes that are labelled."""

    box_weight: float = 0.05

    def __call__(self, recognizer: StepwiseRecognizer, batches: list[CropBatch]) -> dict[str, Tensor]:
        entropies, errors = [], []
        for batch in batches:
            log_probs, boxes = recognizer(recognizer.encode(batch.crops), teacher_forcing(batch))
            entropies.append(stepwise_entropy(log_probs, batch))
            boxed = batch.chars[..., 0].isfinite()
            errors.append((boxes[:, :-1][boxed] - batch.chars[boxed]).abs().sum(1))
        error = torch.cat(errors)
        return {
            "loss_char": torch.cat(entropies).mean(),
            "loss_char_box": self.box_weight * error.sum() / max(1, len(error)),
        }
