"""Reading several pictures at once, while the next is decoded.

One picture cannot keep the cores or a GPU busy, because the networks wait while Python does its geometry.
"""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

import cv2

from hts.arrays import Array
from hts.errors import ImageError
from hts.io.images import Picture
from hts.page import Page
from hts.spotting.layout.assembly import crop_page, rescaled
from hts.spotting.pipeline import Pipeline

MAX_SHARED_PIXELS = 25_000_000  # A larger picture, or batch of crops, is read alone, to bound the memory.
MAX_CROPS_AT_ONCE = 512


Job = Callable[[Pipeline, Array], Page]  # `Pipeline.spot` or `Pipeline.outline`.


def _square_pixels(picture: Picture) -> Array:
    """A fax has half as many rows as it should."""
    if not picture.dpi or picture.dpi[0] == picture.dpi[1]:
        return picture.pixels
    across, down = (max(picture.dpi) / dpi for dpi in picture.dpi)
    return cv2.resize(picture.pixels, None, fx=across, fy=down, interpolation=cv2.INTER_LINEAR)


def _as_of(page: Page, picture: Picture) -> Page:
    """In the picture's own pixels, and with its names."""
    page = rescaled(page, *picture.pixels.shape[1::-1])
    return replace(page, source=picture.source, index=picture.index, dpi=picture.dpi)


def run_on(pipeline: Pipeline, picture: Picture, job: Job = Pipeline.spot) -> Page:
    return _as_of(job(pipeline, _square_pixels(picture)), picture)


class Workers:
    """`with_threads` gives the same pipeline as `pipeline` for fewer threads, which is what each worker runs."""

    def __init__(self, pipeline: Pipeline, with_threads: Callable[[int], Pipeline] | None = None) -> None:
        self.pipeline, self._with_threads, self._shared = pipeline, with_threads, list[Pipeline]()

    def _worker_pipeline(self) -> Pipeline:
        images, threads, _ = self.pipeline.concurrency
        if not self._shared:
            self._shared.append(
                self._with_threads(threads // images) if self._with_threads and threads > 1 else self.pipeline
            )
        return self._shared[0]

    def spot(self, pictures: Iterable[Picture], job: Job = Pipeline.spot) -> Iterator[tuple[Page, Picture]]:
        """In order. The first is read before another is taken, and an unreadable one raises only in its turn."""
        waiting: deque[tuple[Future[Page], Picture]] = deque()

        def finished(keep: int) -> Iterator[tuple[Page, Picture]]:
            while len(waiting) > keep:
                future, picture = waiting.popleft()
                yield future.result(), picture

        count = self.pipeline.concurrency.images
        pool = ThreadPoolExecutor(count)
        try:
            for number, picture in enumerate(pictures):
                if number == 0 or count == 1 or picture.pixels.size > 3 * MAX_SHARED_PIXELS:
                    yield from finished(0)
                    yield run_on(self.pipeline, picture, job), picture
                else:
                    waiting.append((pool.submit(run_on, self._worker_pipeline(), picture, job), picture))
                    yield from finished(count + 1)
            yield from finished(0)
        except ImageError:
            yield from finished(0)
            raise
        finally:
            pool.shutdown(cancel_futures=True)

    def read(self, crops: Iterable[Picture]) -> Iterator[tuple[Page, Picture]]:
        """Each picture as a page of one line, or of none, in order."""
        batch, pixels = [], 0
        for crop in itertools.chain(crops, [None]):
            if crop:
                batch.append(crop)
                pixels += crop.pixels.size // 3
            if batch and (not crop or len(batch) == MAX_CROPS_AT_ONCE or pixels > MAX_SHARED_PIXELS):
                images = list(map(_square_pixels, batch))
                for line, image, picture in zip(self.pipeline.read(images), images, batch, strict=True):
                    yield _as_of(crop_page(line, *image.shape[1::-1]), picture), picture
                batch, pixels = [], 0
