"""Muon for the hidden weight matrices and AdamW for the rest.

PyTorch's own Muon takes no convolutions and always computes in bf16, which many CPUs only emulate.
"""

from typing import Any

import torch
from torch import Tensor, nn


def adamw(model: nn.Module, lr: float, weight_decay: float) -> torch.optim.AdamW:
    """The paper's optimizer, for all the parameters. Biases and norms do not decay."""
    matrices, rest = ([p for p in model.parameters() if (p.ndim > 1) == decays] for decays in (True, False))
    groups: list[dict[str, Any]] = [{"params": matrices}, {"params": rest, "weight_decay": 0}]
    return torch.optim.AdamW(groups, lr, weight_decay=weight_decay)


def orthogonalise(matrix: Tensor) -> Tensor:
    """Bring the singular values of a matrix (R, C) near to 1, by five Newton-Schulz steps."""
    tall = matrix.shape[0] > matrix.shape[1]
    x = matrix.T if tall else matrix
    x = x / (x.norm() + 1e-12)
    x = x.bfloat16() if x.is_cuda or torch.cpu._is_avx512_bf16_supported() else x
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return (x.T if tall else x).to(matrix.dtype)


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
            for parameter in group["params"]:
                if parameter.grad is not None:
                    rule = _orthogonal_update if group["orthogonal"] else _adam_update
                    decay = group["weight_decay"] if parameter.ndim > 1 else 0
                    update = rule(self.state[parameter], parameter.grad)
                    parameter.mul_(1 - group["lr"] * decay).sub_(update, alpha=group["lr"])


def _orthogonal_update(state: dict[str, Any], gradient: Tensor) -> Tensor:
    if not state:
        state["mean"] = torch.zeros_like(gradient)
    ahead = gradient.lerp(state["mean"].lerp_(gradient, 0.07), 0.93).flatten(1)
    return orthogonalise(ahead).reshape(gradient.shape) * (0.2 * max(ahead.shape) ** 0.5)


def _adam_update(state: dict[str, Any], gradient: Tensor) -> Tensor:
    if not state:
        state.update(count=0, mean=torch.zeros_like(gradient), square=torch.zeros_like(gradient))
    state["count"] += 1
    mean = state["mean"].lerp_(gradient, 0.1) / (1 - 0.9 ** state["count"])
    square = state["square"].lerp_(gradient * gradient, 0.01) / (1 - 0.99 ** state["count"])
    return mean / (square.sqrt_() + 1e-8)
