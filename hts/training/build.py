"""The configured model, with its initial weights."""

import logging
import unicodedata
from typing import Any

import torch
from detectron2.config import instantiate
from omegaconf import OmegaConf

from hts.alphabet import REPLACEMENT, Alphabet
from hts.errors import ModelError
from hts.modeling.weights import Half, inherited, load_half, read_halves
from hts.runtime.model_folder import HALVES
from hts.training.backbones import Backbone, is_backbone, load_backbone, read_backbone
from hts.training.meta_arch import HTS

logger = logging.getLogger("detectron2.hts")


def _listed(cfg: Any) -> list[str]:
    sources = cfg.train.init_checkpoint or []
    return [sources] if isinstance(sources, str) else list(sources)


def model_sources(cfg: Any) -> list[str]:
    """The model folders and checkpoints in `train.init_checkpoint`."""
    return [source for source in _listed(cfg) if not is_backbone(source)]


def _alphabet(cfg: Any, saved: dict[str, Half]) -> str:
    """That of the initial weights, or else the config's, followed by the characters to add."""
    start = saved["recognizer"].settings["characters"] if "recognizer" in saved else cfg.train.alphabet
    wanted = cfg.train.add_characters + (instantiate(cfg.train.add_from).characters() if cfg.train.add_from else "")
    wanted, known = unicodedata.normalize("NFC", wanted).replace(REPLACEMENT, ""), Alphabet(start)
    if added := "".join(c for c in dict.fromkeys(wanted) if c not in known and not c.isspace()):
        logger.info("The alphabet grows by %d characters: %s", len(added), added)
    elif cfg.train.add_characters:
        logger.info("The alphabet already has those characters.")
    return start + added


def _follow_weights(cfg: Any, backbone: Backbone) -> None:
    """Give a configured ResNet the strides that its weights were trained with, and batch norm if they have it."""
    for part in ("stem", "stages"):
        node = OmegaConf.select(cfg, f"model.detector.backbone.{part}")
        if OmegaConf.is_dict(node):
            if node.get("norm") == "GN" and backbone.has_batch_norm:
                node.norm = "FrozenBN"
            if "stride_in_1x1" in node:
                node.stride_in_1x1 = backbone.stride_in_1x1


def build_model(cfg: Any, checkpoint: str = "") -> HTS:
    """On its device, with the weights of `train.init_checkpoint`, and over those any in `checkpoint`."""
    sources = model_sources(cfg) + [checkpoint] * bool(checkpoint)
    saved, pickles = read_halves(sources), list(filter(is_backbone, _listed(cfg)))
    if "alphabet" in cfg.train:
        cfg.train.alphabet = _alphabet(cfg, saved)
    backbone = None
    if "detector" in saved and saved["detector"].settings.get("kind") == "unified":
        settings, state = saved["detector"]
        _follow_weights(
            cfg, Backbone({k.removeprefix("backbone."): x for k, x in state.items()}, settings["stride_in_1x1"])
        )
    elif pickles and cfg.model.get("detector"):
        if "backbone" not in cfg.model.detector or isinstance(cfg.model.detector.backbone, str):
            raise ModelError(
                f"{pickles[-1]}: is for a detectron2 backbone; this detector takes model.detector.pretrained"
            )
        _follow_weights(cfg, backbone := read_backbone(pickles[-1]))

    model: HTS = instantiate(cfg.model)
    halves: dict[str, Any] = {name: half for name, half in model.named_children() if name in HALVES}
    for name, half in halves.items():
        if name == "detector" and backbone:
            load_backbone(half.backbone, backbone, pickles[-1])
        elif name in saved:
            load_half(half, name, saved[name])
        elif sources:
            raise ModelError(f'train.init_checkpoint has no {name}: give a list, such as ["shipped", ...]')
    model.pipeline_settings, model.language_model = inherited(sources, {name: x.settings for name, x in halves.items()})
    device = cfg.train.device
    if device == "auto":
        device = "cuda" if torch.cuda.is_available() else "cpu"
    return model.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
