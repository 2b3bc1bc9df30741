"""The detectron2 meta-architecture."""

from typing import Any

import torch
from torch import Tensor, nn

from hts.modeling.l2c2w.losses import CropBatch, recognizer_losses
from hts.modeling.l2c2w.recognizer import Recognizer
from hts.modeling.udp.losses import detector_losses


class HTS(nn.Module):
    def __init__(self, detector: Any, recognizer: Recognizer | None) -> None:
        super().__init__()
        self.detector, self.recognizer = detector, recognizer

    def forward(self, batched_inputs: list[Any]) -> Any:
        if self.detector: return detector_losses(self.detector, batched_inputs[0])
        return recognizer_losses(self.recognizer, batched_inputs)
