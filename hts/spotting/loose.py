"""Word crops whose text is curved, slanted or far from filling them. The detector outlines it for a second reading."""

import numpy as np

from hts.alphabet import SPACE
from hts.arrays import Array
from hts.geometry import bezier
from hts.spotting.detection import Lines, look
from hts.spotting.engine import Engine
from hts.spotting.mending import join_pieces
from hts.spotting.recognition import Reading
from hts.spotting.settings import Settings

DOUBTFUL = 0.8  # A crop that is less likely than this to have been read right gets the second reading.
LONGEST = 10  # Of such a crop, in its short sides. Longer ones have no room to bend.
SEEN, MOST_ZOOM = 64, 4  # The short side in pixels at which the detector looks, and the limit on enlarging.
SPAN = 0.7  # The least share of the crop's long side that the line must run along.


def is_doubtful(reading: Reading, crop: Array) -> bool:
    sparse = len(reading.scores) < 1 + (crop.shape[1] > crop.shape[0])  # One character would not fill a wide crop.
    return (sparse or reading.chance() < DOUBTFUL) and max(crop.shape[:2]) <= LONGEST * min(crop.shape[:2])


def spanning_lines(engine: Engine, crop: Array, settings: Settings) -> Lines:
    """The lines that run from end to end of a uint8 RGB crop (H, W, 3)."""
    lines = join_pieces(look(engine, crop, min(SEEN / min(crop.shape[:2]), MOST_ZOOM), settings))
    side = max(crop.shape[:2])
    along = bezier.sample(lines.curves, 9)[..., int(crop.shape[0] > crop.shape[1])].clip(0, side)
    return lines.take(np.ptp(along, axis=(1, 2)) > SPAN * side)


def better(first: Reading, second: Reading) -> Reading:
    """The second, if it is surer and has left out nothing that the first was sure of."""
    whole = np.count_nonzero(second.classes > SPACE) >= np.count_nonzero(first.scores[first.classes > SPACE] > 0.7)
    return second if whole and second.merit() > first.merit() else first
