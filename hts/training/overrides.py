"""Command-line overrides that must name something the config has."""

import difflib
import inspect
import pydoc
from collections.abc import Iterable
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from omegaconf import DictConfig, ListConfig, OmegaConf

from hts.errors import Error

_AS_TYPED = "train.add_characters", "train.alphabet", "train.output_dir", "dataloader.folder"


def _names(node: Any) -> list[str]:
    """What may be set in a node: its keys, and the other arguments of what it calls."""
    if isinstance(node, ListConfig):
        return list(map(str, range(len(node))))
    if not isinstance(node, DictConfig):
        return []
    names = list(map(str, node))
    if target := node.get("_target_"):
        function: Any = pydoc.locate(target) if isinstance(target, str) else target
        parameters = inspect.signature(function).parameters.values()
        names += [p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    return names


def _check(cfg: DictConfig, key: str) -> None:
    parts = key.split(".")
    for depth, part in enumerate(parts):
        parent = ".".join(parts[:depth])
        names = _names(OmegaConf.select(cfg, parent, throw_on_missing=False) if parent else cfg)
        if part not in names:
            close = difflib.get_close_matches(part, names, 1)
            hint = f"; did you mean {'.'.join([*parts[:depth], *close, *parts[depth + 1 :]])}?" if close else ""
            raise Error(f"{key}: {parent or 'the config'} has no {part}{hint}")


def _value(key: str, text: str) -> Any:
    """As detectron2 reads it. What its grammar refuses, such as letters beyond ASCII, is a string as typed."""
    if key in _AS_TYPED and not (len(text) > 1 and text[0] == text[-1] in "'\""):
        return text
    try:
        override = OverridesParser.create().parse_override(f"key={text}")
        return text if override.is_sweep_override() else override.value()
    except HydraException:
        return text


def apply_overrides(cfg: DictConfig, overrides: Iterable[str]) -> DictConfig:
    for override in overrides:
        key, equals, text = override.partition("=")
        if not equals or key.startswith("-"):
            raise Error(f"{override}: expected key=value; flags go before the overrides")
        _check(cfg, key)
        value, old = _value(key, text), OmegaConf.select(cfg, key, throw_on_missing=False)
        if isinstance(value, str) and (isinstance(old, int | float) or (value == "None" and OmegaConf.is_config(old))):
            if value != "None":
                raise Error(f"{key}: expected {'True or False' if isinstance(old, bool) else 'a number'}, not {text!r}")
            value = None
        if isinstance(value, dict):
            for name in value:
                _check(cfg, f"{key}.{name}")
        OmegaConf.update(cfg, key, value, merge=True)
    return cfg
