"""Checkpoints that describe their own networks."""

from typing import Any

from detectron2.utils import comm
from detectron2.utils.file_io import PathManager
from fvcore.common.checkpoint import Checkpointer
from torch import nn

from hts.errors import ModelError
from hts.modeling.weights import CHECKPOINT_VERSION


class Description:
    """Saves the arguments that rebuild each half of a model, so that `hts export` needs no config."""

    def __init__(self, model: nn.Module) -> None:
        self.settings = {name: half.settings for name, half in model.named_children()}

    def state_dict(self) -> dict[str, Any]:
        return {"format_version": CHECKPOINT_VERSION, **self.settings}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name, settings in self.settings.items():
            if state.get(name) != settings:
                raise ModelError(f"the checkpoint's {name} is {state.get(name)}, but the config asks for {settings}")


def build_checkpointer(model: nn.Module, folder: str, **checkpointables: Any) -> Checkpointer:
    checkpointer = Checkpointer(
        model, folder, save_to_disk=comm.is_main_process(), description=Description(model), **checkpointables
    )
    checkpointer.path_manager = PathManager
    return checkpointer
