"""The recognizer's losses. Dimensions and boxes are as in `recognizer`; N is the longest label."""

import torch
import torch.nn.functional as F
from torch import Tensor

from hts.alphabet import BLANK, SPACE
from hts.data.batches import CropBatch
from hts.modeling.l2c2w.alignment import PAD, anchor, force_align
from hts.modeling.l2c2w.recognizer import Recognizer
from hts.spotting.recognition.draft import draft

WEIGHTS = {"loss_ctc": 1.0, "loss_char": 0.3, "loss_char_box": 2.5, "loss_word_box": 1.0}
CORRUPTION = 0.05  # The share of draft characters replaced at random before the decoder sees them.
MAX_EXTRA_LABEL_COST = 3.0  # A careless label that costs this much a character more than the batch's median is dropped.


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


def ctc_entropy(spelt: Tensor, labels: Tensor) -> Tensor:
    """Each label's CTC loss (B,), from what `respell` gave. A label too long for its crop costs nothing."""
    lengths = (labels != BLANK).sum(1)
    frames = torch.full_like(lengths, spelt.shape[1])
    return F.ctc_loss(spelt.transpose(0, 1), labels, frames, lengths, reduction="none", zero_infinity=True)


def recognizer_losses(recognizer: Recognizer, batches: list[CropBatch]) -> dict[str, Tensor]:
    """Weighted losses, each a mean over the characters or words of all the batches."""
    parts = [_losses(recognizer, batch) for batch in batches]
    return {
        name: weight * sum(part[name][0] for part in parts) / torch.stack([p[name][1] for p in parts]).sum().clamp(1)
        for name, weight in WEIGHTS.items()
    }


def _losses(recognizer: Recognizer, batch: CropBatch) -> dict[str, tuple[Tensor, Tensor]]:
    """Each loss as a sum and a count."""
    features, log_probs = recognizer.encoder(batch.crops)
    spelt = respell(log_probs, batch)
    lengths = (batch.labels != BLANK).sum(1)
    ctc = ctc_entropy(spelt, batch.labels)
    cost = ctc.detach() / lengths.clamp(min=1)
    careless = (batch.spelling != torch.arange(log_probs.shape[2], device=spelt.device)).any(1)
    fits = lengths + ((batch.labels.diff() == 0) & (batch.labels[:, 1:] != BLANK)).sum(1) <= spelt.shape[1]
    trusted = fits & ~(careless & (cost > cost.median() + MAX_EXTRA_LABEL_COST))

    path = force_align(*(x.detach().cpu().numpy() for x in (spelt, batch.labels, lengths)))
    proposal = draft(log_probs.detach().cpu().numpy())
    offered, classes, frames, index = (
        torch.from_numpy(x).to(spelt.device) for x in (*proposal, *anchor(path, proposal[0]))
    )
    true, offered = (index >= 0) & trusted[:, None], offered.gather(1, frames)
    at = index.clamp(min=0)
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
    char = F.nll_loss(respell(checked, batch)[scored], targets[scored], reduction="sum")

    def pick(table: Tensor, rows: Tensor) -> Tensor:
        return table.gather(1, rows[..., None].expand(-1, -1, 4))

    chars = pick(batch.chars, at)
    boxed = true & chars[..., 0].isfinite()
    word_index = (batch.labels == SPACE).cumsum(1).gather(1, at)
    in_word = true & (targets != SPACE) & pick(batch.words, word_index)[..., 0].isfinite()
    rows = torch.arange(len(index), device=index.device)[:, None].expand_as(index)
    word_ids = (rows * batch.words.shape[1] + word_index)[in_word]
    return {
        "loss_ctc": (ctc[trusted].sum(), lengths[trusted].sum()),
        "loss_char": (char, scored.sum()),
        "loss_char_box": ((boxes[boxed] - chars[boxed]).abs().sum() / 4, boxed.sum()),
        "loss_word_box": _word_loss(boxes[in_word], outlines[in_word], word_ids, batch.words.flatten(0, 1)),
    }


def _word_loss(boxes: Tensor, outlines: Tensor, word_ids: Tensor, words: Tensor) -> tuple[Tensor, Tensor]:
    """Labelled outlines are wider than the ink, so they set the margins but only contain the character boxes.

    `boxes` and `outlines` are (K, 4), and `word_ids` (K,) index `words` (M, 4).
    """
    outwards = boxes.new_tensor([-1, -1, 1, 1])
    present, member = word_ids.unique(return_inverse=True)
    edges = words[present] * outwards
    union = torch.zeros_like(edges).scatter_reduce(
        0, member[:, None].expand(-1, 4), outlines * outwards, "amax", include_self=False
    )
    outside = (boxes * outwards - edges[member] - 0.08).relu()
    return ((union - edges).abs().sum() + 0.2 * outside.sum()) / 4, torch.tensor(len(present), device=boxes.device)
