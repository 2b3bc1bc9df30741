"""An entry of the training mix."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any


@dataclass
class Source:
    samples: Callable[[Random], Any]  # Draws a `Crop` for the recognizer, or a picture and its `ImageLabel`.
    share: float = 1  # Its weight among the samples of a batch.
    crops_per_picture: int = 1  # For the detector: how many samples are cut from each picture drawn.
