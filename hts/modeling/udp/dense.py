"""The backbone, a feature pyramid and the dense head."""

from collections.abc import Sequence
from typing import Any

import timm
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hts.modeling.layers import conv_block, feature_pyramid


class ProposalNetwork(nn.Module):
    """`backbone` names a timm MobileNet or ResNet, and `channels` are the pyramid's at strides 4, 8 and 16."""

    def __init__(self, backbone: str, channels: Sequence[int], pretrained: bool) -> None:
        super().__init__()
        full: Any = timm.create_model(backbone, pretrained=pretrained)
        widths = [info["num_chs"] for info in full.feature_info[1:5]]
        if backbone.startswith("resnet"):
            stem, stages = (
                [full.conv1, full.bn1, full.act1, full.maxpool],
                [getattr(full, f"layer{n}") for n in range(1, 5)],
            )
        else:  # A MobileNet's last block only widens the features for its classifier.
            stem, stages, widths[-1] = [full.conv_stem, full.bn1], full.blocks[:4], full.blocks[4][0].conv.in_channels
        # The stem's edge filters suit text as they are, and its backward pass is among the dearest.
        self.stem, self.backbone = nn.Sequential(*stem).requires_grad_(False), nn.ModuleList(stages)
        outputs = [*channels, channels[-1]]
        self.lateral = nn.ModuleList(conv_block(a, b, 1) for a, b in zip(widths, outputs, strict=True))
        self.narrow = nn.ModuleList(nn.Conv2d(a, b, 1) for a, b in zip(outputs[1:], outputs, strict=False))
        self.smooth = nn.ModuleList(conv_block(width, width) for width in channels)
        self.core, self.fields = nn.Conv2d(channels[0], 4, 3, padding=1), nn.Conv2d(channels[0], 3, 1)
        self.core.bias = nn.Parameter(torch.full((4,), -3.0))
        self.fields.bias = nn.Parameter(torch.tensor([0.5, 0, 3]))

    def train(self, mode: bool = True) -> "ProposalNetwork":
        super().train(mode)
        self.stem.eval()
        return self

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """From uint8 RGB (B, H, W, 3), both sides multiples of 32.

        Returns the core's logits (B, H/2, W/2) and the fields (B, 3, H/4, W/4), both as `proposals`
        describes them, then features at stride 4 and at stride 16.
        """
        x = self.stem((images.permute(0, 3, 1, 2).float() - 115) * (1 / 58))
        levels = []
        for stage, lateral in zip(self.backbone, self.lateral, strict=True):
            x = stage(x)
            levels.append(lateral(x))
        levels = feature_pyramid(levels, list(self.smooth), list(self.narrow))
        core = F.pixel_shuffle(self.core(levels[0]), 2).flatten(1, 2)
        return core.float(), self.fields(levels[0]).float(), levels[0], levels[2]


class DenseMaps(nn.Module):
    """The `ProposalNetwork` as the pipeline runs it, with the core as a probability."""

    def __init__(self, dense: ProposalNetwork) -> None:
        super().__init__()
        self.dense = dense

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        core, *rest = self.dense(images)
        return core.sigmoid(), *rest
