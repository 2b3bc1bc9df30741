"""The detectron2 meta-architecture."""

from typing import Any

from torch import Tensor, nn

from hts.errors import ModelError
from hts.io.images import load_image
from hts.modeling.engine import TorchEngine
from hts.modeling.l2c2w.losses import CropBatch, recognizer_losses
from hts.modeling.l2c2w.recognizer import Recognizer
from hts.modeling.udp.detector import Detector
from hts.modeling.udp.losses import SceneBatch, detector_losses
from hts.page import Page
from hts.spotting.pipeline import Pipeline
from hts.spotting.settings import Settings


class HTS(nn.Module):
    """Unified-Detector-Polygon and L2C2W. Either may be None, to train the other alone."""

    def __init__(self, detector: Detector | None, recognizer: Recognizer | None) -> None:
        super().__init__()
        self.detector, self.recognizer = detector, recognizer
        self.pipeline_settings = Settings()

    def forward(self, batched_inputs: list[Any]) -> dict[str, Tensor] | list[dict[str, Page]]:
        """In training, the losses of a list that holds one `SceneBatch` and any number of `CropBatch`.

        In eval mode, `{"page": Page}` for each dictionary, which holds a "file_name" or an RGB "image" (H, W, 3).
        """
        return self._losses(batched_inputs) if self.training else self._pages(batched_inputs)

    def _losses(self, batches: list[Any]) -> dict[str, Tensor]:
        device = next(self.parameters()).device
        moved = [batch._make(x.to(device) if isinstance(x, Tensor) else x for x in batch) for batch in batches]
        losses = {}
        if self.detector is not None:
            [scenes] = [batch for batch in moved if isinstance(batch, SceneBatch)]
            losses.update(detector_losses(self.detector, scenes))
        if self.recognizer is not None:
            losses.update(recognizer_losses(self.recognizer, [b for b in moved if isinstance(b, CropBatch)]))
        return losses

    def _pages(self, records: list[dict[str, Any]]) -> list[dict[str, Page]]:
        if self.detector is None or self.recognizer is None:
            raise ModelError("spotting needs both a detector and a recognizer")
        engine = TorchEngine(self.detector, self.recognizer)
        pipeline = Pipeline(engine, self.recognizer.alphabet, self.pipeline_settings)
        names = [record.get("file_name") for record in records]
        images = (load_image(record["image" if "image" in record else "file_name"]) for record in records)
        return [{"page": pipeline.spot(image, name)} for image, name in zip(images, names, strict=True)]
