"""Muon for the hidden weight matrices and AdamW for the rest.

PyTorch's own Muon takes no convolutions and always computes in bf16, which many CPUs only emulate.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

MOMENTUM, ADAM_BETAS = 0.93, (0.9, 0.99)
ADAM_RMS = 0.2  # The usual size of an element of AdamW's update.


def adamw(model: nn.Module, lr: float, weight_decay: float) -> torch.optim.AdamW:
    """The paper's optimizer, for all the parameters. Biases and norms do not decay."""
    matrices, rest = ([p for p in model.parameters() if (p.ndim > 1) == decays] for decays in (True, False))
    groups: list[dict[str, Any]] = [{"params": matrices}, {"params": rest, "weight_decay": 0}]
    return torch.optim.AdamW(groups, lr, weight_decay=weight_decay)


def orthogonalise(matrices: Tensor) -> Tensor:
    """Bring the singular values of matrices (K, R, C) near to 1, by five Newton-Schulz steps."""
    tall = matrices.shape[1] > matrices.shape[2]
    x = matrices.mT if tall else matrices
    x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-12)
    x = x.bfloat16() if x.is_cuda or torch.cpu._is_avx512_bf16_supported() else x
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return (x.mT if tall else x).to(matrices.dtype)


class Muon(torch.optim.Optimizer):
    """Orthogonal updates are scaled to AdamW's usual size, so that one rate serves both.

    Parameters whose names hold "backbone" are pretrained, and learn at `backbone_factor` times the rate.
    """

    def __init__(self, model: nn.Module, lr: float, weight_decay: float, backbone_factor: float = 1) -> None:
        groups: dict[tuple[bool, bool], list[Tensor]] = {}
        for name, parameter in model.named_parameters():
            hidden = parameter.ndim > 1 and min(parameter.shape[:2]) >= 16
            hidden &= not any(part in name for part in ("embedding", "ctc_head", "class_head"))
            groups.setdefault((hidden, "backbone" in name), []).append(parameter)
        settings = [
            {"params": parameters, "orthogonal": hidden, "lr": lr * (backbone_factor if pretrained else 1)}
            for (hidden, pretrained), parameters in groups.items()
        ]
        super().__init__(settings, {"weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            if not (parameters := [parameter for parameter in group["params"] if parameter.grad is not None]):
                continue
            rule = _orthogonal_updates if group["orthogonal"] else _adam_updates
            updates = rule([self.state[p] for p in parameters], [p.grad for p in parameters])
            if matrices := [parameter for parameter in parameters if parameter.ndim > 1]:
                torch._foreach_mul_(matrices, 1 - group["lr"] * group["weight_decay"])
            torch._foreach_sub_(parameters, updates, alpha=group["lr"])


def _orthogonal_updates(states: list[dict[str, Any]], gradients: list[Tensor]) -> list[Tensor]:
    """With Nesterov's momentum. Matrices of one shape are orthogonalised as one batch."""
    by_shape = defaultdict(list)
    for index, (state, gradient) in enumerate(zip(states, gradients, strict=True)):
        by_shape[gradient.shape].append(index)
        if not state:
            state["mean"] = torch.zeros_like(gradient)
    means = [state["mean"] for state in states]
    torch._foreach_lerp_(means, gradients, 1 - MOMENTUM)
    updates = list(torch._foreach_lerp(gradients, means, MOMENTUM))
    for shape, indices in by_shape.items():
        own = [updates[index] for index in indices]
        stacked = torch.stack(own).flatten(2)
        stacked = orthogonalise(stacked) * (ADAM_RMS * max(stacked.shape[1:]) ** 0.5)
        torch._foreach_copy_(own, stacked.reshape(-1, *shape).unbind())  # Which keeps each one's memory format.
    return updates


def _adam_updates(states: list[dict[str, Any]], gradients: list[Tensor]) -> list[Tensor]:
    for state, gradient in zip(states, gradients, strict=True):
        if not state:
            state.update(count=0, mean=torch.zeros_like(gradient), square=torch.zeros_like(gradient))
        state["count"] += 1

    def average(name: str, values: Sequence[Tensor], decay: float) -> list[Tensor]:
        """Corrected for having begun at zero."""
        torch._foreach_lerp_(running := [state[name] for state in states], list(values), 1 - decay)
        return list(torch._foreach_div(running, [1 - decay ** state["count"] for state in states]))

    roots = torch._foreach_sqrt(average("square", torch._foreach_mul(gradients, gradients), ADAM_BETAS[1]))
    return list(torch._foreach_div(average("mean", gradients, ADAM_BETAS[0]), torch._foreach_add(roots, 1e-8)))
