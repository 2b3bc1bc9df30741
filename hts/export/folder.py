"""Writing a model folder."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import safetensors.torch
from torch import nn

from hts.errors import ModelError
from hts.export.graphs import onnx_graphs
from hts.modeling.weights import build_halves, inherited, read_halves
from hts.runtime.model_folder import HALVES, LANGUAGE_MODEL, WEIGHTS, ModelFolder


def export(sources: Sequence[str | Path], path: Path, int8: Sequence[str] = ()) -> None:
    """Write the halves that `read_halves` finds in `sources` as a model folder.

    The default networks also get ONNX graphs. With sample images or folders in `int8`, the recognizer's are quantized.
    """
    modules = dict(zip(HALVES, build_halves(read_halves(sources)), strict=True))
    whole, halves = nn.ModuleDict(modules), {name: module.settings for name, module in modules.items()}
    # Matrices are stored in half precision; biases and running statistics need the range of float32.
    state = {key: (x.half() if x.ndim > 1 else x).contiguous() for key, x in whole.state_dict().items()}
    files = {WEIGHTS: safetensors.torch.save(state)}
    if not any("kind" in settings for settings in halves.values()):
        files |= onnx_graphs(whole, files[WEIGHTS])
    settings, language_model = inherited(sources, halves)
    if language_model:
        files[LANGUAGE_MODEL] = language_model.to_bytes()
    folder = ModelFolder(path, halves, settings, files)
    if int8:
        from hts.export.quantize import int8_graphs

        if not folder.has_graphs:
            raise ModelError("--int8 is for the default networks only, since the paper's run on PyTorch")
        folder = replace(folder, files=files | int8_graphs(folder, int8))
    folder.save()
