"""The detector's losses."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torchvision.ops import generalized_box_iou_loss

from hts.arrays import Array
from hts.data.batches import IGNORED, SceneBatch, TrueLines
from hts.modeling.transfer import fetch, send
from hts.modeling.udp.detector import Detector
from hts.modeling.udp.matching import Matches, jitter, match
from hts.modeling.udp.queries import Frame, centre_and_size, decouple
from hts.spotting.layout.paragraphs import pair_geometry

WEIGHTS = {
    "loss_core": 2.0,
    "loss_dice": 2.0,
    "loss_axis": 1.0,
    "loss_height": 1.5,
    "loss_giou": 0.5,
    "loss_location": 0.5,
    "loss_shape": 1.0,
    "loss_score": 0.3,
    "loss_direction": 0.2,
    "loss_affinity": 0.3,
}
NEGATIVE_RATIO, MIN_NEGATIVES = 3, 1000  # Background cells that count: for each cell of a core, and in any case.
FALSE_LINK = 1.5  # One false link merges two paragraphs, so pairs that differ weigh more.


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1)


def detector_losses(detector: Detector, batch: SceneBatch) -> dict[str, Tensor]:
    return losses_from_maps(detector, detector.dense(batch.images), batch)


def losses_from_maps(detector: Detector, dense: tuple[Tensor, ...], batch: SceneBatch) -> dict[str, Tensor]:
    """`dense` is what `ProposalNetwork` gave for the batch."""
    core, fields, fine, coarse = dense
    rng = np.random.default_rng(int(torch.randint(1 << 31, ())))
    count, positives = len(batch.lines), (batch.core > 0).sum()
    negatives = (batch.core == 0).sum().minimum(NEGATIVE_RATIO * positives + MIN_NEGATIVES)
    *maps, hardest = fetch(core[:count].sigmoid(), fields[:count], negatives)
    matches = [match(c, f, true.curves, true.owner, rng) for c, f, true in zip(*maps, batch.lines, strict=True)]
    losses = _dense_losses(core, fields, batch, int(hardest))
    with torch.autocast(core.device.type, enabled=False):  # Pixel coordinates need all of float32.
        losses |= _query_losses(detector, fine[:count], coarse[:count], matches, batch.lines, rng)
    return {name: weight * losses[name] for name, weight in WEIGHTS.items()}


def _dense_losses(core: Tensor, fields: Tensor, batch: SceneBatch, negatives: int) -> dict[str, Tensor]:
    """The core's loss is over its own cells and the hardest `negatives` of the others."""
    known, target = batch.core >= 0, batch.core.clamp(min=0)
    emphasis = F.interpolate(batch.fields[:, 4:], scale_factor=2.0)[:, 0]
    entropy = F.binary_cross_entropy_with_logits(core, target, emphasis, reduction="none")
    positive, hardest = target > 0, (entropy * (batch.core == 0)).flatten().topk(negatives, sorted=False).values
    probs = core.sigmoid() * known
    overlap = (2 * (probs * target).sum((1, 2)) + 30) / ((probs * probs + target * target).sum((1, 2)) + 30)
    error, weight = (fields - batch.fields[:, :3]).abs(), batch.fields[:, 3]
    return {
        "loss_core": ((entropy * positive).sum() + hardest.sum()) / (positive.sum() + negatives).clamp(min=1),
        "loss_dice": 1 - overlap.mean(),
        "loss_axis": _mean(error[:, :2].mean(1), weight),
        "loss_height": _mean(error[:, 2], weight),
    }


def _query_losses(
    detector: Detector,
    fine: Tensor,
    coarse: Tensor,
    matches: list[Matches],
    truths: list[TrueLines],
    rng: np.random.Generator,
) -> dict[str, Tensor]:
    def tensor(array: Array) -> Tensor:
        return send(array, fine, torch.float32)

    counts = [len(m.line) for m in matches]
    every = Matches(*map(np.concatenate, zip(*matches, strict=True)))
    if not sum(counts):  # A loss of nothing that still reaches every parameter, as data-parallel training needs.
        nothing = 0 * torch.stack([p.sum() for p in (*detector.queries.parameters(), *detector.layout.parameters())])
        return dict.fromkeys(list(WEIGHTS)[4:], nothing.sum())
    proposals = tensor(every.proposals)
    images = zip(fine.split(1), coarse.split(1), proposals.split(counts), strict=True)
    queries = detector.queries(torch.cat([detector.queries.sample(*image) for image in images]), proposals)

    # Each picture counts by the root of its number of lines, so that a page does not drown a sign.
    share = np.repeat([max(count, 1) ** -0.5 for count in counts], counts)
    fitted = tensor(share * (every.overlap > 0.45))
    box, shape = decouple(Frame(proposals).from_image(tensor(every.targets)))
    flags = np.concatenate(
        [
            np.append(np.c_[t.stacked, t.directed], [[0, 0]], 0)[m.line.clip(-1)]
            for m, t in zip(matches, truths, strict=True)
        ]
    )
    answers = np.c_[(every.overlap * 2).clip(max=1), every.turned, flags[:, 0]]
    entropy = F.binary_cross_entropy_with_logits(queries.logits, tensor(answers), reduction="none")
    firsts = np.cumsum([0, *counts[:-1]])
    proposed = np.concatenate([np.arange(count) >= len(t.curves) for count, t in zip(counts, truths, strict=True)])
    return {
        "loss_giou": _mean(generalized_box_iou_loss(queries.box, box), fitted),
        "loss_location": _mean((queries.box - box).abs().clamp(max=2).mean(1), fitted),
        "loss_shape": _mean(((queries.shape - shape) * centre_and_size(box)[1]).abs().mean((1, 2, 3)), fitted),
        "loss_score": _mean(entropy[:, 0], tensor(share * (every.line != IGNORED) * np.where(proposed, 1, 0.1))),
        "loss_direction": _mean(entropy[:, 1:].sum(1), fitted * tensor(flags[:, 1])),
        "loss_affinity": _affinity_loss(detector, queries.embeddings, firsts, truths, rng),
    }


def _affinity_loss(
    detector: Detector, embeddings: Tensor, firsts: Array, truths: list[TrueLines], rng: np.random.Generator
) -> Tensor:
    """`firsts` holds the index among `embeddings` (N, D) of each picture's first true line."""
    parts, offset = [], 0
    for first, true in zip(firsts, truths, strict=True):
        if len(true.curves) > 1 and true.paragraph[0] >= 0:
            nearest, geometry, linkable = pair_geometry((true.whole + jitter(true.whole, rng)) / 2)
            same = true.paragraph[nearest] == true.paragraph[:, None]
            weight = linkable * np.where(same, 1, FALSE_LINK) / max(linkable.sum(), 1) ** 0.5
            rows = first + np.arange(len(nearest))
            parts.append((rows, nearest + offset, geometry, same.astype(np.float32), weight.astype(np.float32)))
            offset += len(nearest)
    if not parts:
        return 0 * torch.stack([parameter.sum() for parameter in detector.layout.parameters()]).sum()
    index, near, pairs, target, weights = (send(np.concatenate(part), embeddings) for part in zip(*parts, strict=True))
    logits = detector.layout(embeddings[index], near, pairs)
    return _mean(F.binary_cross_entropy_with_logits(logits, target, reduction="none"), weights)
