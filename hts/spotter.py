"""The public entry points."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any

import cv2

from hts.io.images import PDF_DPI, Picture, Source, expand, is_single, load_image, load_pictures, source_name
from hts.loading import load_pipeline
from hts.page import Line, Page
from hts.runtime.model_folder import SHIPPED, ModelFolder
from hts.runtime.workers import Workers
from hts.spotting.layout.lines import EMPTY


class Spotter:
    """A loaded model. Calls keep no state, so threads may share one. It pickles with its weights.

    Args:
        model: a folder made by `hts export`; by default the model that ships with HTS.
        device: "cpu", or a PyTorch device such as "cuda".
        engine: "onnx" or "torch"; by default ONNX Runtime on the CPU, and PyTorch elsewhere and for the paper's model.
        threads: CPU threads for each call; by default one for each core available. OpenCV has one pool for the
            whole process, and a number given here sets that too.
        spelling: whether the language model settles letters that are in doubt. Turn it off for text that is all
            codes, such as number plates.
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
        self._load(ModelFolder.open(SHIPPED if model is None else model), str(device), engine, threads, spelling)

    def _load(self, folder: ModelFolder, device: str, engine: str | None, threads: int | None, spelling: bool) -> None:
        if threads:
            cv2.setNumThreads(threads)
        self._arguments = folder, device, engine, threads, spelling
        with_threads = partial(load_pipeline, folder, device, engine, spelling=spelling)
        self._workers = Workers(with_threads(threads), with_threads)

    def __getstate__(self) -> tuple[Any, ...]:
        return self._arguments

    def __setstate__(self, arguments: tuple[Any, ...]) -> None:
        self._load(*arguments)

    def __call__(self, image: Source, dpi: float = PDF_DPI) -> Page:
        """Read one image: a path, the bytes of a file, a PIL image, or an RGB array (H, W, 3). `dpi` is for a PDF."""
        return replace(self._workers.pipeline.spot(load_image(image, dpi)), source=source_name(image))

    def pages(self, sources: Source | Iterable[Source], dpi: float = PDF_DPI) -> Iterator[Page]:
        """Read one or many images, files or folders, lazily and in order. PDFs are rendered at `dpi`."""
        # Any other iterable may wait for its next item, or reuse its array, so nothing is taken from it early.
        known = is_single(sources) or isinstance(sources, list | tuple)
        groups: Iterable[Any] = [sources] if known else zip(sources)  # type: ignore[arg-type]
        for group in groups:
            pictures = (picture for source in expand(group) for picture in load_pictures(source, dpi))
            yield from (page for page, _ in self._workers.spot(pictures))

    def read(self, crops: Iterable[Source]) -> list[Line]:
        """Read images that each show one line or word. A crop in which nothing is read gives an empty Line."""
        # Crops wait for their batch, and a generator may reuse its array meanwhile.
        pictures = (Picture(load_image(crop).copy()) for crop in expand(crops))
        return [page.lines[0] if page.lines else EMPTY for page, _ in self._workers.read(pictures)]


@cache
def _default_spotter() -> Spotter:
    return Spotter()


def spot(image: Source, dpi: float = PDF_DPI) -> Page:
    """Read one image with the shipped model, which is loaded on the first call."""
    return _default_spotter()(image, dpi)
