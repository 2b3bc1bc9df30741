"""The default detector: dense proposals, refined by queries, at as many scales as the image calls for."""

import itertools

import cv2
import numpy as np

from hts.arrays import Array
from hts.geometry import bezier
from hts.geometry.images import resize
from hts.spotting.detection.blank import on_ink_only
from hts.spotting.detection.proposals import propose
from hts.spotting.detection.scales import detect_at_all_scales
from hts.spotting.engine import Engine
from hts.spotting.layout.paragraphs import linked_groups, pair_geometry
from hts.spotting.layout.scores import logistic
from hts.spotting.settings import Settings
from hts.structures import TextLines

TILE_SIDE, TILE_OVERLAP = 1536, 96  # In pixels. A larger pass runs in tiles.
SIZE_MULTIPLE = 32  # Of the network's input.
MIN_LINE_HEIGHT = 2  # In pixels of the pass.


class DenseDetector:
    """A `Detector` around the networks "dense", "queries" and "layout".

    `skip_blank` leaves blank paper out. On a GPU that would cost more, in copying features to the host, than it saves.
    """

    def __init__(self, engine: Engine, settings: Settings, skip_blank: bool = True) -> None:
        self.engine, self.settings, self.skip_blank = engine, settings, skip_blank

    def detect(self, image: Array, scale: float | None = None) -> TextLines:
        if scale is None:
            return detect_at_all_scales(self._one_pass, image, self.settings)
        return self._one_pass(image, scale)

    def group(self, lines: TextLines) -> list[list[int]]:
        nearest, geometry, linkable = pair_geometry(lines.curves)
        [logits] = self.engine.run("layout", lines.embeddings, nearest.astype(np.int64), geometry)
        return linked_groups(nearest, logits, linkable, self.settings.min_affinity)

    def _one_pass(self, image: Array, scale: float) -> TextLines:
        # Resize, and pad evenly to the network's multiple with the colour of the rim.
        size = np.maximum(1, np.round(np.multiply(image.shape[1::-1], scale))).astype(int)
        view = resize(image, *size.tolist())
        rim = np.median(np.concatenate([view[0], view[-1], view[:, 0], view[:, -1]]), 0)
        padding = -size % SIZE_MULTIPLE + SIZE_MULTIPLE * (size < 3 * SIZE_MULTIPLE)
        (left, top), (right, bottom) = (padding // 2).tolist(), (padding - padding // 2).tolist()
        view = cv2.copyMakeBorder(view, top, bottom, left, right, cv2.BORDER_CONSTANT, value=rim.tolist())

        core, fields, fine, coarse = on_ink_only(self._dense_maps, view) if self.skip_blank else self._dense_maps(view)
        proposals, _ = propose(core[0], fields[0], self.settings.min_pixel_score)
        if not len(proposals):
            return TextLines.from_curves(proposals)
        curves, logits, embeddings = self.engine.run("queries", fine, coarse, proposals.astype(np.float32))
        scores, flip_scores, vertical_scores = logistic(logits).T
        lines = TextLines.from_curves(
            (curves - (left, top)) * (image.shape[1::-1] / size),
            scores=scores,
            flip_scores=flip_scores,
            vertical_scores=vertical_scores,
            embeddings=embeddings,
        )
        return lines[(scores > self.settings.min_detection_score) & (bezier.size(curves)[1] > MIN_LINE_HEIGHT)]

    def _dense_maps(self, view: Array) -> list[Array]:
        """Tiles are joined before any line is proposed, so no line is cut in two."""
        height, width = view.shape[:2]
        if height * width <= TILE_SIDE**2:
            return self.engine.run("dense", view[None])
        maps: list[Array] = []
        step = TILE_SIDE - 2 * TILE_OVERLAP
        for y, x in itertools.product(range(0, height, step), range(0, width, step)):
            top, left = max(0, y - TILE_OVERLAP), max(0, x - TILE_OVERLAP)
            tile = np.ascontiguousarray(view[top : y + step + TILE_OVERLAP, left : x + step + TILE_OVERLAP])
            for index, part in enumerate(map(np.asarray, self.engine.run("dense", tile[None]))):
                stride = len(tile) // part.shape[-2]
                if index == len(maps):
                    maps.append(np.empty((*part.shape[:-2], height // stride, width // stride), part.dtype))
                inner = part[..., (y - top) // stride :, (x - left) // stride :][
                    ..., : step // stride, : step // stride
                ]
                maps[index][..., y // stride : (y + step) // stride, x // stride : (x + step) // stride] = inner
        return maps
