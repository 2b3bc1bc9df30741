"""The ONNX Runtime engine."""

import copy
import os

from hts.arrays import Array
from hts.errors import ModelError
from hts.spotting.engine import NETWORKS
from hts.spotting.model_folder import WEIGHTS, ModelFolder

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Read when ONNX Runtime is imported.

import onnxruntime

MOST_LANES = 4  # More would only wait for the interpreter's lock.


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _session(folder: ModelFolder, name: str, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = False  # It would keep a plan for every input shape.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    graph = folder.path / f"{name}.onnx"
    folder.read(graph.name)
    try:
        return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's exceptions share no narrower base.
        raise ModelError(f"{graph}: {error}") from error


class OnnxEngine:
    """The detector spreads each operator over the threads. The recognizer's are too small for that,
    so it runs one batch on each thread instead.
    """

    columns = 2048

    def __init__(self, folder: ModelFolder, threads: int | None) -> None:
        self.workers = threads or available_cores()
        self.lanes = min(self.workers, MOST_LANES)
        folder.read(WEIGHTS)  # To check it. ONNX Runtime finds it beside the graphs.
        self._sessions = {name: _session(folder, name, self.workers if name == "dense" else 1) for name in NETWORKS}
        self._folder = folder

    def for_a_lane(self) -> "OnnxEngine":
        engine = copy.copy(self)
        engine.workers = self.workers // self.lanes
        engine._sessions = self._sessions | {"dense": _session(self._folder, "dense", engine.workers)}
        return engine

    def run(self, network: str, *inputs: Array) -> list[Array]:
        return list(self._sessions[network].run(None, dict(zip(NETWORKS[network], inputs, strict=True))))
