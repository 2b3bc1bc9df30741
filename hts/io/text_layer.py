"""Where a PDF's invisible words go. Points are complex numbers here, so that turning one is a product.

Text extractors follow only level and upright baselines: they break a tilted word into its letters, and shuffle the
words of a tilted line. So a crooked scan is set straight on its sheet, each line is set at the nearest quarter
turn, and each word fills the box round its outline.
"""

import cmath
import math
from collections.abc import Iterator

from hts.page import Line, Page, Polygon

ADVANCE, ASCENT, DESCENT = 500, 800, -200  # Of every character, in thousandths of the font's size.
LEAST_GAP = 0.2  # Between words, in font sizes. Extractors join words that are closer.
DRIFT = 0.7  # A line that rises by less than this many heights gets one level baseline.
QUARTER = math.pi / 2


def _points(polygon: Polygon) -> list[complex]:
    return [complex(*point) for point in polygon]


def _chord(line: Line) -> complex:
    """From the middle of the line's first edge to the middle of its last."""
    points = _points(line.polygon)
    if line.vertical:  # Its polygon begins one corner back, at the top left of its first letter.
        points = points[1:] + points[:1]
    return (points[len(points) // 2 - 1] + points[len(points) // 2] - points[0] - points[-1]) / 2


def _tilt(page: Page) -> float:
    """The angle that a flat sheet of text is off level by, if that matters; 0 for anything else, such as a photo."""
    lines = [line for line in page.lines if len(line.words) > 1]
    if len(lines) < 2 or len(page.words) < 8:
        return 0
    chords = list(map(_chord, lines))
    angle = cmath.phase(sum(cmath.rect(abs(c) ** 2, 4 * cmath.phase(c)) for c in chords)) / 4
    heights = [math.dist(line.polygon[0], line.polygon[-1]) for line in lines]

    def drifting(turn: float) -> float:
        """The share of the text that is in lines too steep for one baseline."""
        rises = (abs(c * math.sin(math.remainder(cmath.phase(c) - turn, QUARTER))) for c in chords)
        steep = (abs(c) for c, rise, height in zip(chords, rises, heights, strict=True) if rise > DRIFT * height)
        return sum(steep) / max(sum(map(abs, chords)), 1)

    return angle if abs(angle) < math.radians(20) and drifting(0) > 0.1 and drifting(angle) < 0.03 else 0


class Sheet:
    """A PDF page that holds all of a Page's picture, at up to `scale` points to a pixel and `longest` a side."""

    def __init__(self, page: Page, scale: float, longest: float) -> None:
        self.page, self._turn = page, cmath.rect(1, -_tilt(page))
        corners = [complex(x, y) * self._turn for x in (0, page.width) for y in (0, page.height)]
        xs, ys = [z.real for z in corners], [z.imag for z in corners]
        self._origin = complex(min(xs), max(ys))
        self._scale = min(scale, longest / max(max(xs) - min(xs), max(ys) - min(ys)))
        self.width, self.height = (self._scale * (max(axis) - min(axis)) for axis in (xs, ys))

    def _on_sheet(self, turned: complex) -> complex:
        """A PDF's y runs upwards."""
        return (turned - self._origin).conjugate() * self._scale

    def picture_matrix(self) -> str:
        """What takes the unit square to the picture's place."""
        width, height = self.page.width, self.page.height
        origin, right, top = (self._on_sheet(z * self._turn) for z in (height * 1j, complex(width, height), 0))
        return " ".join(f"{z.real:.4f} {z.imag:.4f}" for z in (right - origin, top - origin, origin))

    def text(self, codes: dict[str, int]) -> str:
        """The operators that set the words. New characters are added to `codes`."""
        rows = ["BT 3 Tr"]
        for line in (line for line in self.page.lines if line.words):
            heading = 1j ** round(cmath.phase(_chord(line) * self._turn) / QUARTER)
            cos, sin = round(heading.real), -round(heading.imag)
            for word, (start, length, size, gap) in zip(line.words, _places(line, self._turn / heading), strict=True):
                encoded = "".join(f"{codes.setdefault(c, len(codes) + 1):04X}" for c in word.text)
                stretch, at = 100 / (size * ADVANCE / 1000), self._on_sheet(start * heading)
                rows.append(
                    f"/Text {self._scale * size:.3f} Tf {cos} {sin} {-sin} {cos} {at.real:.3f} {at.imag:.3f} Tm "
                    f"{stretch * length / len(word.text):.3f} Tz <{encoded}> Tj "
                    f"{stretch * max(gap, 0.05 * size):.3f} Tz <{codes[' ']:04X}> Tj"
                )
        return "\n".join([*rows, "ET"])


def _places(line: Line, turn: complex) -> Iterator[tuple[complex, float, float, float]]:
    """For each word once turned, in pixels: its baseline's start, its length, its size and the gap after."""
    boxes = []
    for word in line.words:
        xs, ys = zip(*((z.real, z.imag) for z in (point * turn for point in _points(word.polygon))), strict=True)
        boxes.append([min(xs), min(ys), max(xs), max(ys)])
    top, bottom = min(box[1] for box in boxes), max(box[3] for box in boxes)
    level = bottom - top < (1 + DRIFT) * max(box[3] - box[1] for box in boxes)
    for box, following in zip(boxes, [*boxes[1:], None], strict=True):
        left, high, right, low = (box[0], top, box[2], bottom) if level else box
        size = max(low - high, 1)
        if following and following[0] > left:
            right = max(min(right, following[0] - LEAST_GAP * size), (left + right) / 2)
        gap = following[0] - right if following else 0
        yield complex(left, low + size * DESCENT / 1000), max(right - left, 0.5), size, gap
