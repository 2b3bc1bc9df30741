"""The Unified Detector as the pipeline's `Detector`."""

import cv2
import numpy as np
import torch
from torch import nn

from hts.arrays import Array
from hts.data.batches import PADDING
from hts.geometry import bezier
from hts.geometry.images import resize
from hts.modeling.engine import device_of
from hts.modeling.udp.unified_outputs import TEXT, UnifiedOutputs
from hts.spotting.detection.proposals import FIELD_STRIDE, rightwards
from hts.spotting.layout.paragraphs import connected
from hts.spotting.settings import Settings
from hts.structures import TextLines

MIN_MASK_AREA, MIN_LINE_HEIGHT = 32, 2  # In pixels of the square.


def around_mask(mask: Array) -> Array:
    """Straight curves (2, 4, 2), in pixels, along the least rectangle round the cells of `mask` (H/4, W/4)."""
    (x, y), size, degrees = cv2.minAreaRect(np.argwhere(mask)[:, ::-1].astype(np.float32))
    angle = np.radians(degrees + 90 * (size[0] < size[1]))
    heading = np.array([np.cos(angle), np.sin(angle)])
    centre = np.array([x + 0.5, y + 0.5]) + np.linspace(-0.5, 0.5, 4)[:, None] * max(size) * heading
    return FIELD_STRIDE * bezier.around_centre(centre, np.tile(heading, (4, 1)), np.full(4, max(min(size), 1)))


class UnifiedLineDetector:
    """One pass, over the image resized and padded to a square of `size` pixels."""

    def __init__(self, network: nn.Module, size: int, settings: Settings) -> None:
        self.network, self.size, self.settings = network, size, settings

    @torch.inference_mode()
    def detect(self, image: Array, scale: float | None = None) -> TextLines:
        factor = self.size / max(image.shape[:2])
        width, height = (max(1, round(factor * side)) for side in image.shape[1::-1])
        square = np.full((1, self.size, self.size, 3), PADDING, np.uint8)
        square[0, :height, :width] = resize(image, width, height)
        outputs: UnifiedOutputs = self.network(torch.from_numpy(square).to(device_of(self.network)))

        # Each pixel goes to its likeliest query. A query is a line if it is likely text and has enough pixels.
        best, owner = outputs.masks[0].softmax(0).max(0)
        owners = owner.where(best >= self.settings.min_pixel_score, -1).cpu().numpy()
        scores = outputs.classes[0].softmax(1)[:, TEXT].cpu().numpy()
        area = np.bincount(owners[owners >= 0], minlength=len(scores)) * FIELD_STRIDE**2
        kept = np.flatnonzero((scores >= self.settings.min_detection_score) & (area >= MIN_MASK_AREA))

        if (predicted := outputs.curves()) is None:
            curves = rightwards(np.reshape([around_mask(owners == index) for index in kept], (-1, 2, 4, 2)))
        else:
            curves = predicted[0].cpu().numpy()[kept].astype(float) * self.size
        embeddings = outputs.grouping[0].cpu().numpy()[kept]
        lines = TextLines.from_curves(curves / factor, scores=scores[kept], embeddings=embeddings)
        return lines[bezier.size(curves)[1] > MIN_LINE_HEIGHT]

    def group(self, lines: TextLines) -> list[list[int]]:
        """The affinity of two lines is the cosine of their embeddings."""
        return connected(len(lines), np.argwhere(lines.embeddings @ lines.embeddings.T > self.settings.min_affinity))
