"""The detectron2 meta-architecture."""

from collections.abc import Callable
from typing import Any

from torch import Tensor, nn

from hts.data.batches import CropBatch, SceneBatch
from hts.errors import ModelError
from hts.io.images import load_image
from hts.modeling.l2c2w.losses import recognizer_losses
from hts.modeling.pipeline import ModulePipeline
from hts.modeling.udp.losses import detector_losses
from hts.page import Page
from hts.spotting.settings import Settings
from hts.spotting.spelling import Spelling

Criterion = Callable[[Any, Any], dict[str, Tensor]]


class HTS(nn.Module):
    """Unified-Detector-Polygon and L2C2W, each with its losses. Either may be None, to train the other alone."""

    def __init__(
        self,
        detector: nn.Module | None,
        recognizer: nn.Module | None,
        detector_criterion: Criterion = detector_losses,
        recognizer_criterion: Criterion = recognizer_losses,
    ) -> None:
        super().__init__()
        self.detector, self.recognizer = detector, recognizer
        self.detector_criterion, self.recognizer_criterion = detector_criterion, recognizer_criterion
        self.pipeline_settings = Settings()
        self.spelling: Spelling | None = None

    def forward(self, batched_inputs: list[Any]) -> dict[str, Tensor] | list[dict[str, Page]]:
        """In training, the losses of a list that holds one `SceneBatch` and any number of `CropBatch`.

        In eval mode, `{"page": Page}` for each dictionary, which holds a "file_name" or an RGB "image" (H, W, 3),
        and a true "crop" if the whole image is one line.
        """
        return self._losses(batched_inputs) if self.training else self._pages(batched_inputs)

    def _losses(self, batches: list[Any]) -> dict[str, Tensor]:
        device = next(self.parameters()).device
        moved = [batch._make(x.to(device) if isinstance(x, Tensor) else x for x in batch) for batch in batches]
        losses = {}
        if self.detector is not None:
            [scenes] = [batch for batch in moved if isinstance(batch, SceneBatch)]
            losses.update(self.detector_criterion(self.detector, scenes))
        if self.recognizer is not None:
            losses.update(self.recognizer_criterion(self.recognizer, [b for b in moved if isinstance(b, CropBatch)]))
        return losses

    def _pages(self, records: list[dict[str, Any]]) -> list[dict[str, Page]]:
        if self.detector is None or self.recognizer is None:
            raise ModelError("spotting needs both a detector and a recognizer")
        pipeline = ModulePipeline(self.detector, self.recognizer, self.pipeline_settings, self.spelling)
        pages = []
        for record in records:
            image = load_image(record["image" if "image" in record else "file_name"])
            pages.append((pipeline.spot_crop if record.get("crop") else pipeline.spot)(image, record.get("file_name")))
        return [{"page": page} for page in pages]
