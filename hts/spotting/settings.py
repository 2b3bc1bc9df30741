"""The pipeline's thresholds, which travel in each model folder."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    first_pass_side: int = 576  # A photo is first detected at about the area of a square of this side, in pixels.
    target_text_height: float = 13  # Smaller text is detected again, scaled to this many pixels.
    min_pixel_score: float = 0.4  # For a pixel to be part of a line's core or mask.
    min_detection_score: float = 0.3  # For a detected line to be read.
    min_affinity: float = 0.4  # For two lines to be linked into one paragraph.
    min_best_word_score: float = 0.2  # For a line to be kept,
    min_word_score: float = 0.1  # and for a word within it.
    refine: bool = True  # Whether the pipeline orients pages and refines lines.
    # A word's score is the logistic of this weighted sum of `layout.scores.evidence`. As it stands, that is the
    # product of its characters' probabilities.
    calibration: tuple[float, ...] = (0, 1, 0, 0, 0, 0, 0)


# The Unified Detector's thresholds. Its affinity is a cosine, and every word that it reads is kept.
PAPER_SETTINGS = Settings(
    min_pixel_score=0.4,
    min_detection_score=0.5,
    min_affinity=0.5,
    min_best_word_score=0,
    min_word_score=0,
    refine=False,
)
