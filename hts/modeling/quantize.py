"""An int8 graph for the recognizer's encoder, which takes most of the time on a document."""

import logging
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path

import onnx

from hts.arrays import Array
from hts.errors import Error
from hts.io.images import Source, expand, load_pictures
from hts.spotting.model_folder import ModelFolder
from hts.spotting.onnx_engine import OnnxEngine, onnxruntime
from hts.spotting.pipeline import Pipeline

FEWEST_CROPS, MOST_CROPS, FROM_A_PAGE = 50, 1000, 8  # The last is in batches.


class _Recorder(OnnxEngine):
    seen: list[Array]

    def run(self, network: str, *inputs: Array) -> list[Array]:
        if network == "encoder":
            self.seen.append(inputs[0])
        return super().run(network, *inputs)


def _sample_crops(folder: ModelFolder, sources: Iterable[Source]) -> list[Array]:
    """Batches (B, 32, W) that the encoder is given in these images."""
    engine, batches = _Recorder(folder, 1), list[Array]()
    for picture in (picture for source in expand(sources) for picture in load_pictures(source)):
        engine.seen = []
        Pipeline(engine, folder.alphabet, folder.settings).find(picture.pixels)
        batches += engine.seen[:: 1 + len(engine.seen) // FROM_A_PAGE]
        if sum(map(len, batches)) > MOST_CROPS:
            break
    if (count := sum(map(len, batches))) < FEWEST_CROPS:
        raise Error(f"int8 needs images with at least {FEWEST_CROPS} lines of text in all, and these gave {count}")
    return batches


class _Feed:
    def __init__(self, batches: list[Array]) -> None:
        self._feeds = ({"crops": batch} for batch in batches)

    def get_next(self) -> dict[str, Array] | None:
        return next(self._feeds, None)


def _worth_quantizing(model: onnx.ModelProto) -> list[str]:
    """Convolutions and matrices, but for the first and the CTC head, which are cheap and need their precision."""
    matrices = {tensor.name for tensor in model.graph.initializer if len(tensor.dims) == 2}
    return [
        node.name
        for node in model.graph.node
        if (re.match("/stem/stem.[1-9]", node.name) and node.op_type in ("Conv", "Relu", "Add"))
        or (node.op_type == "MatMul" and node.input[1] in matrices and "ctc_head" not in node.name)
    ]


def int8_encoder(folder: ModelFolder, sources: Iterable[Source]) -> bytes:
    """The graph, holding its own weights. Its scales are fixed from `sources`, so batch mates cannot matter.

    Weights use seven bits: without VNNI, x86 adds products in pairs into 16 bits, which eight would overflow.
    """
    from onnxruntime import quantization

    batches = _sample_crops(folder, sources)
    with tempfile.TemporaryDirectory() as scratch:
        folded, quantized = Path(scratch, "folded.onnx"), Path(scratch, "int8.onnx")
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(folded)
        onnxruntime.InferenceSession(folder.path / "encoder.onnx", options, ["CPUExecutionProvider"])
        logging.disable(logging.WARNING)  # It asks for the folding that has just been done.
        try:
            quantization.quantize_static(
                folded,
                quantized,
                _Feed(batches),
                nodes_to_quantize=_worth_quantizing(onnx.load(folded)),
                per_channel=True,
                reduce_range=True,
                activation_type=quantization.QuantType.QUInt8,
                extra_options={"OpTypesToExcludeOutputQuantization": ["MatMul"]},
            )
        finally:
            logging.disable(logging.NOTSET)
        return quantized.read_bytes()
