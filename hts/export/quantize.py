"""int8 graphs for the recognizer, which takes most of the time on a document."""

import logging
import re
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import onnx

from hts.arrays import Array
from hts.errors import Error
from hts.io.images import Source, expand, load_pictures
from hts.runtime.model_folder import ModelFolder
from hts.runtime.onnx_engine import OnnxEngine, onnxruntime
from hts.spotting.detection.dense import DenseDetector
from hts.spotting.engine import NETWORKS
from hts.spotting.pipeline import Pipeline
from hts.spotting.recognition.decoding import DraftRecognizer

MIN_CROPS, MAX_CROPS, MAX_BATCHES_OF_A_PAGE = 50, 1000, 8
QUANTIZED = "encoder", "decoder"
Feed = dict[str, Array]


class _Recorder(OnnxEngine):
    seen: list[Feed]  # Each batch's inputs to both networks.

    def run(self, network: str, *inputs: Array) -> list[Array]:
        if network == "encoder":
            self.seen.append({})
        if network in QUANTIZED:
            self.seen[-1].update(zip(NETWORKS[network], inputs, strict=True))
        return super().run(network, *inputs)


def _sample_batches(folder: ModelFolder, sources: Iterable[Source]) -> list[Feed]:
    """What the recognizer is given in these images."""
    engine, batches, count = _Recorder(folder, 1), list[Feed](), 0
    pipeline = Pipeline(
        DenseDetector(engine, folder.settings), DraftRecognizer(engine, folder.alphabet()), folder.settings
    )
    for picture in (picture for source in expand(sources) for picture in load_pictures(source)):
        engine.seen = []
        pipeline.find(picture.pixels)
        batches += engine.seen[:: 1 + len(engine.seen) // MAX_BATCHES_OF_A_PAGE]
        if (count := sum(len(batch["crops"]) for batch in batches)) > MAX_CROPS:
            break
    if count < MIN_CROPS:
        raise Error(f"int8 needs images with at least {MIN_CROPS} lines of text in all, and these gave {count}")
    return batches


class _Feeder:
    def __init__(self, batches: list[Feed], network: str) -> None:
        self._feeds = ({name: batch[name] for name in NETWORKS[network]} for batch in batches)

    def get_next(self) -> Feed | None:
        return next(self._feeds, None)


def _worth_quantizing(model: onnx.ModelProto) -> list[str]:
    """Convolutions and matrices, but for the first and the heads, which are cheap and need their precision."""
    matrices = {tensor.name for tensor in model.graph.initializer if len(tensor.dims) == 2}
    return [
        node.name
        for node in model.graph.node
        if (re.match("/stem/stem.[1-9]", node.name) and node.op_type in ("Conv", "Relu", "Add"))
        or (node.op_type == "MatMul" and node.input[1] in matrices and "_head" not in node.name)
    ]


def int8_graphs(folder: ModelFolder, sources: Iterable[Source]) -> dict[str, bytes]:
    """Files that hold their own weights. Scales are fixed from `sources`, so batch mates cannot matter."""
    batches = _sample_batches(folder, sources)
    with tempfile.TemporaryDirectory() as scratch:  # The quantizer works on files.
        replace(folder, path=Path(scratch)).save()
        return {f"{name}.onnx": _int8(Path(scratch, f"{name}.onnx"), _Feeder(batches, name)) for name in QUANTIZED}


def _int8(graph: Path, feeder: _Feeder) -> bytes:
    """Weights use seven bits: without VNNI, x86 adds products in pairs into 16 bits, which eight would overflow."""
    from onnxruntime import quantization

    with tempfile.TemporaryDirectory() as scratch:
        folded, quantized = Path(scratch, "folded.onnx"), Path(scratch, "int8.onnx")
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(folded)
        onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        logging.disable(logging.WARNING)  # It asks for the folding that has just been done.
        try:
            quantization.quantize_static(
                folded,
                quantized,
                feeder,
                nodes_to_quantize=_worth_quantizing(onnx.load(folded)),
                per_channel=True,
                reduce_range=True,
                activation_type=quantization.QuantType.QUInt8,
                extra_options={"OpTypesToExcludeOutputQuantization": ["MatMul"]},
            )
        finally:
            logging.disable(logging.NOTSET)
        return quantized.read_bytes()
