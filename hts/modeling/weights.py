"""Reading the two halves of a model from model folders and training checkpoints."""

import pickle
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.torch
import torch
import yaml
from torch import Tensor, nn

from hts.errors import ModelError
from hts.modeling.l2c2w.growth import grow
from hts.modeling.l2c2w.recognizer import Recognizer
from hts.modeling.l2c2w.stepwise import StepwiseRecognizer
from hts.modeling.resnet import ResNet
from hts.modeling.udp.detector import Detector
from hts.modeling.udp.unified import PAPER_SIZE, UnifiedDetector
from hts.runtime.cores import available_cores
from hts.runtime.migration import check_version, migrate_checkpoint, migrate_state
from hts.runtime.model_folder import DESCRIPTION, HALVES, SHIPPED, WEIGHTS, ModelFolder
from hts.spotting.recognition.language_model import LanguageModel
from hts.spotting.settings import PAPER_SETTINGS, Settings

PAPER_KINDS = "unified", "stepwise"


class Half(NamedTuple):
    settings: dict[str, Any]  # The arguments that rebuild the network, and its "kind" unless it is the default one.
    state: dict[str, Tensor]


def _within(state: dict[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {key.removeprefix(prefix): value for key, value in state.items() if key.startswith(prefix)}


def _split(description: dict[str, Any], state: dict[str, Tensor]) -> dict[str, Half]:
    return {name: Half(description[name], _within(state, f"{name}.")) for name in HALVES if name in description}


def read_folder(folder: ModelFolder) -> dict[str, Half]:
    return _split(folder.halves, migrate_state(safetensors.torch.load(folder.files[WEIGHTS])))


def load_checkpoint(path: Path) -> dict[str, Any]:
    """All that `train_net.py` saved, in the current format."""
    try:
        saved = torch.load(path, map_location="cpu", weights_only=True)
        check_version(saved["description"]["format_version"], path)
        return migrate_checkpoint(saved, _configured_size(path.with_name("config.yaml")))
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}") from error
    except (pickle.UnpicklingError, RuntimeError, EOFError, KeyError, IndexError, TypeError) as error:
        raise ModelError(f"{path}: not a whole checkpoint from train_net.py") from error


def _configured_size(config: Path) -> int:
    """`model.detector.size` in a run's saved config, or else the paper's."""
    with suppress(OSError, yaml.YAMLError, KeyError, TypeError, ValueError):
        return int(yaml.load(config.read_bytes(), yaml.BaseLoader)["model"]["detector"]["size"])
    return PAPER_SIZE


def read_checkpoint(path: Path) -> dict[str, Half]:
    saved = load_checkpoint(path)
    return _split(saved["description"], saved["model"])


def resolve(source: str | Path) -> Path:
    return SHIPPED if source == "shipped" else Path(source)


def read_halves(sources: Iterable[str | Path]) -> dict[str, Half]:
    """Each half from the last source that has it. A source is a model folder, a checkpoint or "shipped"."""
    halves = {}
    for path in map(resolve, sources):
        halves.update(read_folder(ModelFolder.open(path)) if path.is_dir() else read_checkpoint(path))
    return halves


def _is_papers(halves: Mapping[str, dict[str, Any]]) -> bool:
    return any(settings.get("kind") in PAPER_KINDS for settings in halves.values())


def inherited(
    sources: Iterable[str | Path], halves: Mapping[str, dict[str, Any]]
) -> tuple[Settings, LanguageModel | None]:
    """The thresholds and language model for networks with these settings.

    They are those of the last model folder among the sources, or else the shipped model's. What was fitted to the
    default networks does not pass to the paper's, nor the other way.
    """
    for path in reversed([SHIPPED, *map(resolve, sources)]):
        if (path / DESCRIPTION).exists() and _is_papers((folder := ModelFolder.open(path)).halves) == _is_papers(
            halves
        ):
            return folder.settings, folder.language_model()
    return PAPER_SETTINGS if _is_papers(halves) else Settings(), None


def check_fit(name: str, saved: dict[str, Any], configured: dict[str, Any]) -> None:
    """The weights must be for the very network configured. Only the `size` of its pictures is free."""
    if differing := sorted(
        k for k in saved.keys() | configured.keys() if k != "size" and saved.get(k) != configured.get(k)
    ):
        was, wanted = ({key: settings.get(key) for key in differing} for settings in (saved, configured))
        raise ModelError(f"the saved {name} has {was}, but the config asks for {wanted}")


def load_half(module: Any, name: str, half: Half) -> None:
    """Load strictly. The module's alphabet may have grown."""
    old, new = half.settings.get("characters", ""), module.settings.get("characters", "")
    if new != old and new.startswith(old):
        half = Half(half.settings | {"characters": new}, grow(half.state, len(new) - len(old)))
    check_fit(name, half.settings, module.settings)
    try:
        module.load_state_dict(half.state)
    except RuntimeError as error:
        raise ModelError(f"the {name}'s weights do not fit its description: {' '.join(str(error).split())}") from error


def _build(name: str, half: Half) -> nn.Module:
    arguments = dict(half.settings)
    match arguments.pop("kind", name):
        case "detector":
            return Detector(**arguments)
        case "recognizer":
            return Recognizer(**arguments)
        case "stepwise":
            return StepwiseRecognizer(**arguments)
        case "unified":
            try:
                backbone = ResNet(_within(half.state, "backbone."), arguments.pop("stride_in_1x1"))
            except KeyError as error:
                raise ModelError("the detector's backbone is not a ResNet, so it runs only in train_net.py") from error
            return UnifiedDetector(backbone, **arguments)
        case kind:
            raise ModelError(f"the {name} is of the kind {kind}, which runs only in train_net.py")


def build_half(name: str, halves: dict[str, Half]) -> Any:
    """In eval mode."""
    if name not in halves:
        raise ModelError(f'no {name} was given: add a checkpoint or model folder that has one, or "shipped"')
    load_half(module := _build(name, halves[name]).eval(), name, halves[name])
    return module


def build_halves(halves: dict[str, Half]) -> tuple[Any, Any]:
    return build_half("detector", halves), build_half("recognizer", halves)


def load_onto(folder: ModelFolder, device: str, threads: int | None) -> tuple[Any, Any]:
    """Both halves, on `device`. `threads`, if given, holds for the whole process, because PyTorch has one pool."""
    torch.set_num_threads(threads or min(torch.get_num_threads(), available_cores()))
    halves = build_halves(read_folder(folder))
    try:
        for half in halves:
            half.to(device, memory_format=torch.channels_last)
    except (RuntimeError, AssertionError) as error:
        raise ModelError(f"device {device!r} is not available: {str(error).splitlines()[0]}") from error
    return halves
