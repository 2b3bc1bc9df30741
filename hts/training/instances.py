"""A Page as detectron2's `Instances`."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from detectron2.structures import Boxes, Instances, PolygonMasks

from hts.geometry.polygons import bounds
from hts.page import Page


class Texts(tuple[str, ...]):
    """Strings that `Instances` can index by a mask or by indices, and concatenate."""

    def __getitem__(self, which: Any) -> Any:
        if isinstance(which, int):
            return super().__getitem__(which)
        return Texts(map(super().__getitem__, torch.arange(len(self))[which].tolist()))

    @staticmethod
    def cat(parts: Iterable[Sequence[str]]) -> "Texts":
        return Texts(text for part in parts for text in part)


def to_instances(page: Page) -> Instances:
    """One instance for each word. `line_ids` and `paragraph_ids` index `page.lines` and `page.paragraphs`."""
    words, lines = page.words, page.lines
    polygons = [np.array(word.polygon) for word in words]
    return Instances(
        (page.height, page.width),
        pred_boxes=Boxes(torch.as_tensor(np.reshape(list(map(bounds, polygons)), (-1, 4)), dtype=torch.float32)),
        pred_polygons=PolygonMasks([[polygon.ravel()] for polygon in polygons]),
        pred_texts=Texts(word.text for word in words),
        pred_classes=torch.zeros(len(words), dtype=torch.int64),
        scores=torch.tensor([word.score for word in words]),
        line_ids=torch.tensor([i for i, line in enumerate(lines) for _ in line.words], dtype=torch.int64),
        paragraph_ids=torch.tensor([i for i, p in enumerate(page.paragraphs) for _ in p.words], dtype=torch.int64),
    )
