"""Bringing model folders and checkpoints of earlier formats up to date as they are loaded.

Nothing else in HTS knows that there were earlier formats.
"""

import io
from typing import Any, TypeVar

import numpy as np

from hts.errors import ModelError

FORMAT_VERSION = 2  # Of model folders and of checkpoints.
T = TypeVar("T")

_SETTINGS = {
    "first_pass": "first_pass_side",
    "text_height": "target_text_height",
    "core": "min_pixel_score",
    "line": "min_detection_score",
    "link": "min_affinity",
    "keep_line": "min_best_word_score",
    "keep_word": "min_word_score",
}
_SIZES = {
    "unified": "queries width pixel_width decoder_layers grouping_layers heads".split(),
    "stepwise": "height blocks filters expansion width encoder_layers decoder_layers heads".split(),
}


def check_version(version: Any, place: object) -> None:
    if version not in range(1, FORMAT_VERSION + 1):
        raise ModelError(f"{place}: format {version!r} is unknown to this release of HTS")


def migrate_folder(description: dict[str, Any], files: dict[str, bytes]) -> tuple[dict[str, Any], dict[str, bytes]]:
    """The content of `model.json`, and the other files by name."""
    if description["format_version"] == 1:
        old = description["settings"]
        settings = {new: old[name] for name, new in _SETTINGS.items() if name in old}
        if "calibration" in old:  # The first release weighed only five kinds of evidence.
            settings["calibration"] = [*old["calibration"], 0, 0][:7]
        description = description | {"settings": settings}
        if "spelling.npz" in files:  # It held one table, for Latin.
            table = np.load(io.BytesIO(files["spelling.npz"]))
            np.savez(buffer := io.BytesIO(), **{f"LATIN.{name}": table[name] for name in table})
            files = files | {"spelling.npz": buffer.getvalue()}
    return description, files


def migrate_state(state: dict[str, T]) -> dict[str, T]:
    """Weights by name, of any format. A folder's graphs point into its weights' file, which is never rewritten."""
    return {
        name.replace("layout.look.", "layout.project.").replace(".look.", ".cross_attention."): tensor
        for name, tensor in state.items()
    }


def migrate_checkpoint(saved: dict[str, Any], picture_size: int) -> dict[str, Any]:
    """What `train_net.py` saved. `picture_size` is for a paper's detector of format 1, which did not record its own."""
    description = dict(saved["description"])
    if description["format_version"] == 1:
        for name, half in description.items():
            if isinstance(half, dict) and (kind := half.get("kind")) in _SIZES:
                kept = {key: value for key, value in half.items() if key not in ("sizes", "channels")}
                added = {"size": picture_size, "stride_in_1x1": False} if kind == "unified" else {}
                description[name] = kept | added | dict(zip(_SIZES[kind], half["sizes"], strict=True))
    return saved | {"description": description, "model": migrate_state(saved["model"])}
