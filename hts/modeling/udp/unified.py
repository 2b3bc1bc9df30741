"""The paper's Unified-Detector-Polygon: learned queries, each with a class, a mask, a layout embedding and curves.

B is the batch, N the queries, D their width and E the width of a pixel's embedding. Masks are at stride 4.
Boxes and curves are in fractions of the square picture's side.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hts.modeling.layers import DecoderLayer, TransformerLayer, mlp, sinusoids
from hts.modeling.udp.queries import centre_and_size

NO_OBJECT, TEXT, BACKGROUND_CLASS = range(3)
OUTLINES = "lsdm", "direct", "mask"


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


def _block(inputs: int, outputs: int, kernel: int) -> nn.Sequential:
    """Group norm, because a GPU holds only one or two pictures of the paper's size."""
    return nn.Sequential(nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2), nn.GroupNorm(8, outputs), nn.ReLU())


def _projection(width: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(width, width), nn.LayerNorm(width), nn.ReLU())


def _positions(features: Tensor) -> Tensor:
    """Codes (1, D, H, W) for the cells of `features` (B, D, H, W), alike at every stride."""
    _, width, rows, columns = features.shape
    y, x = (
        sinusoids((torch.arange(n, device=features.device) + 0.5) * (100 / n), width // 2, 200) for n in (rows, columns)
    )
    return torch.cat([y[:, None].expand(-1, columns, -1), x.expand(rows, -1, -1)], -1).permute(2, 0, 1)[None]


class UnifiedDetector(nn.Module):
    """`backbone` is a detectron2 backbone that gives four levels, at strides 4 to 32. It looks at `size` pixels.

    `outline` is "lsdm", "direct" for one head that gives the control points, or "mask" for no curves at all.
    """

    def __init__(
        self,
        backbone: nn.Module,
        size: int = 1600,
        queries: int = 384,
        width: int = 256,
        pixel_width: int = 128,
        decoder_layers: int = 6,
        grouping_layers: int = 3,
        heads: int = 4,
        outline: str = "lsdm",
    ) -> None:
        super().__init__()
        if outline not in OUTLINES:
            raise ValueError(f"outline is one of {OUTLINES}, not {outline!r}")
        shapes = backbone.output_shape()  # type: ignore[operator]
        self.size, self.outline, self.levels = size, outline, list(shapes)
        self.settings = {
            "kind": "unified",
            "channels": [shape.channels for shape in shapes.values()],
            "sizes": [queries, width, pixel_width, decoder_layers, grouping_layers, heads],
            "outline": outline,
        }
        self.backbone = backbone
        self.lateral = nn.ModuleList(_block(shape.channels, width, 1) for shape in shapes.values())
        self.smooth = nn.ModuleList(_block(width, width, 3) for _ in self.levels[1:])
        self.pixel_head, self.semantic_head = nn.Conv2d(width, pixel_width, 1), nn.Conv2d(width, 1, 1)
        self.query_embedding = nn.Parameter(torch.randn(queries, width))
        self.decoder = nn.ModuleList(DecoderLayer(width, heads) for _ in range(decoder_layers))
        self.norm = nn.LayerNorm(width)
        self.class_head = nn.Sequential(_projection(width), nn.Linear(width, 3))
        self.mask_head = mlp(width, width, pixel_width)
        layers = (TransformerLayer(width, heads, 2 * width) for _ in range(grouping_layers))
        self.grouping = nn.Sequential(_projection(width), *layers, nn.Linear(width, 128))
        self.location_head = mlp(width, width, 4) if outline == "lsdm" else None
        self.shape_head = mlp(width, width, 16, zero=True) if outline != "mask" else None

    def forward(self, images: Tensor) -> UnifiedOutputs:
        """From uint8 RGB (B, S, S, 3), with S a multiple of 32."""
        x = images.permute(0, 3, 1, 2).float()
        mean, spread = (x.new_tensor(v)[:, None, None] for v in ([123.675, 116.28, 103.53], [58.395, 57.12, 57.375]))
        features = self.backbone((x - mean) / spread)
        levels = [lateral(features[name]) for name, lateral in zip(self.levels, self.lateral, strict=True)]
        for index in reversed(range(len(self.smooth))):
            levels[index] = self.smooth[index](levels[index] + F.interpolate(levels[index + 1], scale_factor=2.0))
        memory = (levels[2] + _positions(levels[2])).flatten(2).transpose(1, 2)
        queries = self.query_embedding.expand(len(images), -1, -1)
        for layer in self.decoder:
            queries = layer(queries, memory)
        queries = self.norm(queries)
        pixels = self.pixel_head(levels[0] + _positions(levels[0]))
        masks = torch.einsum("bne,behw->bnhw", self.mask_head(queries), pixels)
        with torch.autocast(x.device.type, enabled=False):  # bf16 would round a coordinate by several pixels.
            box, points = self._outlines(queries.float())
        return UnifiedOutputs(
            self.class_head(queries).float(),
            masks.float(),
            F.normalize(pixels.float(), dim=1),
            self.semantic_head(levels[0])[:, 0].float(),
            F.normalize(self.grouping(queries).float(), dim=-1),
            box,
            points,
        )

    def _outlines(self, queries: Tensor) -> tuple[Tensor | None, Tensor | None]:
        if self.shape_head is None:
            return None, None
        points = self.shape_head(queries).unflatten(-1, (2, 4, 2))
        if self.location_head is None:
            return None, points + 0.5
        centre, size = (self.location_head(queries) - queries.new_tensor([0, 0, 1, 2])).sigmoid().chunk(2, -1)
        return torch.cat([centre - size / 2, centre + size / 2], -1), points
