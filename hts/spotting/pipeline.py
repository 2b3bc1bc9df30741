"""The way of an image: orient, detect, recognize, refine, group. Images are uint8 RGB (H, W, 3)."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from hts.arrays import Array
from hts.geometry.images import turned, turned_back
from hts.page import Line, Page
from hts.spotting.layout.assembly import build_page, outline_page
from hts.spotting.layout.lines import build_lines
from hts.spotting.orientation import quarter_turns
from hts.spotting.protocols import Concurrency, Detector, Recognizer
from hts.spotting.recognition.reader import LineReader, SourceImage
from hts.spotting.refinement import proposers
from hts.spotting.refinement.candidates import reread
from hts.spotting.refinement.merge import merge_pieces
from hts.spotting.refinement.split import split_at_gutters
from hts.spotting.refinement.vertical import check_vertical_scores, resolve_columns
from hts.spotting.settings import Settings
from hts.structures import TextLines

REFINEMENTS = "orient", "merge", "flip", "tight_crop", "rectify", "split", "vertical", "augment", "typeset"


@dataclass(frozen=True)
class Pipeline:
    detector: Detector
    recognizer: Recognizer
    settings: Settings
    concurrency: Concurrency = field(default_factory=Concurrency)
    refinements: Collection[str] = REFINEMENTS  # Those that run, if `settings.refine` allows any.
    min_score: float | None = None  # Of the words that are kept, in place of the settings' thresholds.

    def spot(self, image: Array) -> Page:
        return self.group(self.find(image), image)

    def outline(self, image: Array) -> Page:
        """Lines and paragraphs, without reading them."""
        lines = proposers.likeliest_direction(self.detect(image))
        return outline_page(lines, (image.shape[1], image.shape[0]), self.detector.group)

    def find(self, image: Array) -> TextLines:
        """Every line that is detected, with its reading, however implausible."""
        lines, reader = self.detect(image), self._reader([image])
        if quarters := self.orient(lines, reader):
            upright = turned(image, quarters)
            lines, reader = self.detect(upright), self._reader([upright])
        lines = self.refine(self.recognize(lines, reader), reader)
        return replace(lines, curves=turned_back(lines.curves, quarters, (image.shape[1], image.shape[0])))

    def read(self, crops: Sequence[Array]) -> list[Line]:
        """One Line for each image, whose whole area is taken as the line unless that reads badly."""
        reader = self._reader(crops)
        lines = TextLines.from_curves(proposers.filling_curves(reader.images), image_ids=np.arange(len(crops)))
        lines = self._apply(
            reader.read(lines),
            flip=lambda x: reread(x, proposers.flips(x), reader),
            rectify=lambda x: reread(x, proposers.rectifications(x, reader.images, self.detector), reader),
            augment=lambda x: reread(x, proposers.augmentations(x), reader),
        )
        sizes, min_score = (
            [image.size for image in reader.images],
            self.min_score or 0,
        )  # The caller says there is text.
        return build_lines(lines, sizes, self.recognizer.alphabet, self.settings, min_score).lines

    def orient(self, lines: TextLines, reader: LineReader) -> int:
        """The anticlockwise quarter turns that the image needs, judged from a first detection."""
        return quarter_turns(lines, reader) if self._runs("orient") else 0

    def detect(self, image: Array) -> TextLines:
        return self._apply(self.detector.detect(image), merge=merge_pieces)

    def recognize(self, lines: TextLines, reader: LineReader) -> TextLines:
        return reader.read(proposers.likeliest_direction(lines))

    def refine(self, lines: TextLines, reader: LineReader) -> TextLines:
        return self._apply(
            lines,
            flip=lambda x: reread(x, proposers.flips(x), reader),
            tight_crop=lambda x: reread(x, proposers.tight_crop(x, reader.images[0]), reader),
            split=split_at_gutters,
            vertical=lambda x: resolve_columns(check_vertical_scores(x), reader),
            augment=lambda x: reread(x, proposers.augmentations(x), reader),
        )

    def group(self, lines: TextLines, image: Array) -> Page:
        """The plausible lines as words, paragraphs and tables, in reading order."""
        size = image.shape[1], image.shape[0]
        built = build_lines(lines, [size], self.recognizer.alphabet, self.settings, self.min_score)
        return build_page(lines, built, size, self.detector.group, image if self._runs("typeset") else None)

    def _reader(self, images: Sequence[Array]) -> LineReader:
        return LineReader(self.recognizer, list(map(SourceImage, images)), self.concurrency)

    def _runs(self, refinement: str) -> bool:
        return self.settings.refine and refinement in self.refinements

    def _apply(self, lines: TextLines, **steps: Callable[[TextLines], TextLines]) -> TextLines:
        for name, step in steps.items():
            lines = step(lines) if len(lines) and self._runs(name) else lines
        return lines
