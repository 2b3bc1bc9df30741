"""The ONNX Runtime engine."""

import ctypes
import os
from weakref import WeakKeyDictionary

from hts.arrays import Array
from hts.errors import ModelError
from hts.runtime.model_folder import WEIGHTS, ModelFolder
from hts.spotting.engine import NETWORKS
from hts.spotting.protocols import Concurrency

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Read when ONNX Runtime is imported.

import onnxruntime

MAX_IMAGES_AT_ONCE = 4  # More would only wait for the interpreter's lock.
# Each open model's sessions, by network and number of threads.
_sessions = WeakKeyDictionary[ModelFolder, dict[tuple[str, int], onnxruntime.InferenceSession]]()


def _forget_threaded_sessions() -> None:
    """A forked child has none of their threads, and closing one would wait for those for ever. So they are leaked."""
    for sessions in _sessions.values():
        for key in [key for key in sessions if key[1] > 1]:
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(sessions.pop(key)))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_threaded_sessions)


def _open_session(folder: ModelFolder, network: str, threads: int) -> onnxruntime.InferenceSession:
    options, weights = onnxruntime.SessionOptions(), folder.files[WEIGHTS]
    options.log_severity_level = 3
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = False  # It would keep a plan for every input shape.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.add_external_initializers_from_files_in_memory([WEIGHTS], [weights], [len(weights)])
    try:
        return onnxruntime.InferenceSession(folder.files[f"{network}.onnx"], options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's exceptions share no narrower base.
        raise ModelError(f"{folder.path / network}.onnx: {error}") from error


class OnnxEngine:
    """The dense network spreads each operator over the threads. The recognizer's are too small for that,
    so it runs one batch on each thread instead. Engines of one folder share their sessions.
    """

    def __init__(self, folder: ModelFolder, threads: int) -> None:
        self.concurrency = Concurrency(images=min(threads, MAX_IMAGES_AT_ONCE), batches=threads)
        self._folder, self._threads, self._sessions = folder, threads, _sessions.setdefault(folder, {})
        for network in NETWORKS:
            self._session(network)

    def _session(self, network: str) -> onnxruntime.InferenceSession:
        key = network, self._threads if network == "dense" else 1
        if key not in self._sessions:
            self._sessions[key] = _open_session(self._folder, *key)
        return self._sessions[key]

    def run(self, network: str, *inputs: Array) -> list[Array]:
        return list(self._session(network).run(None, dict(zip(NETWORKS[network], inputs, strict=True))))
