"""What the pipeline asks of a detector and of a recognizer."""

from typing import NamedTuple, Protocol

from hts.alphabet import Alphabet
from hts.arrays import Array
from hts.structures import Reading, TextLines


class Detector(Protocol):
    def detect(self, image: Array, scale: float | None = None) -> TextLines:
        """The lines in a uint8 RGB image (H, W, 3). A multi-scale detector uses only `scale`, if given."""

    def group(self, lines: TextLines) -> list[list[int]]:
        """The paragraphs, as lists of indices, among one or more of the lines that `detect` gave."""


class Recognizer(Protocol):
    alphabet: Alphabet
    crop_height: int

    def recognize(self, crops: Array) -> list[Reading]:
        """A reading of each of the uint8 grey crops (B, crop_height, W), with boxes in crop heights."""


class Concurrency(NamedTuple):
    """How much work it takes to keep the networks' hardware busy."""

    images: int = 1  # Worth reading at once.
    batches: int = 1  # Of one image's crops, worth recognizing at once.
    batch_columns: int = 2048  # The width in pixels of a batch's crops, taken together.
