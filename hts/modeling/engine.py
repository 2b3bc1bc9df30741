"""The PyTorch engine, and the tensor-in, tensor-out networks that both engines run."""

import torch
from torch import Tensor, nn

from hts.arrays import Array
from hts.errors import ModelError
from hts.modeling.l2c2w.recognizer import Recognizer
from hts.modeling.udp.detector import Detector
from hts.modeling.weights import build_halves, read_folder
from hts.spotting.model_folder import ModelFolder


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


class TorchEngine:
    """Runs modules that are in eval mode, on the device that they are on."""

    workers = 1

    def __init__(self, detector: nn.Module, recognizer: nn.Module) -> None:
        self._networks = networks(detector, recognizer)
        self._device = next(recognizer.parameters()).device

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

    @torch.inference_mode()
    def run(self, network: str, *inputs: Array) -> list[Array]:
        outputs = self._networks[network](*(torch.tensor(array, device=self._device) for array in inputs))
        return [output.cpu().numpy() for output in ([outputs] if isinstance(outputs, Tensor) else outputs)]
