"""The public entry points."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import cv2

from hts.io.images import Source, expand, is_single, load_picture, load_pictures
from hts.io.page_numbers import PageNumbers
from hts.loading import load_pipeline
from hts.page import Line, Page
from hts.runtime.model_folder import SHIPPED, ModelFolder
from hts.runtime.workers import Workers, run_on
from hts.spotting.layout.lines import EMPTY
from hts.spotting.pipeline import Pipeline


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
        characters: the only characters to read, such as "0123456789".
        min_score: words that score less are left out, and outlined in `Page.unread`. By default only the
            implausible ones are.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        device: str = "cpu",
        engine: str | None = None,
        threads: int | None = None,
        spelling: bool = True,
        characters: str | None = None,
        min_score: float | None = None,
    ) -> None:
        if threads is not None and threads < 1:
            raise ValueError(f"threads must be at least 1, not {threads}")
        if min_score is not None and not 0 <= min_score <= 1:
            raise ValueError(f"min_score must be from 0 to 1, not {min_score}")
        folder = _shipped() if model is None else ModelFolder.open(model)
        options = {"device": str(device), "engine": engine, "spelling": spelling, "characters": characters}
        self.__setstate__((folder, options, threads, min_score))

    def __getstate__(self) -> tuple[Any, ...]:
        return self._state

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        folder, options, threads, min_score = self._state = state
        if threads:
            cv2.setNumThreads(threads)

        def with_threads(count: int | None) -> Pipeline:
            return replace(load_pipeline(folder, threads=count, **options), min_score=min_score)

        self._workers = Workers(with_threads(threads), with_threads)

    def __call__(self, image: Source, dpi: float | None = None) -> Page:
        """Read one image: a path, a file or its bytes, a PIL image, or an RGB array (H, W, 3). `dpi` is for a PDF."""
        return run_on(self._workers.pipeline, load_picture(image, dpi))

    def detect(self, image: Source, dpi: float | None = None) -> Page:
        """Find one image's lines and paragraphs without reading them. The lines have no words."""
        return run_on(self._workers.pipeline, load_picture(image, dpi), Pipeline.outline)

    def pages(
        self,
        sources: Source | Iterable[Source],
        dpi: float | None = None,
        pages: str | int | Iterable[int] | None = None,
    ) -> Iterator[Page]:
        """Read one or many images, files or folders, lazily and in order.

        Args:
            dpi: at which PDFs are rendered; by default a scan's own resolution, and 200 for other pages.
            pages: those of each file to read, counted from 1: numbers, or text such as "1-3,7".
        """
        numbers = None if pages is None else PageNumbers(pages)
        # Any other iterable may wait for its next item, or reuse its array, so nothing is taken from it early.
        known = is_single(sources) or isinstance(sources, list | tuple)
        groups: Iterable[Any] = [sources] if known else zip(sources)  # type: ignore[arg-type]
        for group in groups:
            pictures = (picture for source in expand(group) for picture in load_pictures(source, dpi, numbers))
            yield from (page for page, _ in self._workers.spot(pictures))

    def read(self, crops: Iterable[Source]) -> list[Line]:
        """Read images that each show one line or word. A crop in which nothing is read gives an empty Line."""
        # Crops wait for their batch, and a generator may reuse its array meanwhile.
        pictures = (replace(crop, pixels=crop.pixels.copy()) for crop in map(load_picture, expand(crops)))
        return [page.lines[0] if page.lines else EMPTY for page, _ in self._workers.read(pictures)]


@cache
def _shipped() -> ModelFolder:
    return ModelFolder.open(SHIPPED)


@lru_cache(8)
def _default_spotter(characters: str | None, min_score: float | None) -> Spotter:
    return Spotter(characters=characters, min_score=min_score)


def spot(
    image: Source, dpi: float | None = None, characters: str | None = None, min_score: float | None = None
) -> Page:
    """Read one image with the shipped model, which is loaded on the first call. The options are `Spotter`'s."""
    return _default_spotter(characters, min_score)(image, dpi)
