"""The detectron2 meta-architecture."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from torch import Tensor, nn

from hts.arrays import Array
from hts.data.batches import CropBatch, SceneBatch, to_device
from hts.errors import ModelError
from hts.io.images import load_image
from hts.loading import module_pipeline
from hts.modeling.l2c2w.losses import recognizer_losses
from hts.modeling.udp.losses import detector_losses
from hts.page import Page
from hts.spotting.layout.assembly import crop_page, rescaled
from hts.spotting.pipeline import Pipeline
from hts.spotting.recognition.language_model import LanguageModel
from hts.spotting.settings import Settings
from hts.training.instances import to_instances

Criterion = Callable[[Any, Any], dict[str, Tensor]]


class HTS(nn.Module):
    """Unified-Detector-Polygon and L2C2W, each with its losses. Either may be None, to train the other alone."""

    def __init__(
        self,
        detector: nn.Module | None,
        recognizer: nn.Module | None,
        detector_criterion: Criterion = detector_losses,
        recognizer_criterion: Criterion = recognizer_losses,
        input_format: str = "RGB",
    ) -> None:
        super().__init__()
        self.detector, self.recognizer = detector, recognizer
        self.detector_criterion, self.recognizer_criterion = detector_criterion, recognizer_criterion
        self.input_format = input_format  # Of tensors: "RGB", or "BGR".
        self.pipeline_settings = Settings()
        self.language_model: LanguageModel | None = None

    def forward(self, batched_inputs: list[Any]) -> dict[str, Tensor] | list[dict[str, Any]]:
        """In training, the losses of a list that holds one `SceneBatch` and any number of `CropBatch`.

        In eval mode, `{"instances": Instances, "page": Page}` for each dictionary, which holds:
            "image": a tensor (3, H, W) from 0 to 255 in `input_format`, or an RGB array (H, W, 3); or a "file_name".
            "height", "width": the size that the results are scaled to; by default the image's.
            "crop": true if the whole image is one line.
        """
        if self.training:
            return self._losses(batched_inputs)
        pipeline = self.pipeline()
        pages = [self._page(pipeline, record) for record in batched_inputs]
        return [{"instances": to_instances(page), "page": page} for page in pages]

    def pipeline(self) -> Pipeline:
        if self.detector is None or self.recognizer is None:
            raise ModelError("spotting needs both a detector and a recognizer")
        return module_pipeline(self.detector, self.recognizer, self.pipeline_settings, self.language_model)

    def _losses(self, batches: list[Any]) -> dict[str, Tensor]:
        device = next(self.parameters()).device
        moved = [to_device(batch, device) for batch in batches]
        losses = {}
        if self.detector is not None:
            [scenes] = [batch for batch in moved if isinstance(batch, SceneBatch)]
            losses.update(self.detector_criterion(self.detector, scenes))
        if self.recognizer is not None:
            losses.update(self.recognizer_criterion(self.recognizer, [b for b in moved if isinstance(b, CropBatch)]))
        return losses

    def _image(self, record: dict[str, Any]) -> Array:
        image = record["image" if "image" in record else "file_name"]
        if isinstance(image, Tensor):
            image = image.detach().float().round().clamp(0, 255).byte().permute(1, 2, 0).cpu().numpy()
            image = image[..., ::-1] if self.input_format == "BGR" else image
        return load_image(image)

    def _page(self, pipeline: Pipeline, record: dict[str, Any]) -> Page:
        image = self._image(record)
        height, width = image.shape[:2]
        size = int(record.get("width") or width), int(record.get("height") or height)
        page = crop_page(pipeline.read([image])[0], width, height) if record.get("crop") else pipeline.spot(image)
        return replace(rescaled(page, *size), source=record.get("file_name"))
