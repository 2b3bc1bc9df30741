"""SIGA's self-supervised labels and losses. Dimensions are as in `siga`."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from hts.data.batches import CropBatch
from hts.modeling.l2c2w.losses import recognizer_losses
from hts.modeling.l2c2w.recognizer import Recognizer
from projects.SIGA.siga import Glyphs, SigaDecoder

ATTENDED = 0.05  # The attention above which a column belongs to a position's glyph.


def text_mask(crops: Tensor) -> Tensor:
    """Ink (B, X, ROWS) in grey crops (B, 32, 2X), by 2-means. The cluster that holds more of the rim is the ground."""
    grey = F.avg_pool2d(crops.float()[:, None], 2)[:, 0].transpose(1, 2)
    threshold = grey.mean((1, 2), keepdim=True)
    for _ in range(8):
        sides = torch.stack([grey > threshold, grey <= threshold])
        threshold = ((sides * grey).sum((2, 3), keepdim=True) / sides.sum((2, 3), keepdim=True).clamp(min=1)).mean(0)
    bright = grey > threshold
    rim = torch.cat([bright[:, 0], bright[:, -1], bright[:, :, 0], bright[:, :, -1]], 1)
    return bright ^ (rim.float().mean(1) > 0.5)[:, None, None]


def orthogonality_loss(attention: Tensor, valid: Tensor) -> Tensor:
    """The products of each pair of positions' attention (B, L, X), summed, for each position."""
    attention = attention * valid[..., None]
    return ((attention.sum(1) ** 2).sum() - (attention**2).sum()) / 2 / valid.sum()


def saliency_loss(attention: Tensor, valid: Tensor, ink: Tensor) -> Tensor:
    """All the ink (B, X, ROWS) should be in a column that some position attends to."""
    attended = ((70 * (attention - 0.1)).sigmoid() * valid[..., None]).sum(1).clamp(1e-6, 1)
    return -(attended.log()[..., None] * ink).mean()


def glyph_labels(attention: Tensor, valid: Tensor, ink: Tensor) -> Tensor:
    """(B, 1 + L, X, ROWS) bool: what is not ink, then the ink in the columns that each position attends to."""
    return torch.cat([~ink[:, None], ((attention > ATTENDED) & valid[..., None])[..., None] & ink[:, None]], 1)


def glyph_loss(maps: Tensor, labels: Tensor, valid: Tensor) -> Tensor:
    """Dice for each position's glyph, and the cross-entropy of all the glyphs together against the ink."""
    probs = maps.softmax(1)[:, 1:]
    dice = 1 - (2 * (probs * labels[:, 1:]).sum((2, 3)) + 1) / ((probs + labels[:, 1:]).sum((2, 3)) + 1)
    inked = maps[:, 1:].logsumexp(1) - maps[:, 0]
    return dice[valid].mean() + F.binary_cross_entropy_with_logits(inked, (~labels[:, 0]).float())


@dataclass
class SigaLosses:
    """L2C2W's losses, and for a `SigaRecognizer` its own times `weight`. Without `box_labels`, no box is supervised."""

    weight: float = 0.3
    box_labels: bool = True

    def __call__(self, recognizer: Recognizer, batches: list[CropBatch]) -> dict[str, Tensor]:
        if not self.box_labels:
            batches = [b._replace(chars=b.chars * torch.nan, words=b.words * torch.nan) for b in batches]
        if not isinstance(decoder := recognizer.decoder, SigaDecoder):
            return recognizer_losses(recognizer, batches)
        seen: list[Glyphs] = []
        with decoder.glyphs.register_forward_hook(lambda _module, _inputs, glyphs: seen.append(glyphs)):
            losses = recognizer_losses(recognizer, batches)
        for batch, (valid, text, attention, maps, _) in zip(batches, seen, strict=True):
            ink = text.detach() > 0
            own = {
                "loss_text_mask": F.binary_cross_entropy_with_logits(text, text_mask(batch.crops).float()),
                "loss_orthogonality": orthogonality_loss(attention, valid),
                "loss_saliency": saliency_loss(attention, valid, ink),
                "loss_glyph": glyph_loss(maps, glyph_labels(attention, valid, ink), valid),
            }
            losses |= {name: losses.get(name, 0) + self.weight * loss / len(batches) for name, loss in own.items()}
        return losses
