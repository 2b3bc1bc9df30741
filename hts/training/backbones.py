"""detectron2's ImageNet backbones, such as `R-50.pkl`, as initial weights for the paper's detector."""

import pickle
from typing import Any, NamedTuple

import torch
from detectron2.checkpoint.c2_model_loading import convert_basic_c2_names
from detectron2.utils.file_io import PathManager
from torch import Tensor, nn

from hts.errors import ModelError
from hts.modeling.udp.unified import PIXEL_STD

# All that a pickle of arrays needs. Any other name in one could run a program.
_ARRAY_PARTS = {"_reconstruct", "_frombuffer", "scalar", "ndarray", "dtype"}
_CONTAINERS = {("collections", "OrderedDict"), ("_codecs", "encode")}
_STATISTICS = "running_mean", "running_var", "num_batches_tracked"  # Caffe2's files have them folded in.


class Backbone(NamedTuple):
    state: dict[str, Tensor]  # By detectron2's names, for RGB input of unit spread.
    stride_in_1x1: bool

    @property
    def has_batch_norm(self) -> bool:
        return "stem.conv1.norm.running_mean" in self.state


class _ArrayUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in _CONTAINERS and not (module.split(".")[0] == "numpy" and name in _ARRAY_PARTS):
            raise pickle.UnpicklingError(f"it holds a {module}.{name}")
        return super().find_class(module, name)


def is_backbone(source: str) -> bool:
    return source.endswith(".pkl")


def read_backbone(source: str) -> Backbone:
    """From a file or a `detectron2://` address, in Caffe2's names (MSRA) or in detectron2's own (torchvision)."""
    try:
        with PathManager.open(source, "rb") as stream:
            saved = _ArrayUnpickler(stream, encoding="latin1").load()
        arrays = saved.get("model", saved.get("blobs", saved))
        state = {name: torch.as_tensor(x) for name, x in arrays.items() if not name.endswith("_momentum")}
    except OSError as error:
        hint = "; download it and give its path, or start afresh with \"train.init_checkpoint=''\"" * ("://" in source)
        raise ModelError(f"{source}: {error.strerror or error}{hint}") from error
    except (pickle.UnpicklingError, EOFError, AttributeError, TypeError, ValueError, RuntimeError) as error:
        raise ModelError(f"{source}: not one of detectron2's backbones ({error})") from error
    if "conv1_w" not in state:
        return Backbone(
            {name.removeprefix("backbone.").removeprefix("bottom_up."): x for name, x in state.items()}, False
        )
    batch_norm = not any("_gn_" in name for name in state)
    state = dict(zip(convert_basic_c2_names(list(state)), state.values(), strict=True))
    if batch_norm:
        for name, scale in [(name, x) for name, x in state.items() if name.endswith("norm.weight")]:
            state.setdefault(name.replace("weight", "running_mean"), torch.zeros_like(scale))
            state.setdefault(name.replace("weight", "running_var"), torch.ones_like(scale))
    # Caffe's networks took BGR less its mean. The first convolution can take over both differences exactly.
    state["stem.conv1.weight"] = state["stem.conv1.weight"].flip(1) * torch.tensor(PIXEL_STD)[:, None, None]
    return Backbone(state, batch_norm)  # Those trained with group norm also moved the stride.


def load_backbone(module: nn.Module, backbone: Backbone, source: str) -> None:
    """Strictly, but for the classifier, which is left over."""
    wanted = {name: x for name, x in module.state_dict().items() if not name.endswith(_STATISTICS)}
    if unfit := [
        name for name, x in wanted.items() if name not in backbone.state or backbone.state[name].shape != x.shape
    ]:
        raise ModelError(f"{source}: does not fit the configured backbone, at {unfit[0]} and {len(unfit) - 1} more")
    module.load_state_dict(backbone.state, strict=False)
