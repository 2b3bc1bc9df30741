"""The PyTorch engine."""

import threading
from contextlib import nullcontext
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from hts.arrays import Array
from hts.modeling.dynamic_batching import DynamicBatcher
from hts.spotting.protocols import Concurrency

# The large networks, each with those of its outputs that only another network takes.
LARGE_NETWORKS: dict[str, tuple[int, ...]] = {"dense": (2, 3), "encoder": (0,), "decoder": ()}
ACCELERATED = Concurrency(images=8, batches=1, batch_columns=65_536)
_device_lock = threading.Lock()  # While one batch has the device, the next ones grow.


def device_of(module: nn.Module) -> torch.device:
    return next(module.parameters()).device


def is_accelerated(module: nn.Module) -> bool:
    return device_of(module).type == "cuda"


def concurrency_of(module: nn.Module) -> Concurrency:
    return ACCELERATED if is_accelerated(module) else Concurrency()


class DeviceArray:
    """Features that stay on the device."""

    def __init__(self, tensor: Tensor) -> None:
        self.tensor = tensor

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return self.tensor.float().cpu().numpy()


class TorchEngine:
    """Runs modules in eval mode, named as in `hts.spotting.engine.NETWORKS`, on the device that they are on.

    On CUDA, the large networks run in half precision, with dynamic batching across images.
    """

    def __init__(self, networks: dict[str, nn.Module]) -> None:
        first = next(iter(networks.values()))
        self._networks, self._device = networks, device_of(first)
        accelerated = [name for name in networks if name in LARGE_NETWORKS and is_accelerated(first)]
        self._batchers = {name: DynamicBatcher(partial(self._forward, name), _device_lock) for name in accelerated}

    def _forward(self, network: str, *inputs: Tensor) -> list[Tensor]:
        half = network in self._batchers
        with torch.autocast(self._device.type, torch.float16) if half else nullcontext():
            outputs = self._networks[network](
                *(x.float() if x.dtype == torch.float16 and not half else x for x in inputs)
            )
        numbered = enumerate([outputs] if isinstance(outputs, Tensor) else outputs)
        return [x if index in LARGE_NETWORKS.get(network, ()) else x.float().cpu() for index, x in numbered]

    @torch.inference_mode()
    def run(self, network: str, *inputs: Any) -> list[Any]:
        tensors = (x.tensor if isinstance(x, DeviceArray) else torch.tensor(x, device=self._device) for x in inputs)
        outputs = self._batchers.get(network, partial(self._forward, network))(*tensors)
        return [DeviceArray(x) if i in LARGE_NETWORKS.get(network, ()) else x.numpy() for i, x in enumerate(outputs)]
