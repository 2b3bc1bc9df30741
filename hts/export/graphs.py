"""ONNX graphs of the default networks, which point into the weights' file."""

import io
import json
import warnings
from typing import cast

import onnx
import torch
from torch import Tensor, nn

from hts.modeling.l2c2w.recognizer import Recognizer
from hts.modeling.udp.detector import Detector
from hts.runtime.model_folder import WEIGHTS
from hts.spotting.engine import NETWORKS
from hts.spotting.layout.paragraphs import NEIGHBOURS, PAIR_FEATURES

VARYING = {  # The axes of each input whose size varies.
    "images": (1, 2),
    "fine": (2, 3),
    "coarse": (2, 3),
    "proposals": (0,),
    "embeddings": (0,),
    "nearest": (0,),
    "geometry": (0,),
    "crops": (0, 2),
    "features": (0, 1),
    "drafted": (0, 1),
    "frames": (0, 1),
    "previous": (0, 1),
}


def onnx_graphs(whole: nn.ModuleDict, weights: bytes) -> dict[str, bytes]:
    """A file for each network of the default "detector" and "recognizer", whose state is saved in `weights`."""
    detector, recognizer = cast(Detector, whole["detector"]), cast(Recognizer, whole["recognizer"])
    names = {tensor.data_ptr(): key for key, tensor in whole.state_dict().items()}
    examples, files = _examples(detector, recognizer), {}
    for name, network in (detector.networks() | recognizer.networks()).items():
        graph = _trace(network.eval(), {key: examples[key] for key in NETWORKS[name]})
        keys = {key: names[tensor.data_ptr()] for key, tensor in network.state_dict().items()}
        _point_at_weights(graph, keys, weights)
        files[f"{name}.onnx"] = graph.SerializeToString()
    return files


@torch.no_grad()
def _examples(detector: Detector, recognizer: Recognizer) -> dict[str, Tensor]:
    images, crops = torch.zeros(1, 64, 96, 3, dtype=torch.uint8), torch.zeros(2, 32, 48, dtype=torch.uint8)
    *_, fine, coarse = detector.dense(images)
    features, log_probs = recognizer.encoder(crops)
    return {
        "images": images,
        "fine": fine,
        "coarse": coarse,
        "proposals": torch.arange(48.0).reshape(3, 2, 4, 2),
        "embeddings": torch.zeros(3, detector.layout.project.in_features),
        "nearest": torch.zeros(3, NEIGHBOURS, dtype=torch.int64),
        "geometry": torch.zeros(3, NEIGHBOURS, PAIR_FEATURES),
        "crops": crops,
        "features": features,
        "drafted": log_probs[:, :5],
        "frames": torch.zeros(2, 5, dtype=torch.int64),
        "previous": torch.zeros(2, 5, dtype=torch.int64),
    }


def _trace(network: nn.Module, inputs: dict[str, Tensor]) -> onnx.ModelProto:
    """Nothing is folded, so that the graph's weights stay those of the modules. ONNX Runtime folds on loading."""
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            tuple(inputs.values()),
            buffer,  # type: ignore[arg-type]
            input_names=list(inputs),
            dynamic_axes={name: {axis: f"{name}_{axis}" for axis in VARYING[name]} for name in inputs},
            opset_version=17,
            do_constant_folding=False,
            dynamo=False,
        )
    return onnx.load_from_string(buffer.getvalue())


def _point_at_weights(model: onnx.ModelProto, keys: dict[str, str], weights: bytes) -> None:
    """Replace the graph's matrices by references into the safetensors file, where `keys` gives their names."""
    start = 8 + int.from_bytes(weights[:8], "little")
    header = json.loads(weights[8:start])
    for tensor in model.graph.initializer:
        if len(tensor.dims) > 1:
            name, (begin, end) = tensor.name, header[keys[tensor.name]]["data_offsets"]
            onnx.external_data_helper.set_external_data(tensor, WEIGHTS, start + begin, end - begin)
            tensor.ClearField("raw_data")
            tensor.name, tensor.data_type = f"{name}.half", onnx.TensorProto.FLOAT16
            model.graph.node.insert(0, onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT))
