"""The recognizer's losses. Dimensions and boxes are as in `recognizer`; N is the longest label."""

import itertools
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from hts.alphabet import BLANK, SPACE
from hts.arrays import Array
from hts.data.batches import CropBatch
from hts.modeling.l2c2w.alignment import PAD, anchor, force_align
from hts.modeling.l2c2w.recognizer import Recognizer
from hts.modeling.transfer import fetch, send
from hts.spotting.recognition.draft import offered_frames

WEIGHTS = {"loss_ctc": 1.0, "loss_char": 0.3, "loss_char_box": 2.5, "loss_word_box": 1.0}
CORRUPTION = 0.05  # The share of draft characters replaced at random before the decoder sees them.
MAX_EXTRA_LABEL_COST = 3.0  # A careless label that costs this much a character more than the batch's median is dropped.
BOX_SLACK, OUTSIDE_WEIGHT = (
    0.08,
    0.2,
)  # In crop heights: how far a box may leave its word's outline; and the cost beyond.
NOWHERE = -1e4  # A coordinate that no box has.


def respell(log_probs: Tensor, batch: CropBatch) -> Tensor:
    """Sum probabilities (B, T, C) over the spellings that a careless label allows, giving (B, T, C + 1).

    The last class takes what was not credited, because PyTorch's CTC gradient needs a sum of one.
    """
    probs = log_probs.exp()
    credited = probs * batch.credit[:, None]
    merged = torch.zeros_like(probs).scatter_add(2, batch.spelling[:, None].expand_as(probs), credited)
    return (torch.cat([merged, (probs - credited).sum(2, keepdim=True)], 2) + 1e-20).log()


def teacher_forcing(batch: CropBatch) -> Tensor:
    """The classes (B, N + 1) that a stepwise decoder follows: blank, then the label."""
    return F.pad(batch.labels, (1, 0), value=BLANK)


def stepwise_entropy(log_probs: Tensor, batch: CropBatch) -> Tensor:
    """The cross-entropy (K,) of each character and of each text's closing blank, from (B, N + 1, C)."""
    scored, targets = F.pad(batch.labels != BLANK, (1, 0), value=True), F.pad(batch.labels, (0, 1), value=BLANK)
    return F.nll_loss(respell(log_probs, batch)[scored], targets[scored], reduction="none")


def ctc_entropy(spelt: Tensor, labels: Tensor, lengths: Array | None = None) -> Tensor:
    """Each label's CTC loss (B,), from what `respell` gave. A label too long for its crop costs nothing.

    Giving the labels' `lengths` (B,) saves a wait for the device.
    """
    counts = (labels != BLANK).sum(1).cpu() if lengths is None else torch.from_numpy(lengths)
    frames = torch.full_like(counts, spelt.shape[1])
    return F.ctc_loss(spelt.transpose(0, 1), labels, frames, counts, reduction="none", zero_infinity=True)


class _Encoded(NamedTuple):
    features: Tensor  # (B, T, D).
    log_probs: Tensor  # (B, T, C).
    spelt: Tensor  # (B, T, C + 1), from `respell`.
    classes: Tensor  # (B, T): each frame's best character.
    for_host: tuple[Tensor, ...]  # What `anchors` takes.


def _encode(recognizer: Recognizer, batch: CropBatch) -> _Encoded:
    features, log_probs = recognizer.encoder(batch.crops)
    spelt, (strength, best) = respell(log_probs, batch), log_probs.detach()[..., BLANK + 1 :].max(-1)
    emitted = spelt.detach().gather(2, teacher_forcing(batch)[:, None].expand(-1, spelt.shape[1], -1))
    classes = best + BLANK + 1
    return _Encoded(
        features, log_probs, spelt, classes, (batch.labels, emitted, classes, strength, log_probs[..., BLANK])
    )


def anchors(labels: Array, emitted: Array, classes: Array, strength: Array, blank: Array) -> Array:
    """For each of the decoder's positions (3, B, L): its frame, its index in the label, and whether it was offered."""
    offered = offered_frames(classes, strength, blank)
    frames, index = anchor(force_align(emitted, labels), offered)
    return np.stack([frames, index, np.take_along_axis(offered, frames, 1)])


def recognizer_losses(recognizer: Recognizer, batches: list[CropBatch]) -> dict[str, Tensor]:
    """Weighted losses, each a mean over the characters or words of all the batches.

    There is one trip to the host, for all the batches. Masks stand for boolean indexing, which would be another.
    """
    encoded = [_encode(recognizer, batch) for batch in batches]
    arrays, parts = iter(fetch(*(tensor for own in encoded for tensor in own.for_host))), []
    for batch, own in zip(batches, encoded, strict=True):
        labels, *others = itertools.islice(arrays, len(own.for_host))
        ctc = ctc_entropy(own.spelt, batch.labels, (labels != BLANK).sum(1))
        parts.append(_losses(recognizer, batch, own, ctc, send(anchors(labels, *others), ctc)))
    return {
        name: weight * sum(part[name][0] for part in parts) / torch.stack([p[name][1] for p in parts]).sum().clamp(1)
        for name, weight in WEIGHTS.items()
    }


def _losses(
    recognizer: Recognizer, batch: CropBatch, encoded: _Encoded, ctc: Tensor, positions: Tensor
) -> dict[str, tuple[Tensor, Tensor]]:
    """Each loss as a sum and a count. `positions` are from `anchors`."""
    features, log_probs, spelt, classes, _ = encoded

    # Trust the labels that fit their crops, less the careless ones that cost far more than the rest.
    lengths = (batch.labels != BLANK).sum(1)
    cost = ctc.detach() / lengths.clamp(min=1)
    careless = (batch.spelling != torch.arange(log_probs.shape[2], device=spelt.device)).any(1)
    fits = lengths + ((batch.labels.diff() == 0) & (batch.labels[:, 1:] != BLANK)).sum(1) <= spelt.shape[1]
    trusted = fits & ~(careless & (cost > cost.median() + MAX_EXTRA_LABEL_COST))

    frames, index, offered = positions[0], positions[1], positions[2].bool()
    true, at = (index >= 0) & trusted[:, None], index.clamp(min=0)
    targets = batch.labels.gather(1, at).where(index >= 0, BLANK)

    # The decoder follows the draft, or in half of the careful lines the truth, with some characters spoilt.
    truthful = (torch.rand_like(cost) < 0.5) & ~careless
    seen = targets.where((index >= 0) & (truthful[:, None] | ~offered), classes.gather(1, frames))
    seen = seen.where(
        torch.rand(seen.shape, device=seen.device) > CORRUPTION, torch.randint_like(seen, log_probs.shape[2])
    )
    drafted = log_probs.detach().gather(1, frames[..., None].expand(-1, -1, log_probs.shape[2]))
    checked, boxes, outlines = recognizer.decoder(features, drafted, frames, F.pad(seen[:, :-1], (1, 0), value=BLANK))
    scored = offered & (index != PAD) & trusted[:, None]
    char = -respell(checked, batch).gather(2, targets[..., None])[..., 0]

    chars = _pick(batch.chars, at)
    boxed = true & chars[..., 0].isfinite()
    word_index = (batch.labels == SPACE).cumsum(1).gather(1, at)
    in_word = true & (targets != SPACE) & _pick(batch.words, word_index)[..., 0].isfinite()
    return {
        "loss_ctc": ((ctc * trusted).sum(), (lengths * trusted).sum()),
        "loss_char": ((char * scored).sum(), scored.sum()),
        "loss_char_box": (((boxes - chars.nan_to_num()).abs().mean(2) * boxed).sum(), boxed.sum()),
        "loss_word_box": _word_loss(boxes, outlines, word_index, in_word, batch.words.nan_to_num()),
    }


def _pick(boxes: Tensor, index: Tensor) -> Tensor:
    """From boxes (B, N, 4), those at `index` (B, L)."""
    return boxes.gather(1, index[..., None].expand(-1, -1, 4))


def _word_loss(boxes: Tensor, outlines: Tensor, index: Tensor, counted: Tensor, words: Tensor) -> tuple[Tensor, Tensor]:
    """Labelled outlines are wider than the ink, so they set the margins but only contain the character boxes.

    `boxes` and `outlines` are (B, L, 4). `index` (B, L) points into `words` (B, N, 4) where `counted` (B, L).
    """
    outwards = send([-1.0, -1, 1, 1], boxes)
    edges, own = words * outwards, (outlines * outwards).where(counted[..., None], NOWHERE)
    union = torch.full_like(edges, NOWHERE).scatter_reduce(1, index[..., None].expand(-1, -1, 4), own, "amax")
    present = union[..., 0] > NOWHERE
    outside = (boxes * outwards - _pick(edges, index) - BOX_SLACK).relu().mean(2)
    return ((union - edges).abs().mean(2) * present).sum() + OUTSIDE_WEIGHT * (outside * counted).sum(), present.sum()
