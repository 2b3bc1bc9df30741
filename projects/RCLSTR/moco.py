"""Relational contrastive pre-training of the recognizer's encoder.

B is the batch, T the frames, N the elements of a level, Q the queue's length, and E the width of a projection.
"""

import copy
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hts.modeling.l2c2w.recognizer import Recognizer

BINS = {"frame": 32, "subword": 4, "word": 1}  # The elements of a crop at each level.
CONTRAST, RELATION = 0.07, 0.04  # Temperatures.


class Views(NamedTuple):
    """Two augmentations of each of an even number of crops, as uint8 (B, 32, 128)."""

    queries: Tensor
    keys: Tensor


def info_nce(queries: Tensor, keys: Tensor, queue: Tensor) -> Tensor:
    """Each of the unit queries (N, E) should be nearer to its key (N, E) than to anything in the queue (Q, E)."""
    logits = torch.cat([(queries * keys).sum(1, keepdim=True), queries @ queue.T], 1) / CONTRAST
    return -logits.log_softmax(1)[:, 0].mean()


def relation(queries: Tensor, keys: Tensor, queue: Tensor) -> Tensor:
    """The symmetric KL divergence between how a query and its key each resemble the queue."""
    q, p = ((x @ queue.T / RELATION).log_softmax(1) for x in (queries, keys))
    return ((p.exp() - q.exp()) * (p - q)).sum(1).mean() / 2


def shuffle_patches(x: Tensor, order: Tensor, axis: int) -> Tensor:
    """Cut each item of `x` in two along `axis`, and permute the four halves of each pair by `order` (B / 2, 4)."""
    moved = x.movedim(axis, 1)
    halves = moved.reshape(len(order), 4, moved.shape[1] // 2, *moved.shape[2:])
    return halves[torch.arange(len(order))[:, None], order].reshape(moved.shape).movedim(1, axis)


class Branches(nn.Module):
    """All that pre-training adds: a projector for each level, the momentum copies, and the queues."""

    def __init__(self, encoder: nn.Module, width: int, levels: list[str], queue: int) -> None:
        super().__init__()
        self.settings = {"levels": levels, "queue": queue}
        self.projectors = nn.ModuleDict({level: nn.Linear(width, 128) for level in levels})
        self.key_encoder = copy.deepcopy(encoder).requires_grad_(False)
        self.key_projectors = copy.deepcopy(self.projectors).requires_grad_(False)
        # Not buffers, which the trainer would average over its processes.
        queues = {level: nn.Parameter(F.normalize(torch.randn(queue, 128)), requires_grad=False) for level in levels}
        self.queues = nn.ParameterDict(queues)


def _project(features: Tensor, projectors: nn.ModuleDict) -> dict[str, Tensor]:
    """Unit embeddings (B, N, E) at each level, from features (B, T, D)."""
    pooled = {level: features.unflatten(1, (BINS[level], -1)).mean(2) for level in projectors}
    return {level: F.normalize(projectors[level](x).float(), dim=2) for level, x in pooled.items()}


class RCLSTR(nn.Module):
    """A meta-architecture whose checkpoints serve as `train.init_checkpoint` for a recognizer.

    Without `rearrange`, `hierarchy` and `consistency` it is SeqMoCo, at the subword level.
    """

    def __init__(
        self,
        recognizer: Recognizer,
        rearrange: bool = True,
        hierarchy: bool = True,
        consistency: bool = True,
        queue: int = 4096,
        momentum: float = 0.99,
        relation_weight: float = 0.03,
    ) -> None:
        super().__init__()
        self.recognizer, self.rearrange, self.consistency = recognizer, rearrange, consistency and hierarchy
        self.momentum, self.relation_weight = momentum, relation_weight
        recognizer.decoder.requires_grad_(False)
        recognizer.encoder.ctc_head.requires_grad_(False)
        levels = list(BINS) if hierarchy else ["subword"]
        self.branches = Branches(recognizer.encoder, recognizer.encoder.ctc_head.in_features, levels, queue)

    @torch.no_grad()
    def _keys(self, crops: Tensor) -> dict[str, Tensor]:
        own = self.branches
        for slow, fast in ((own.key_encoder, self.recognizer.encoder), (own.key_projectors, own.projectors)):
            for behind, ahead in zip(slow.parameters(), fast.parameters(), strict=True):
                behind.lerp_(ahead, 1 - self.momentum)
        return _project(own.key_encoder(crops)[0], own.key_projectors)

    def forward(self, batches: list[Views]) -> dict[str, Tensor]:
        [views] = batches
        encoder, queues = self.recognizer.encoder, self.branches.queues
        crops = views.queries.to(encoder.ctc_head.weight.device)
        keys, features = self._keys(views.keys.to(crops.device)), [encoder(crops)[0]]
        if self.rearrange:
            order = torch.rand(len(crops) // 2, 4, device=crops.device).argsort(1)
            features.append(shuffle_patches(encoder(shuffle_patches(crops, order, 2))[0], order.argsort(1), 1))
        queries = _project(torch.cat(features), self.branches.projectors)

        def against(fine: str, coarse: str) -> tuple[Tensor, Tensor, Tensor]:
            """The queries of one level, each with the key of the element of another that holds it, and that queue."""
            own = keys[coarse].repeat_interleave(BINS[fine] // BINS[coarse], 1).repeat(len(features), 1, 1)
            return queries[fine].flatten(0, 1), own.flatten(0, 1), queues[coarse].clone()

        losses = {}
        for level in queries:
            pairs = against(level, level)
            losses[f"loss_{level}"] = info_nce(*pairs) + self.relation_weight * relation(*pairs)
        if self.consistency:
            across = relation(*against("frame", "subword")) + relation(*against("subword", "word"))
            losses["loss_consistency"] = self.relation_weight * across
        with torch.no_grad():
            for level, queue in queues.items():
                queue.copy_(torch.cat([keys[level].flatten(0, 1), queue])[: len(queue)])
        return losses
