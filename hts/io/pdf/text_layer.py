"""Where a PDF's invisible words go. Points are complex numbers here, so that turning one is a product.

Text extractors follow only level and upright baselines: they break a tilted word into its letters, and shuffle the
words of a tilted line. So a crooked picture is set straight on its sheet, each line is set at the nearest quarter
turn, and each word fills the box round its outline.
"""

import cmath
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from hts.arrays import Array
from hts.io.directions import chord, height, points, skew
from hts.io.pdf.font import ADVANCE, DESCENT
from hts.io.pdf.reader import POINTS_PER_INCH, Placement
from hts.page import Line, Page

FONT = "/HTS"  # What the font's name among a page's resources begins with.
UNKNOWN_DPI = 96
MAX_SHEET_SIDE = 14_400  # In points: readers refuse a larger page.
MIN_WORD_GAP = 0.2  # In font sizes. Extractors join words that are closer.
MAX_DRIFT = 0.7  # A line that rises by less than this many heights gets one level baseline.
MAX_STRAIGHTENED_ANGLE = math.radians(20)
# A scan is set straight if this share of its text drifts as it lies, and less than this share then would.
MIN_DRIFTING_SHARE, MAX_STILL_DRIFTING_SHARE = 0.1, 0.03
MIN_HELD_SHARE = 0.3  # Of a word's box that the page's own text covers, for the word to be that text,
MAX_HELD_SIZE_RATIO = 3  # unless that is this much larger, as a watermark is.
QUARTER = math.pi / 2


def _tilt(page: Page) -> float:
    """The angle that a flat sheet of text is off level by, if that matters; 0 for anything else, such as a photo."""
    lines = [line for line in page.lines if len(line.words) > 1]
    if len(lines) < 2 or len(page.words) < 8:
        return 0
    angle, chords = skew(lines), list(map(chord, lines))

    def drifting(turn: float) -> float:
        """The share of the text that is in lines too steep for one baseline."""
        rises = (abs(c * math.sin(math.remainder(cmath.phase(c) - turn, QUARTER))) for c in chords)
        steep = (abs(c) for c, rise, line in zip(chords, rises, lines, strict=True) if rise > MAX_DRIFT * height(line))
        return sum(steep) / max(sum(map(abs, chords)), 1)

    matters = drifting(0) > MIN_DRIFTING_SHARE and drifting(angle) < MAX_STILL_DRIFTING_SHARE
    return angle if matters and abs(angle) < MAX_STRAIGHTENED_ANGLE else 0


def _matrix(affine: Array) -> str:
    """A map (2, 3) as the operands of `cm`."""
    return " ".join(f"{value:.6f}" for value in affine.T.flat)


class Sheet:
    """A PDF page that holds all of a Page's picture, at its true size if that is not too large for one."""

    def __init__(self, page: Page, dpi: tuple[float, float] | None) -> None:
        across, down = dpi or (UNKNOWN_DPI, UNKNOWN_DPI)
        self.page, self._turn = page, cmath.rect(1, -_tilt(page) if across == down else 0)
        corners = np.array([complex(x, y) * self._turn for x in (0, page.width) for y in (0, page.height)])
        extent, scale = (
            np.array([np.ptp(corners.real), np.ptp(corners.imag)]),
            POINTS_PER_INCH / np.array([across, down]),
        )
        scale *= min(1, MAX_SHEET_SIDE / (scale * extent).max())
        self.width, self.height = (scale * extent).round(3).tolist()
        # From the pixels of the picture once it is set straight. A PDF's y runs upwards.
        self._to_sheet = scale[:, None] * np.array([[1, 0, -corners.real.min()], [0, -1, corners.imag.max()]])

    def picture_matrix(self) -> str:
        """What takes the unit square to the picture's place."""
        right, up, origin = (z * self._turn for z in (self.page.width, -1j * self.page.height, 1j * self.page.height))
        return _matrix(
            self._to_sheet @ [[right.real, up.real, origin.real], [right.imag, up.imag, origin.imag], [0, 0, 1]]
        )

    def layer(self, codes: dict[str, int]) -> bytes:
        return _layer(self.page.lines, self._turn, self._to_sheet, codes)


def layer_on_original(page: Page, placement: Placement, codes: dict[str, int]) -> bytes:
    """The words that the PDF's page does not hold already."""
    lines = []
    for line in page.lines:
        on_page = [np.c_[word.polygon, np.ones(len(word.polygon))] @ placement.to_page.T for word in line.words]
        new = (
            word
            for word, own in zip(line.words, on_page, strict=True)
            if not _is_held(own.min(0), own.max(0), placement)
        )
        lines.append(replace(line, words=tuple(new)))
    return _layer(lines, 1, placement.to_page, codes)


def _is_held(low: Array, high: Array, placement: Placement) -> bool:
    """Whether the page's own text or fields cover the box between these corners (2,)."""
    text = placement.text_boxes
    alike = (text[:, 2:] - text[:, :2]).min(1) < MAX_HELD_SIZE_RATIO * (high - low).min()
    boxes = np.vstack([text[alike], placement.field_boxes])
    common = (np.minimum(boxes[:, 2:], high) - np.maximum(boxes[:, :2], low)).clip(0).prod(1)
    return bool(
        common.sum() > MIN_HELD_SHARE * (high - low).prod()
        or (common > 0.8 * (boxes[:, 2:] - boxes[:, :2]).prod(1)).any()
    )


def _layer(lines: Sequence[Line], turn: complex, to_page: Array, codes: dict[str, int]) -> bytes:
    """The operators that set the words, or nothing if there are none. New characters are added to `codes`.

    Pixels are turned by `turn`, and then mapped by `to_page` (2, 3).
    """
    rows = []
    for line in (line for line in lines if line.words):
        heading = 1j ** round(cmath.phase(chord(line) * turn) / QUARTER)
        cos, sin = round(heading.real), round(heading.imag)
        for word, (start, length, size, gap) in zip(line.words, _places(line, turn / heading), strict=True):
            encoded = "".join(f"{codes.setdefault(c, len(codes) + 1):04X}" for c in word.text)
            stretch, at = 100 / (size * ADVANCE / 1000), start * heading
            rows.append(
                f"{FONT} {size:.1f} Tf {cos} {sin} {sin} {-cos} {at.real:.1f} {at.imag:.1f} Tm "
                f"{stretch * length / len(word.text):.1f} Tz <{encoded}> Tj "
                f"{stretch * max(gap, 0.05 * size):.0f} Tz <{codes[' ']:04X}> Tj"
            )
    return "\n".join([f"q {_matrix(to_page)} cm BT 3 Tr", *rows, "ET Q\n"]).encode() if rows else b""


def _places(line: Line, turn: complex) -> Iterator[tuple[complex, float, float, float]]:
    """For each word once turned, in pixels: its baseline's start, its length, its size and the gap after."""
    boxes = []
    for word in line.words:
        xs, ys = zip(*((z.real, z.imag) for z in (point * turn for point in points(word.polygon))), strict=True)
        boxes.append([min(xs), min(ys), max(xs), max(ys)])
    top, bottom = min(box[1] for box in boxes), max(box[3] for box in boxes)
    level = bottom - top < (1 + MAX_DRIFT) * max(box[3] - box[1] for box in boxes)
    for box, following in zip(boxes, [*boxes[1:], None], strict=True):
        left, high, right, low = (box[0], top, box[2], bottom) if level else box
        size = max(low - high, 1)
        if following and following[0] > left:
            right = max(min(right, following[0] - MIN_WORD_GAP * size), (left + right) / 2)
        gap = following[0] - right if following else 0
        yield complex(left, low + size * DESCENT / 1000), max(right - left, 0.5), size, gap
