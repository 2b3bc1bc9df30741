"""The public entry points."""

import os
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import cv2

from hts.errors import ModelError
from hts.io.images import PDF_DPI, Picture, Source, expand, is_single, load_image, load_pictures, source_name
from hts.page import Line, Page
from hts.spotting.engine import Engine
from hts.spotting.lanes import Lanes
from hts.spotting.model_folder import SHIPPED, ModelFolder
from hts.spotting.pipeline import Pipeline


class Spotter:
    """A loaded model. Calls keep no state, so threads may share one.

    Args:
        model: a folder made by `hts export`; by default the model that ships with HTS.
        device: "cpu", or a PyTorch device such as "cuda".
        engine: "onnx" or "torch"; by default ONNX Runtime on the CPU and PyTorch elsewhere.
        threads: CPU threads for each call; by default one for each core available. OpenCV has one pool for the
            whole process, and a number given here sets that too.
        spelling: whether letters in doubt are settled by how words are usually spelt. Turn it off for text that is
            all codes, such as number plates.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        device: str = "cpu",
        engine: str | None = None,
        threads: int | None = None,
        spelling: bool = True,
    ) -> None:
        if threads is not None and threads < 1:
            raise ValueError(f"threads must be at least 1, not {threads}")
        if threads:
            cv2.setNumThreads(threads)
        folder = ModelFolder.open(SHIPPED if model is None else model)
        name = engine or ("onnx" if str(device) == "cpu" else "torch")
        table = folder.spelling() if spelling else None
        self._pipeline = Pipeline(
            _load_engine(name, folder, str(device), threads), folder.alphabet, folder.settings, table
        )
        self._lanes = Lanes(self._pipeline)

    def __call__(self, image: Source, dpi: float = PDF_DPI) -> Page:
        """Read one image: a path, the bytes of a file, a PIL image, or an RGB array (H, W, 3). `dpi` is for a PDF."""
        return self._pipeline.spot(load_image(image, dpi), source_name(image))

    def pages(self, sources: Source | Iterable[Source], dpi: float = PDF_DPI) -> Iterator[Page]:
        """Read one or many images, files or folders, lazily and in order. PDFs are rendered at `dpi`."""
        # Any other iterable may wait for its next item, or reuse its array, so nothing is taken from it early.
        known = is_single(sources) or isinstance(sources, list | tuple)
        groups: Iterable[Any] = [sources] if known else zip(sources)  # type: ignore[arg-type]
        for group in groups:
            pictures = (picture for source in expand(group) for picture in load_pictures(source, dpi))
            yield from (page for page, _ in self._lanes.spot(pictures))

    def read(self, crops: Iterable[Source]) -> list[Line]:
        """Read images that each show one line or word. A crop in which nothing is read gives an empty Line."""
        return [line for line, _ in self._lanes.read(Picture(load_image(crop)) for crop in expand(crops))]


def _load_engine(name: str, folder: ModelFolder, device: str, threads: int | None) -> Engine:
    if name == "onnx":
        if device != "cpu":
            raise ModelError(f'the "onnx" engine runs on the CPU only; use engine="torch" for {device!r}')
        from hts.spotting.onnx_engine import OnnxEngine

        return OnnxEngine(folder, threads)
    if name == "torch":
        try:
            from hts.modeling.engine import TorchEngine
        except ImportError as error:
            raise ModelError(f"the PyTorch engine needs HTS's [torch] extra: {error}") from error
        return TorchEngine.load(folder, device, threads)
    raise ModelError(f'unknown engine {name!r}: choose "onnx" or "torch"')


@cache
def _default_spotter() -> Spotter:
    return Spotter()


def spot(image: Source, dpi: float = PDF_DPI) -> Page:
    """Read one image with the shipped model, which is loaded on the first call."""
    return _default_spotter()(image, dpi)
