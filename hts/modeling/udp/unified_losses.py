"""The Unified Detector's losses, with the Bezier and affinity losses. Dimensions are as in `unified`.

P is the labelled pixels of a picture at stride 4, and M its instances: the lines, then the background.
"""

from collections import defaultdict
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torchvision.ops import generalized_box_iou_loss

from hts.data.batches import BACKGROUND, IGNORED, SceneBatch, TrueLines
from hts.modeling.udp.queries import decouple
from hts.modeling.udp.unified import UnifiedDetector
from hts.modeling.udp.unified_outputs import BACKGROUND_CLASS, NO_OBJECT, TEXT, UnifiedOutputs

TEMPERATURE = 0.3
MATCHED, SAME_PARAGRAPH = 0.75, 0.25  # The shares of their losses that these cases get.


def dice(masks: Tensor, instance: Tensor, count: int) -> Tensor:
    """Dice (N, M) of soft masks (N, P) with the `count` true ones, which give each pixel its `instance` (P,)."""
    common = masks.new_zeros(len(masks), count).index_add(1, instance, masks)
    return 2 * common / ((masks * masks).sum(1, keepdim=True) + instance.bincount(minlength=count) + 1e-6)


def pq_loss(log_probs: Tensor, overlap: Tensor, classes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Match queries (N, 3) with instances of `classes` (M,) so that probability times `overlap` (N, M) is greatest.

    Returns the loss, and the matched queries and instances (min(N, M),).
    """
    similarity = (log_probs[:, classes].exp() * overlap).detach().nan_to_num().cpu()
    queries, truths = (torch.as_tensor(x, device=overlap.device) for x in linear_sum_assignment(similarity, True))
    log_prob, matched = log_probs[queries, classes[truths]], overlap[queries, truths]
    positive = -(log_prob.detach().exp() * matched + matched.detach() * log_prob).sum()
    negative = log_probs[queries, NO_OBJECT].sum() - log_probs[:, NO_OBJECT].sum()
    return (MATCHED * positive + (1 - MATCHED) * negative) / len(log_probs), queries, truths


def instance_loss(pixels: Tensor, instance: Tensor, count: int) -> Tensor:
    """Each of the unit embeddings (P, E) should be nearest to the mean of its own `instance` (P,)."""
    prototypes = F.normalize(pixels.new_zeros(count, pixels.shape[1]).index_add(0, instance, pixels), dim=1)
    return F.cross_entropy(pixels @ prototypes.T / TEMPERATURE, instance, reduction="sum") / max(1, len(instance))


def affinity_loss(cosines: Tensor, same: Tensor) -> Tensor:
    """Balanced between the pairs (K,) that share a paragraph and those that do not."""
    entropy = F.binary_cross_entropy_with_logits(cosines / TEMPERATURE, same.float(), reduction="none")
    together, apart = (entropy[which].sum() / which.sum().clamp(min=1) for which in (same, ~same))
    return SAME_PARAGRAPH * together + (1 - SAME_PARAGRAPH) * apart


@dataclass
class UnifiedLosses:
    """The fields are the losses' weights. A batch's `owner` maps must cover the lines' whole height."""

    pq: float = 3
    semantic: float = 1
    instance: float = 1
    mask_id: float = 1e-4
    affinity: float = 1
    giou: float = 1
    location: float = 2.5
    shape: float = 0.5

    def __call__(self, detector: UnifiedDetector, batch: SceneBatch) -> dict[str, Tensor]:
        outputs = detector(batch.images)
        parts: dict[str, list[Tensor]] = defaultdict(list)
        with torch.autocast(batch.images.device.type, enabled=False):
            for index, true in enumerate(batch.lines):
                picture = UnifiedOutputs._make(x if x is None else x[index] for x in outputs)
                for name, values in _picture_losses(picture, true, batch.images.shape[1]).items():
                    parts[name].append(values.reshape(-1))
            joined = {name: torch.cat(values) for name, values in parts.items()}
            losses = {"affinity": affinity_loss(joined.pop("cosines"), joined.pop("same"))}
            losses |= {name: values.sum() / max(1, len(values)) for name, values in joined.items()}
        return {f"loss_{name}": getattr(self, name) * loss for name, loss in losses.items()}


def _picture_losses(out: UnifiedOutputs, true: TrueLines, size: int) -> dict[str, Tensor]:
    """Values to be averaged over the batch, from outputs without their batch dimension."""
    device, lines = out.masks.device, len(true.curves)
    owner = torch.as_tensor(true.owner, dtype=torch.int64, device=device).flatten()
    known = owner != IGNORED
    instance = owner.where(owner != BACKGROUND, lines)[known]
    log_masks = out.masks.flatten(1)[:, known].log_softmax(0)
    classes = torch.tensor([TEXT] * lines + [BACKGROUND_CLASS], device=device)
    pq, queries, truths = pq_loss(out.classes.log_softmax(1), dice(log_masks.exp(), instance, lines + 1), classes)
    query_of = torch.full_like(classes, -1).index_put((truths,), queries)[instance]
    text = out.semantic.flatten()[known].sigmoid()
    losses = {
        "pq": pq,
        "semantic": 1 - dice(text[None], (instance < lines).long(), 2)[0, 1],
        "instance": instance_loss(out.pixels.flatten(1).T[known], instance, lines + 1),
        # Summed over the pixels, which is why its weight is so small.
        "mask_id": F.nll_loss(log_masks.T, query_of, ignore_index=-1, reduction="sum"),
    }

    queries, truths = queries[truths < lines], truths[truths < lines]
    paragraph = torch.as_tensor(true.paragraph, device=device)[truths]
    grouping, paragraph = out.grouping[queries][paragraph >= 0], paragraph[paragraph >= 0]
    losses |= {"cosines": grouping @ grouping.T, "same": paragraph[:, None] == paragraph}
    curves = torch.as_tensor(true.curves, dtype=torch.float32, device=device)[truths]
    if out.box is not None and out.points is not None:
        box, shape = decouple(curves)
        losses["giou"] = generalized_box_iou_loss(out.box[queries], box / size)
        losses["location"] = (out.box[queries] - box / size).abs().sum(1)
        losses["shape"] = (out.points[queries] - shape).abs().flatten(1).mean(1)
    elif out.points is not None:  # As much weight on a point as LSDM puts on a corner of its box.
        losses["location"] = 4 * (out.points[queries] - curves / size).abs().flatten(1).mean(1)
    return losses
