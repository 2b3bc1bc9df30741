"""detectron2's ResNet without detectron2, so that an exported model of the paper's kind needs only PyTorch."""

from types import SimpleNamespace

import torch.nn.functional as F
from torch import Tensor, nn

STAGES = {"res2": 1, "res3": 2, "res4": 2, "res5": 2}  # With the stride of each one's first block.
NORM_GROUPS = 32


class NormedConv(nn.Conv2d):
    """Shaped like the convolution `name` in `state`, with the batch norm or group norm that follows it."""

    def __init__(self, state: dict[str, Tensor], name: str, inputs: int, stride: int = 1) -> None:
        outputs, per_group, kernel, _ = state[f"{name}.weight"].shape
        super().__init__(inputs, outputs, kernel, stride, kernel // 2, groups=inputs // per_group, bias=False)
        self.norm = (
            nn.BatchNorm2d(outputs) if f"{name}.norm.running_mean" in state else nn.GroupNorm(NORM_GROUPS, outputs)
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(super().forward(x))


class Block(nn.Module):
    """A basic block of two convolutions, or a bottleneck of three."""

    def __init__(self, state: dict[str, Tensor], name: str, inputs: int, stride: int, stride_in_1x1: bool) -> None:
        super().__init__()
        bottleneck = f"{name}.conv3.weight" in state
        strided = 2 if bottleneck and not stride_in_1x1 else 1
        self.shortcut = (
            NormedConv(state, f"{name}.shortcut", inputs, stride) if f"{name}.shortcut.weight" in state else None
        )
        self.names, self.channels = [f"conv{number}" for number in range(1, 3 + bottleneck)], inputs
        for number, own in enumerate(self.names, 1):
            convolution = NormedConv(state, f"{name}.{own}", self.channels, stride if number == strided else 1)
            self.add_module(own, convolution)
            self.channels = convolution.out_channels

    def forward(self, x: Tensor) -> Tensor:
        y = self.get_submodule(self.names[0])(x)
        for name in self.names[1:]:
            y = self.get_submodule(name)(y.relu())
        return (y + (self.shortcut(x) if self.shortcut else x)).relu()


class ResNet(nn.Module):
    """The network that the weights in `state` belong to, which it does not load. Raises KeyError if they are not
    a ResNet's.
    """

    def __init__(self, state: dict[str, Tensor], stride_in_1x1: bool) -> None:
        super().__init__()
        self.stem = nn.ModuleDict({"conv1": NormedConv(state, "stem.conv1", 3, 2)})
        channels, self._shapes = len(state["stem.conv1.weight"]), {}
        for stage, stride in STAGES.items():
            blocks = nn.Sequential()
            while not blocks or f"{stage}.{len(blocks)}.conv1.weight" in state:
                block = Block(state, f"{stage}.{len(blocks)}", channels, 1 if blocks else stride, stride_in_1x1)
                blocks.append(block)
                channels = block.channels
            self.add_module(stage, blocks)
            self._shapes[stage] = SimpleNamespace(channels=channels)

    def output_shape(self) -> dict[str, SimpleNamespace]:
        return self._shapes

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        x, features = F.max_pool2d(self.stem["conv1"](images).relu(), 3, 2, 1), {}
        for stage in STAGES:
            x = features[stage] = self.get_submodule(stage)(x)
        return features


def has_stride_in_1x1(backbone: nn.Module) -> bool:
    """Whether a bottleneck ResNet, this one or detectron2's, strides in its first convolutions, as Caffe's did."""
    strided = (module for module in backbone.modules() if hasattr(module, "conv3"))
    return any(block.get_submodule("conv1").stride != (1, 1) for block in strided)
