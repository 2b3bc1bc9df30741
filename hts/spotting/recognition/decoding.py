"""The default recognizer: a CTC draft, one pass of the decoder, then scripts and the language model.

B is the batch, L the decoder's positions and C the classes.
"""

import numpy as np

from hts.alphabet import BLANK, SPACE, Alphabet
from hts.arrays import Array
from hts.geometry.align import CROP_HEIGHT
from hts.spotting.engine import Engine
from hts.spotting.recognition.draft import draft
from hts.spotting.recognition.language_model import LanguageModel
from hts.spotting.recognition.rescoring import Rescorer
from hts.spotting.recognition.restriction import Restriction
from hts.spotting.recognition.scripts import scripts_of
from hts.structures import Reading


class DraftRecognizer:
    """A `Recognizer` around the networks "encoder" and "decoder". It reads only `characters`, if given."""

    crop_height = CROP_HEIGHT

    def __init__(
        self,
        engine: Engine,
        alphabet: Alphabet,
        language_model: LanguageModel | None = None,
        characters: str | None = None,
    ) -> None:
        self._restriction = None if characters is None else Restriction(alphabet, characters)
        alphabet = self._restriction.alphabet if self._restriction else alphabet
        self.engine, self.alphabet, self._scripts = engine, alphabet, scripts_of(alphabet)
        self._rescorer = Rescorer(language_model, self._scripts) if language_model else None

    def recognize(self, crops: Array) -> list[Reading]:
        features, frame_log_probs = self.engine.run("encoder", crops)

        # The decoder has a position at each frame that the draft offers, and padding after them.
        offered, drafted = draft(frame_log_probs)
        counts, rows = offered.sum(1), np.arange(len(crops))[:, None]
        frames = np.argsort(~offered, 1, kind="stable")[:, : max(1, counts.max())].astype(np.int64)
        previous = np.full_like(frames, BLANK)
        previous[:, 1:] = drafted[rows, frames[:, :-1]]
        log_probs, boxes, outlines = self.engine.run(
            "decoder", features, frame_log_probs[rows, frames], frames, previous
        )
        log_probs = self._restriction.apply(log_probs) if self._restriction else log_probs
        live = np.arange(frames.shape[1]) < counts[:, None]
        classes = np.where(live, log_probs.argmax(-1), SPACE)
        scores = np.exp(np.take_along_axis(log_probs, classes[..., None], -1)[..., 0])

        self._scripts.unmix(log_probs, classes, scores)
        if self._rescorer:
            self._rescorer.rescore(crops, log_probs, classes, scores)
        _charge_gaps_to_letters(classes, scores, live)
        return [
            Reading(classes[row, kept], scores[row, kept], boxes[row, kept], outlines[row, kept])
            for row, kept in enumerate(live & (classes != BLANK))
        ]


def _charge_gaps_to_letters(classes: Array, scores: Array, live: Array) -> None:
    """Let a doubtful space or deletion lower the score (B, L) of the letter before it, or else of the first."""
    gap = (classes == BLANK) | (classes == SPACE)
    nearest = np.maximum(np.maximum.accumulate(np.arange(gap.shape[1]) * ~gap, 1), gap.argmin(1)[:, None])
    rows, positions = np.nonzero(live & gap & ~gap.all(1)[:, None])
    np.multiply.at(scores, (rows, nearest[rows, positions]), scores[rows, positions])
