"""Reading several pictures at once, while the next is decoded.

One picture cannot keep the cores or a GPU busy, because the networks wait while Python does its geometry.
"""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

from hts.errors import ImageError
from hts.io.images import Picture
from hts.page import Page
from hts.spotting.layout.assembly import crop_page
from hts.spotting.pipeline import Pipeline

MAX_SHARED_PIXELS = 25_000_000  # A larger picture, or batch of crops, is read alone, to bound the memory.
MAX_CROPS_AT_ONCE = 512


def _labelled(page: Page, picture: Picture) -> tuple[Page, Picture]:
    return replace(page, source=picture.source, index=picture.index), picture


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

    def spot(self, pictures: Iterable[Picture]) -> Iterator[tuple[Page, Picture]]:
        """In order. The first is read before another is taken, and an unreadable one raises only in its turn."""
        waiting: deque[tuple[Future[Page], Picture]] = deque()

        def finished(keep: int) -> Iterator[tuple[Page, Picture]]:
            while len(waiting) > keep:
                future, picture = waiting.popleft()
                yield _labelled(future.result(), picture)

        count = self.pipeline.concurrency.images
        pool = ThreadPoolExecutor(count)
        try:
            for number, picture in enumerate(pictures):
                if number == 0 or count == 1 or picture.pixels.size > 3 * MAX_SHARED_PIXELS:
                    yield from finished(0)
                    yield _labelled(self.pipeline.spot(picture.pixels), picture)
                else:
                    waiting.append((pool.submit(self._worker_pipeline().spot, picture.pixels), picture))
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
                for line, picture in zip(self.pipeline.read([x.pixels for x in batch]), batch, strict=True):
                    yield _labelled(crop_page(line, *picture.pixels.shape[1::-1]), picture)
                batch, pixels = [], 0
