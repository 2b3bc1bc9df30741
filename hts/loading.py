"""From a model folder to a pipeline, on either engine."""

from typing import Any

from hts.errors import ModelError
from hts.runtime.cores import available_cores
from hts.runtime.model_folder import ModelFolder
from hts.spotting.detection.dense import DenseDetector
from hts.spotting.pipeline import Pipeline
from hts.spotting.recognition.decoding import DraftRecognizer
from hts.spotting.recognition.language_model import LanguageModel
from hts.spotting.settings import Settings


def load_pipeline(
    folder: ModelFolder,
    device: str = "cpu",
    engine: str | None = None,
    threads: int | None = None,
    spelling: bool = True,
    characters: str | None = None,
) -> Pipeline:
    """The arguments are those of `hts.Spotter`."""
    language_model = folder.language_model() if spelling else None
    engine = engine or ("onnx" if device == "cpu" and folder.has_graphs else "torch")
    if engine == "onnx":
        if device != "cpu":
            raise ModelError(f'the "onnx" engine runs on the CPU only; use engine="torch" for {device!r}')
        if not folder.has_graphs:
            raise ModelError(f'{folder.path}: has no ONNX graphs, so it runs on the "torch" engine only')
        from hts.runtime.onnx_engine import OnnxEngine

        onnx = OnnxEngine(folder, threads or available_cores())
        detector, recognizer = (
            DenseDetector(onnx, folder.settings),
            DraftRecognizer(onnx, folder.alphabet(), language_model, characters),
        )
        return Pipeline(detector, recognizer, folder.settings, onnx.concurrency)
    if engine == "torch":
        try:
            from hts.modeling.weights import load_onto
        except ImportError as error:
            raise ModelError(f"the PyTorch engine needs HTS's [torch] extra: {error}") from error
        return module_pipeline(*load_onto(folder, device, threads), folder.settings, language_model, characters)
    raise ModelError(f'unknown engine {engine!r}: choose "onnx" or "torch"')


def module_pipeline(
    detector: Any,
    recognizer: Any,
    settings: Settings,
    language_model: LanguageModel | None = None,
    characters: str | None = None,
) -> Pipeline:
    """Around PyTorch modules in eval mode, each of which has a method that gives it as its protocol."""
    from hts.modeling.engine import concurrency_of

    halves = detector.as_detector(settings), recognizer.as_recognizer(language_model, characters)
    return Pipeline(*halves, settings, concurrency_of(recognizer))
