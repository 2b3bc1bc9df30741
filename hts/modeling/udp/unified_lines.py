"""From the Unified Detector's outputs to lines and paragraphs."""

import cv2
import numpy as np
import torch

from hts.arrays import Array
from hts.geometry import bezier
from hts.modeling.udp.unified import TEXT, UnifiedDetector
from hts.spotting import layout
from hts.spotting.detection import Lines, resize
from hts.spotting.proposals import FIELD_STRIDE, rightwards

PADDING = 127
PIXEL, LINE, AREA, AFFINITY = 0.4, 0.5, 32, 0.5  # The least chances, area in pixels, and cosine.


def _around_mask(mask: Array) -> Array:
    """Straight curves (2, 4, 2), in pixels, along the least rectangle round the cells of `mask` (H/4, W/4)."""
    (x, y), size, degrees = cv2.minAreaRect(np.argwhere(mask)[:, ::-1].astype(np.float32))
    angle = np.radians(degrees + 90 * (size[0] < size[1]))
    heading = np.array([np.cos(angle), np.sin(angle)])
    centre = np.array([x + 0.5, y + 0.5]) + np.linspace(-0.5, 0.5, 4)[:, None] * max(size) * heading
    return FIELD_STRIDE * bezier.around_centre(centre, np.tile(heading, (4, 1)), np.full(4, max(min(size), 1)))


@torch.inference_mode()
def find_lines(detector: UnifiedDetector, image: Array) -> Lines:
    """The lines in a uint8 RGB image (H, W, 3), which is resized and padded to the detector's square."""
    scale = detector.size / max(image.shape[:2])
    width, height = (max(1, round(scale * side)) for side in image.shape[1::-1])
    square = np.full((1, detector.size, detector.size, 3), PADDING, np.uint8)
    square[0, :height, :width] = resize(image, width, height)
    outputs = detector(torch.from_numpy(square).to(detector.query_embedding.device))
    surest, owner = outputs.masks[0].softmax(0).max(0)
    owners = owner.where(surest >= PIXEL, -1).cpu().numpy()
    chance = outputs.classes[0].softmax(1)[:, TEXT].cpu().numpy()
    area = np.bincount(owners[owners >= 0], minlength=len(chance)) * FIELD_STRIDE**2
    kept = np.flatnonzero((chance >= LINE) & (area >= AREA))
    if (predicted := outputs.curves()) is None:
        curves = rightwards(np.reshape([_around_mask(owners == index) for index in kept], (-1, 2, 4, 2)))
    else:
        curves = predicted[0].cpu().numpy()[kept].astype(float) * detector.size
    chances = np.c_[chance[kept], np.zeros((len(kept), 2))]
    lines = Lines(curves / scale, chances, outputs.grouping[0].cpu().numpy()[kept], bezier.size(curves)[1])
    return lines.take(lines.seen_height > 2)


def link_lines(embeddings: Array) -> list[list[int]]:
    """Paragraphs, as lists of indices into the lines' layout embeddings (N, 128)."""
    everyone = np.tile(np.arange(len(embeddings)), (len(embeddings), 1))
    return layout.group(everyone, embeddings @ embeddings.T - AFFINITY, everyone != everyone.T, 0.5)
