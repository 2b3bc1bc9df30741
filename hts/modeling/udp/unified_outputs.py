"""What the Unified Detector gives. Dimensions are as in `unified`."""

from typing import NamedTuple

from torch import Tensor

from hts.modeling.udp.queries import centre_and_size

NO_OBJECT, TEXT, BACKGROUND_CLASS = range(3)


class UnifiedOutputs(NamedTuple):
    classes: Tensor  # (B, N, 3) logits.
    masks: Tensor  # (B, N, H/4, W/4) logits, for a softmax over the queries.
    pixels: Tensor  # (B, E, H/4, W/4), of unit length.
    semantic: Tensor  # (B, H/4, W/4), the logit of being text.
    grouping: Tensor  # (B, N, 128), of unit length: the affinity of two lines is their cosine.
    box: Tensor | None  # (B, N, 4) as (x0, y0, x1, y1), from LSDM only.
    points: Tensor | None  # (B, N, 2, 4, 2): in the box's frame from LSDM, else in the picture's; None for "mask".

    def curves(self) -> Tensor | None:
        """(B, N, 2, 4, 2) in the picture's frame."""
        if self.box is None or self.points is None:
            return self.points
        centre, size = centre_and_size(self.box.flatten(0, 1), least=1e-4)
        return (self.points.flatten(0, 1) * size + centre).reshape(self.points.shape)
