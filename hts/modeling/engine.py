"""The PyTorch engine, and the tensor-in, tensor-out networks that both engines run."""

import threading
from contextlib import nullcontext
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from hts.arrays import Array
from hts.errors import ModelError
from hts.modeling.gathering import Gatherer
from hts.modeling.l2c2w.recognizer import Recognizer
from hts.modeling.udp.detector import Detector
from hts.modeling.weights import build_halves, read_folder
from hts.spotting.model_folder import ModelFolder

# The large networks, each with those of its outputs that only another network takes.
LARGE: dict[str, tuple[int, ...]] = {"dense": (2, 3), "encoder": (0,), "decoder": ()}


class DenseMaps(nn.Module):
    """`DenseNet`, with the core as a probability."""

    def __init__(self, detector: Detector) -> None:
        super().__init__()
        self.dense = detector.dense

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        core, *rest = self.dense(images)
        return core.sigmoid(), *rest


def networks(detector: nn.Module, recognizer: nn.Module) -> dict[str, nn.Module]:
    """The modules behind `hts.spotting.engine.NETWORKS`, for the halves that are of the default kind."""
    found: dict[str, nn.Module] = {}
    if isinstance(detector, Detector):
        found |= {"dense": DenseMaps(detector), "queries": detector.refiner(), "layout": detector.layout}
    if isinstance(recognizer, Recognizer):
        found |= {"encoder": recognizer.encoder, "decoder": recognizer.decoder}
    return found


class Held:
    """Features that stay on the device."""

    def __init__(self, tensor: Tensor) -> None:
        self.tensor = tensor

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return self.tensor.float().cpu().numpy()


class TorchEngine:
    """Runs modules that are in eval mode, on the device that they are on.

    With `accelerate`, the default on CUDA, the large networks run in half precision, on batches across images.
    """

    workers = 1

    def __init__(self, detector: nn.Module, recognizer: nn.Module, accelerate: bool | None = None) -> None:
        self._modules = networks(detector, recognizer)
        self._device = next(recognizer.parameters()).device
        self._half = self._device.type == "cuda" if accelerate is None else accelerate
        self.lanes, self.columns = (8, 65_536) if self._half else (1, 2048)
        turn = threading.Lock()
        self._gathered = {name: Gatherer(partial(self._forward, name), turn) for name in LARGE if self._half}

    @classmethod
    def load(cls, folder: ModelFolder, device: str, threads: int | None) -> "TorchEngine":
        """`threads`, if given, holds for the whole process, because PyTorch has one pool."""
        if threads:
            torch.set_num_threads(threads)
        halves = build_halves(read_folder(folder))
        try:
            for half in halves:
                half.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        except (RuntimeError, AssertionError) as error:
            raise ModelError(f"device {device!r} is not available: {str(error).splitlines()[0]}") from error
        return cls(*halves)

    def for_a_lane(self) -> "TorchEngine":
        return self

    def _forward(self, network: str, *inputs: Tensor) -> list[Tensor]:
        half = self._half and network in LARGE
        with torch.autocast(self._device.type, torch.float16) if half else nullcontext():
            outputs = self._modules[network](
                *(x.float() if x.dtype == torch.float16 and not half else x for x in inputs)
            )
        numbered = enumerate([outputs] if isinstance(outputs, Tensor) else outputs)
        return [x if index in LARGE.get(network, ()) else x.float().cpu() for index, x in numbered]

    @torch.inference_mode()
    def run(self, network: str, *inputs: Any) -> list[Any]:
        tensors = (x.tensor if isinstance(x, Held) else torch.tensor(x, device=self._device) for x in inputs)
        outputs = self._gathered.get(network, partial(self._forward, network))(*tensors)
        return [Held(x) if index in LARGE.get(network, ()) else x.numpy() for index, x in enumerate(outputs)]
