"""Reading the two halves of a model from model folders and training checkpoints."""

import pickle
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.torch
import torch
from torch import Tensor, nn

from hts.errors import ModelError
from hts.modeling.l2c2w.growth import grow
from hts.modeling.l2c2w.recognizer import Recognizer
from hts.modeling.udp.detector import Detector
from hts.spotting.model_folder import DESCRIPTION, SHIPPED, WEIGHTS, ModelFolder
from hts.spotting.settings import Settings
from hts.spotting.spelling import Spelling

CHECKPOINT_VERSION = 1
HALVES = "detector", "recognizer"


class Half(NamedTuple):
    settings: dict[str, Any]
    state: dict[str, Tensor]


def _split(description: dict[str, Any], state: dict[str, Tensor]) -> dict[str, Half]:
    def within(prefix: str) -> dict[str, Tensor]:
        return {key.removeprefix(prefix): value for key, value in state.items() if key.startswith(prefix)}

    return {name: Half(description[name], within(f"{name}.")) for name in HALVES if name in description}


def read_folder(folder: ModelFolder) -> dict[str, Half]:
    return _split(folder.halves, safetensors.torch.load(folder.read(WEIGHTS)))


def read_checkpoint(path: Path) -> dict[str, Half]:
    try:
        saved = torch.load(path, map_location="cpu", weights_only=True)
        description, state = saved["description"], saved["model"]
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}") from error
    except (pickle.UnpicklingError, RuntimeError, EOFError, KeyError, IndexError, TypeError) as error:
        raise ModelError(f"{path}: not a whole checkpoint from train_net.py") from error
    if description["format_version"] != CHECKPOINT_VERSION:
        raise ModelError(
            f"{path}: checkpoint format {description['format_version']!r} is unknown to this release of HTS"
        )
    return _split(description, state)


def resolve(source: str | Path) -> Path:
    return SHIPPED if source == "shipped" else Path(source)


def read_halves(sources: Iterable[str | Path]) -> dict[str, Half]:
    """Each half from the last source that has it. A source is a model folder, a checkpoint or "shipped"."""
    halves = {}
    for path in map(resolve, sources):
        halves.update(read_folder(ModelFolder.open(path)) if path.is_dir() else read_checkpoint(path))
    return halves


def inherited(sources: Iterable[str | Path]) -> tuple[Settings, Spelling | None]:
    """The settings and spelling table of the last model folder among the sources, or else the shipped model's."""
    folders = [path for path in (SHIPPED, *map(resolve, sources)) if (path / DESCRIPTION).exists()]
    if not folders:
        return Settings(), None
    folder = ModelFolder.open(folders[-1])
    return folder.settings, folder.spelling()


def load_half(module: nn.Module, name: str, half: Half) -> None:
    """Load strictly, and only into the network that the weights were made for. Its alphabet may have grown."""
    old, new = half.settings.get("characters", ""), module.settings.get("characters", "")  # type: ignore[operator, union-attr]
    if new != old and new.startswith(old):
        half = Half(half.settings | {"characters": new}, grow(half.state, len(new) - len(old)))
    if module.settings != half.settings:
        raise ModelError(f"the saved {name} is {half.settings}, but the config asks for {module.settings}")
    try:
        module.load_state_dict(half.state)
    except RuntimeError as error:
        raise ModelError(f"the {name}'s weights do not fit its description: {' '.join(str(error).split())}") from error


def build_halves(halves: dict[str, Half]) -> tuple[Detector, Recognizer]:
    """Both halves, in eval mode."""
    for name in HALVES:
        if name not in halves:
            raise ModelError(f'no {name} was given: add a checkpoint or model folder that has one, or "shipped"')
        if "kind" in halves[name].settings:
            raise ModelError(
                f"the {name} is of the kind {halves[name].settings['kind']}, which runs only in train_net.py"
            )
    modules = Detector(**halves["detector"].settings), Recognizer(**halves["recognizer"].settings)
    for name, module in zip(HALVES, modules, strict=True):
        load_half(module.eval(), name, halves[name])
    return modules
