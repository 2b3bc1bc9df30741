"""Unified-Detector-Polygon."""

from collections.abc import Sequence

from torch import nn

from hts.modeling.engine import TorchEngine, is_accelerated
from hts.modeling.udp.affinity import LayoutHead
from hts.modeling.udp.dense import DenseMaps, ProposalNetwork
from hts.modeling.udp.queries import QueryDecoder, RefinedLines
from hts.spotting.detection.dense import DenseDetector
from hts.spotting.settings import Settings


class Detector(nn.Module):
    """The dense network, query decoder and layout head. `settings` holds the arguments that rebuild it."""

    def __init__(
        self,
        backbone: str = "mobilenetv4_conv_small.e2400_r224_in1k",
        channels: Sequence[int] = (32, 64, 96),
        query_width: int = 128,
        query_layers: int = 1,
        layout_width: int = 64,
        layout_layers: int = 2,
        pretrained: bool = False,
    ) -> None:
        super().__init__()
        self.settings = {
            "backbone": backbone,
            "channels": list(channels),
            "query_width": query_width,
            "query_layers": query_layers,
            "layout_width": layout_width,
            "layout_layers": layout_layers,
        }
        self.dense = ProposalNetwork(backbone, channels, pretrained)
        self.queries = QueryDecoder(channels[0], channels[2], query_width, query_layers)
        self.layout = LayoutHead(query_width, layout_width, layout_layers)

    def networks(self) -> dict[str, nn.Module]:
        """Its share of `hts.spotting.engine.NETWORKS`."""
        return {"dense": DenseMaps(self.dense), "queries": RefinedLines(self.queries), "layout": self.layout}

    def as_detector(self, settings: Settings) -> DenseDetector:
        return DenseDetector(TorchEngine(self.networks()), settings, skip_blank=not is_accelerated(self))
