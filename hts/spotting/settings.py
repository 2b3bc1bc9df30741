"""The pipeline's thresholds, which travel in each model folder."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    first_pass: int = 576  # The side of a square with the pixels at which a photo is first looked at.
    text_height: float = 13  # Small text is looked at again, scaled to this many pixels.
    core: float = 0.4  # The chance above which a pixel is in a line's core.
    line: float = 0.3  # The least chance of being a line for a query to be read.
    link: float = 0.4  # The least chance of sharing a paragraph for two lines to be linked.
    keep_line: float = 0.2  # A line is kept if its best word scores this much.
    keep_word: float = 0.1  # And a word within it, this much.
    char_margin: float = 0  # Added round a character's box, in its word's heights, so that it seldom cuts the ink.
    # A word's score is the logistic of this weighted sum of the first columns of `scores.evidence`.
    calibration: tuple[float, ...] = (0.0, 1.0, 0.0, 0.0, 0.0)
