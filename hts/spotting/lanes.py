"""Reading several pictures at once, while the next is decoded.

One picture cannot keep the cores or a GPU busy, because the networks wait while Python does its geometry.
"""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property

from hts.errors import ImageError
from hts.io.images import Picture
from hts.page import Line, Page
from hts.spotting.pipeline import Pipeline

LARGE = 25_000_000  # A picture of more pixels is read alone, to bound the memory.
CROPS_AT_ONCE = 512


class Lanes:
    def __init__(self, pipeline: Pipeline) -> None:
        self.whole, self.count = pipeline, pipeline.engine.lanes

    @cached_property
    def _lane(self) -> Pipeline:
        return Pipeline(self.whole.engine.for_a_lane(), self.whole.alphabet, self.whole.settings, self.whole.spelling)

    def spot(self, pictures: Iterable[Picture]) -> Iterator[tuple[Page, Picture]]:
        """In order. The first is read before another is taken, and an unreadable one raises only in its turn."""
        waiting: deque[tuple[Future[Page], Picture]] = deque()

        def finished(keep: int) -> Iterator[tuple[Page, Picture]]:
            while len(waiting) > keep:
                future, picture = waiting.popleft()
                yield future.result(), picture

        pool = ThreadPoolExecutor(self.count)
        try:
            for number, picture in enumerate(pictures):
                arguments = picture.pixels, picture.source, picture.index
                if number == 0 or self.count == 1 or picture.pixels.size > 3 * LARGE:
                    yield from finished(0)
                    yield self.whole.spot(*arguments), picture
                else:
                    waiting.append((pool.submit(self._lane.spot, *arguments), picture))
                    yield from finished(self.count + 1)
            yield from finished(0)
        except ImageError:
            yield from finished(0)
            raise
        finally:
            pool.shutdown(cancel_futures=True)

    def read(self, crops: Iterable[Picture]) -> Iterator[tuple[Line, Picture]]:
        """Each picture as one line, in order."""
        batch, pixels = [], 0
        for crop in itertools.chain(crops, [None]):
            if crop:
                batch.append(crop)
                pixels += crop.pixels.size // 3
            if batch and (not crop or len(batch) == CROPS_AT_ONCE or pixels > LARGE):
                yield from zip(self.whole.read([picture.pixels for picture in batch]), batch, strict=True)
                batch, pixels = [], 0
