"""The pipeline around PyTorch modules, of the default kind or the paper's."""

from collections.abc import Iterator
from typing import Protocol, runtime_checkable

from torch import nn

from hts.arrays import Array
from hts.modeling.engine import TorchEngine
from hts.modeling.udp.detector import Detector
from hts.modeling.udp.unified import UnifiedDetector
from hts.modeling.udp.unified_lines import find_lines, link_lines
from hts.spotting.detection import Lines
from hts.spotting.pipeline import Pipeline
from hts.spotting.recognition import Decoded
from hts.spotting.settings import Settings
from hts.spotting.spelling import Spelling


@runtime_checkable
class SelfDecoding(Protocol):
    """A recognizer that reads crops of `height` pixels in its own way, and not as a draft and its check."""

    height: int

    def decode(self, crops: Array) -> Iterator[Decoded]: ...


class ModulePipeline(Pipeline):
    """Each half may be of either kind."""

    def __init__(
        self, detector: nn.Module, recognizer: nn.Module, settings: Settings, spelling: Spelling | None = None
    ) -> None:
        super().__init__(TorchEngine(detector, recognizer), recognizer.alphabet, settings, spelling)  # type: ignore[arg-type]
        self.unified = detector if isinstance(detector, UnifiedDetector) else None
        self.straightens = isinstance(detector, Detector)
        if isinstance(recognizer, SelfDecoding):
            self.reader = self.reader._replace(decode=recognizer.decode, height=recognizer.height)

    def detect(self, image: Array) -> Lines:
        return find_lines(self.unified, image) if self.unified else super().detect(image)

    def link(self, embeddings: Array, curves: Array) -> list[list[int]]:
        return link_lines(embeddings) if self.unified else super().link(embeddings, curves)
