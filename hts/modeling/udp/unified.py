"""The paper's Unified-Detector-Polygon: learned queries, each with a class, a mask, a layout embedding and curves.

B is the batch, N the queries, D their width and E the width of a pixel's embedding. Masks are at stride 4.
Boxes and curves are in fractions of the square picture's side.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hts.modeling.layers import DecoderLayer, TransformerLayer, feature_pyramid, mlp, sinusoids
from hts.modeling.resnet import has_stride_in_1x1
from hts.modeling.udp.unified_lines import UnifiedLineDetector
from hts.modeling.udp.unified_outputs import UnifiedOutputs
from hts.spotting.settings import Settings

PAPER_SIZE = 1600
PIXEL_MEAN, PIXEL_STD = [123.675, 116.28, 103.53], [58.395, 57.12, 57.375]  # ImageNet's, in RGB.
OUTLINES = "lsdm", "direct", "mask"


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
    """`backbone` is a detectron2 backbone that gives four levels, at strides 4 to 32. Its input is `size` pixels.

    `outline` is "lsdm", "direct" for one head that gives the control points, or "mask" for no curves at all.
    """

    def __init__(
        self,
        backbone: nn.Module,
        size: int = PAPER_SIZE,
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
            "stride_in_1x1": has_stride_in_1x1(backbone),
            "size": size,
            "queries": queries,
            "width": width,
            "pixel_width": pixel_width,
            "decoder_layers": decoder_layers,
            "grouping_layers": grouping_layers,
            "heads": heads,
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
        mean, spread = (x.new_tensor(v)[:, None, None] for v in (PIXEL_MEAN, PIXEL_STD))
        features = self.backbone((x - mean) / spread)
        levels = [lateral(features[name]) for name, lateral in zip(self.levels, self.lateral, strict=True)]
        levels = feature_pyramid(levels, list(self.smooth))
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

    def as_detector(self, settings: Settings) -> UnifiedLineDetector:
        return UnifiedLineDetector(self, self.size, settings)

    def _outlines(self, queries: Tensor) -> tuple[Tensor | None, Tensor | None]:
        if self.shape_head is None:
            return None, None
        points = self.shape_head(queries).unflatten(-1, (2, 4, 2))
        if self.location_head is None:
            return None, points + 0.5
        centre, size = (self.location_head(queries) - queries.new_tensor([0, 0, 1, 2])).sigmoid().chunk(2, -1)
        return torch.cat([centre - size / 2, centre + size / 2], -1), points
