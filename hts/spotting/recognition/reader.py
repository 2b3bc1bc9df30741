"""Reading lines with any recognizer: crops by BezierAlign, batches of one width, and windows for very long lines."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from hts.alphabet import SPACE
from hts.arrays import Array
from hts.geometry.align import DEFAULT_VIEW, Pyramid, View, crop_windows
from hts.geometry.images import clarity, even_ground, principal_grey
from hts.spotting.protocols import Concurrency, Recognizer
from hts.structures import Reading, TextLines

# In pixels. Attention costs the square of a crop's width, so a wider crop is read in overlapping windows.
MAX_CROP_WIDTH, WINDOW_WIDTH, WINDOW_OVERLAP = 2560, 1536, 320


class SourceImage:
    """A uint8 RGB image (H, W, 3), with the pyramids that its crops are cut from."""

    def __init__(self, pixels: Array) -> None:
        self.pixels, self._colour = pixels, Pyramid(pixels)

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    @cached_property
    def _grey(self) -> Pyramid:
        grey = cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY)
        return Pyramid(grey, even_ground(grey))

    def pyramid(self, colour: bool) -> Pyramid:
        return self._colour if colour else self._grey


@dataclass(frozen=True)
class LineReader:
    """Reads lines in `images`, which their `image_ids` index."""

    recognizer: Recognizer
    images: Sequence[SourceImage]
    concurrency: Concurrency

    def read(self, lines: TextLines, view: View = DEFAULT_VIEW) -> TextLines:
        """The lines with their readings, each read in the direction that its curves run."""
        if not len(lines):
            return lines
        height = self.recognizer.crop_height
        windows, widths = crop_windows(lines.curves, height, view)
        pyramids = [self.images[index].pyramid(view.colour) for index in lines.image_ids.tolist()]
        # What takes a box from crop heights to the line's frame.
        factors = np.tile((windows[:, 2:] - windows[:, :2]) * np.c_[height / widths, np.ones(len(lines))], 2)
        shifts = np.tile(windows[:, :2], 2)
        readings = lines.readings.copy()

        def read_batch(batch: list[int]) -> None:
            cut = [pyramids[i].align(lines.curves[i], windows[i], widths[i], height) for i in batch]
            crops = np.stack(list(map(principal_grey, cut)) if view.colour else cut)
            for i, crop, found in zip(batch, crops, self._recognize(crops), strict=True):
                boxes, outlines = found.boxes * factors[i] + shifts[i], found.outlines * factors[i] + shifts[i]
                readings[i] = Reading(found.classes, found.scores, boxes, outlines, clarity(crop))

        batches = self._batches(widths)
        if min(self.concurrency.batches, len(batches)) > 1:
            with ThreadPoolExecutor(self.concurrency.batches) as pool:
                list(pool.map(read_batch, batches))
        else:
            list(map(read_batch, batches))
        return replace(lines, readings=readings)

    def _batches(self, widths: Array) -> list[list[int]]:
        """Indices of crops that share a width, the widest first so that the threads end together."""
        by_width, batches = defaultdict(list), []
        for index in np.argsort(-widths, kind="stable").tolist():
            by_width[int(widths[index])].append(index)
        for width, indices in by_width.items():
            count = max(1, self.concurrency.batch_columns // width)
            batches += [indices[start : start + count] for start in range(0, len(indices), count)]
        return batches

    def _recognize(self, crops: Array) -> list[Reading]:
        _, height, width = crops.shape
        if width <= MAX_CROP_WIDTH:
            return self.recognizer.recognize(crops)
        starts = [*range(0, width - WINDOW_WIDTH, WINDOW_WIDTH - WINDOW_OVERLAP), width - WINDOW_WIDTH]
        windows = [self.recognizer.recognize(np.ascontiguousarray(crops[..., x : x + WINDOW_WIDTH])) for x in starts]
        return [
            join_windows(own, np.divide(starts, height), WINDOW_WIDTH / height) for own in zip(*windows, strict=True)
        ]


def join_windows(windows: Sequence[Reading], starts: Array, width: float) -> Reading:
    """One line from the readings of windows that are `width` wide and begin at `starts`, both in crop heights.

    Each seam falls midway between two letters, so that neither window can drop or repeat one.
    """
    kept, low = [], -np.inf
    for window, start, following in zip(windows, starts, [*starts[1:], np.inf], strict=True):
        boxes, outlines = (box + start * np.array([1, 0, 1, 0]) for box in (window.boxes, window.outlines))
        centres = np.where(window.classes == SPACE, np.inf, boxes[:, ::2].mean(1))
        centres = np.minimum.accumulate(centres[::-1])[::-1]  # A space goes with the letter after it.
        # The seam is at the widest gap in the middle half of the overlap.
        high = (following + start + width) / 2
        near = centres[np.abs(centres - high) < (start + width - following) / 4] if following < np.inf else centres[:0]
        if len(near) > 1:
            high = near[np.diff(near).argmax() :][:2].mean()
        own = (centres >= low) & (centres < high)
        kept.append((window.classes[own], window.scores[own], boxes[own], outlines[own]))
        low = high
    classes, scores, boxes, outlines = map(np.concatenate, zip(*kept, strict=True))
    return Reading(classes, scores, boxes, outlines)
