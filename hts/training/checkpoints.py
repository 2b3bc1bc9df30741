"""Checkpoints that describe their own networks, and that are whole or absent."""

from pathlib import Path
from typing import Any

import torch
from detectron2.utils import comm
from detectron2.utils.file_io import PathManager
from fvcore.common.checkpoint import Checkpointer
from torch import nn

from hts.io.atomic import whole_file, write_whole
from hts.modeling.weights import check_fit, load_checkpoint
from hts.runtime.migration import FORMAT_VERSION


class Description:
    """Saves the arguments that rebuild each half of a model, so that `hts export` needs no config."""

    def __init__(self, model: nn.Module) -> None:
        self.settings: dict[str, Any] = {name: half.settings for name, half in model.named_children()}

    def state_dict(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION, **self.settings}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name, settings in self.settings.items():
            check_fit(name, state.get(name, {}), settings)


def last_checkpoint(folder: str) -> str:
    """The path of the run's latest one, or "" if the folder holds no run."""
    return WholeCheckpointer(nn.Module(), folder).get_checkpoint_file()


class WholeCheckpointer(Checkpointer):
    """A checkpoint takes its name once it is whole, and only then does `last_checkpoint` point to it."""

    def __init__(self, model: nn.Module, folder: str, **checkpointables: Any) -> None:
        main = comm.is_main_process()
        super().__init__(model, folder, save_to_disk=main, description=Description(model), **checkpointables)
        self.path_manager = PathManager

    def _load_file(self, path: str) -> dict[str, Any]:
        return load_checkpoint(Path(path))

    def save(self, name: str, **extra: Any) -> None:
        if not self.save_to_disk:
            return
        path = Path(self.save_dir, f"{name}.pth")
        self.logger.info("Saving checkpoint to %s", path)
        for left_by_a_kill in path.parent.glob(".*.partial"):
            left_by_a_kill.unlink()
        states = {key: part.state_dict() for key, part in self.checkpointables.items()}
        with whole_file(path) as stream:
            torch.save({"model": self.model.state_dict(), **states, **extra}, stream)
        write_whole(path.with_name("last_checkpoint"), path.name.encode())
