"""Further looks at lines that read badly: wider, nearer, and by colour, since brightness may tell too little."""

from collections.abc import Sequence

import numpy as np

from hts.alphabet import UNKNOWN
from hts.geometry.align import Pyramid, View
from hts.spotting.recognition import Reader, Reading, read_as_given

VIEWS = View(stretch=1.4), View(stretch=1.1, height=0.82)
DOUBTFUL = 0.9  # A line is looked at again if it is less likely than this to be right,
LONGEST = 24  # unless it has more characters than this.
CROWDED = 30  # A picture of more lines is taken for a document, on which this costs much and gains little.


def is_doubtful(reading: Reading) -> bool:
    """Not one that is surely in another script: a further look could only pass it off as Latin."""
    count, foreign = len(reading.classes), reading.scores @ (reading.classes == UNKNOWN)
    return not count or (count <= LONGEST and foreign < count / 3 and reading.chance() < DOUBTFUL)


def agreed(readings: Sequence[Reading]) -> Reading:
    """Readings of one line vote for their text, the surer ones far more strongly. The best of the winners is taken."""
    merits = np.array([reading.merit() for reading in readings])
    same = np.array([[np.array_equal(a.classes, b.classes) for b in readings] for a in readings])
    return readings[np.lexsort((merits, same @ merits**8))[-1]]


def look_again(reader: Reader, colours: Sequence[Pyramid], readings: list[Reading]) -> list[Reading]:
    """The readings, with each doubtful one agreed over the VIEWS of its uint8 RGB image (H, W, 3)."""
    doubtful = [index for index, reading in enumerate(readings) if is_doubtful(reading)]
    pyramids = [colours[index] for index in doubtful]
    curves = np.reshape([readings[index].curves for index in doubtful], (-1, 2, 4, 2))
    readings = list(readings)
    for index, *again in zip(doubtful, *(read_as_given(reader, pyramids, curves, view) for view in VIEWS), strict=True):
        readings[index] = agreed([readings[index], *again])
    return readings
