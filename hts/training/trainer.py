"""One training step, in mixed precision on a GPU or a CPU."""

import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
import torch
from detectron2.engine import SimpleTrainer
from detectron2.utils import comm
from torch import Tensor, nn

from hts.errors import Error
from hts.modeling.transfer import fetch


def pick_precision(name: str, device: torch.device) -> torch.dtype:
    """The named type; for "auto", the lowest precision that the hardware computes natively."""
    if name != "auto":
        if name not in ("float32", "bfloat16", "float16"):
            raise Error(f"train.precision is auto, float32, bfloat16 or float16, not {name}")
        return getattr(torch, name)
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def _in_float32(forward: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
    with torch.autocast("cpu", enabled=False):
        return forward(x.float()).to(x.dtype)


def exempt_depthwise(model: nn.Module) -> None:
    """Keep depthwise convolutions out of autocast: oneDNN's bf16 gradients for them are up to 100 times slower."""
    for module in model.modules():
        if isinstance(module, nn.Conv2d) and module.groups > 1:
            module.forward = partial(_in_float32, module.forward)  # type: ignore[method-assign]


class Trainer(SimpleTrainer):
    """detectron2's trainer with autocast on any device, and gradients clipped for each half of the model."""

    def __init__(
        self, model: nn.Module, loader: Iterable[Any], optimizer: torch.optim.Optimizer, precision: str, clip: float
    ) -> None:
        super().__init__(model, loader, optimizer)
        self.device = next(model.parameters()).device
        self.precision, self.clip = pick_precision(precision, self.device), clip
        self.scaler = torch.amp.GradScaler(self.device.type, enabled=self.precision == torch.float16)
        self.halves = list(getattr(model, "module", model).children())
        if self.device.type == "cpu" and self.precision != torch.float32:
            exempt_depthwise(model)

    def run_step(self) -> None:
        start = time.perf_counter()
        data = next(self._data_loader_iter)
        data_time = time.perf_counter() - start
        with torch.autocast(self.device.type, self.precision, enabled=self.precision != torch.float32):
            losses = self.model(data)
        self.optimizer.zero_grad()
        self.scaler.scale(torch.stack(list(losses.values())).sum()).backward()
        self.scaler.unscale_(self.optimizer)
        norms = torch.stack([nn.utils.clip_grad_norm_(half.parameters(), self.clip) for half in self.halves])
        norms_found, *values = fetch(norms, *(loss.float() for loss in losses.values()))
        self._write_metrics(dict(zip(losses, map(torch.from_numpy, values), strict=True)), data_time)
        if not (np.isfinite(norms_found).all() or self.scaler.is_enabled()):  # The scaler skips such a step.
            raise FloatingPointError(f"the gradients are not finite at step {self.iter}")
        self.scaler.step(self.optimizer)
        self.scaler.update()
        if comm.get_world_size() > 1:
            self._share_statistics()

    def _share_statistics(self) -> None:
        """Average the batch norms' running statistics, which would otherwise be all that the replicas differ in."""
        buffers = [buffer for buffer in self.model.buffers() if buffer.is_floating_point()]
        if buffers:
            total = torch.cat([buffer.flatten() for buffer in buffers]).double()
            torch.distributed.all_reduce(total)
            for buffer, part in zip(buffers, total.split([buffer.numel() for buffer in buffers]), strict=True):
                buffer.copy_(part.view_as(buffer) / comm.get_world_size())
