"""Stand-ins for the networks, so that each stage can be tested exactly and without weights.

`paint` draws text as a bar code that `FakeRecognizer` reads: a cell for each character, whose upper half tells the
class and whose lower half the score. Geometry therefore matters as it does for real text.
"""

import itertools
import re
import string
import textwrap

import cv2
import numpy as np

from hts.alphabet import UNKNOWN, Alphabet
from hts.geometry import bezier
from hts.spotting.layout.assembly import build_page
from hts.spotting.layout.lines import build_lines
from hts.spotting.layout.paragraphs import connected
from hts.spotting.pipeline import Pipeline
from hts.spotting.settings import Settings
from hts.structures import Reading, TextLines, reading_array

ALPHABET = Alphabet("abcdefghij0123456789")
HEIGHT = 32  # Of a painted line, and the pitch of its characters.


def blank(width=640, height=400):
    return np.full((height, width, 3), 255, np.uint8)


def paint(image, x, y, text, score=1.0, stacked=False):
    """Gives the line's curves. Stacked letters run downwards."""
    strip = blank(HEIGHT * len(text), HEIGHT)
    for index, code in enumerate(ALPHABET.encode(text)):
        cell = strip[:, HEIGHT * index + 5 : HEIGHT * (index + 1) - 5]
        cell[: HEIGHT // 2], cell[HEIGHT // 2 :] = 5 * code, 130 + round(100 * score)
    strip = np.rot90(strip, -1) if stacked else strip
    image[y : y + len(strip), x : x + strip.shape[1]] = strip
    if stacked:
        return bezier.from_box(np.array([y, x + HEIGHT, y + len(strip), x], float))[..., ::-1]
    return box(x, y, x + strip.shape[1], y + HEIGHT)


def box(*corners):
    return bezier.from_box(np.array(corners, float))


def lines_at(*curves, **fields):
    return TextLines.from_curves(np.array(curves), **{name: np.array(value) for name, value in fields.items()})


def reading(text, score=1.0, alphabet=ALPHABET, clarity=0.0):
    edges = np.linspace(0, 1, len(text) + 1)
    boxes = np.c_[edges[:-1], np.zeros(len(text)), edges[1:], np.ones(len(text))]
    return Reading(np.array(alphabet.encode(text), int), np.full(len(text), score), boxes, boxes, clarity)


def read_lines(*texts, alphabet=ALPHABET):
    """One below the other."""
    curves = [box(0, 40 * row, 20 * len(text), 40 * row + 30) for row, text in enumerate(texts)]
    return lines_at(*curves, readings=reading_array(reading(text, alphabet=alphabet) for text in texts))


class FakeRecognizer:
    alphabet, crop_height = ALPHABET, 32

    def __init__(self):
        self.shapes = []

    def recognize(self, crops):
        self.shapes.append(crops.shape)
        return list(map(self._read, crops.astype(int)))

    def _read(self, crop):
        found, x = [], 0
        for inked, run in itertools.groupby(crop[[9, 22]].max(0) < 245):
            start, x = x, x + len(list(run))
            if inked and x - start > 4:
                upper, lower = crop[[9, 22], (start + x) // 2]
                legible = upper < 5 * len(ALPHABET) and lower >= 130
                code, score = (round(upper / 5), min(1, (lower - 130) / 100)) if legible else (UNKNOWN, 0.9)
                found.append((code, score, start / 32, 0.1, x / 32, 0.9))
        table = np.reshape(found, (-1, 6))
        return Reading(table[:, 0].astype(int), table[:, 1], table[:, 2:], table[:, 2:])


class FakeDetector:
    """Gives its answers in turn, and then the last again. Lines with equal embeddings share a paragraph."""

    def __init__(self, *answers):
        self.answers, self.images = answers, []

    def detect(self, image, scale=None):
        self.images.append(image)
        return self.answers[min(len(self.images), len(self.answers)) - 1]

    def group(self, lines):
        if not lines.embeddings.size:
            return [[index] for index in range(len(lines))]
        return connected(len(lines), np.argwhere(lines.embeddings == lines.embeddings.T))


def fake_pipeline(*answers, **settings):
    return Pipeline(FakeDetector(*answers), FakeRecognizer(), Settings(**settings))


def texts(page):
    return [line.text for line in page.lines]


def laid_out(drawing, degrees=0, gap=2, one_group=False):
    """The Page for a fixed-width drawing, in which `│` and `─` are rulings and `gap` spaces end a detected line."""
    alphabet, rows = Alphabet(string.printable[:94] + "•"), textwrap.dedent(drawing).strip("\n").split("\n")
    image, curves, readings = blank(12 * max(map(len, rows)) + 200, 26 * len(rows) + 200), [], []
    for number, row in enumerate(rows):
        y = 113 + 26 * number
        for rule in re.finditer("[─┼]+", row):
            cv2.line(image, (106 + 12 * rule.start(), y), (94 + 12 * rule.end(), y), (0, 0, 0))
        for rule in re.finditer("│", row):
            cv2.line(image, (106 + 12 * rule.start(), y - 26), (106 + 12 * rule.start(), y + 26), (0, 0, 0))
        for run in re.finditer(rf"\S+( {{1,{gap - 1}}}\S+)*", re.sub("[─┼│]", " ", row)):
            curves.append(box(100 + 12 * run.start(), y - 11, 100 + 12 * run.end(), y + 11))
            readings.append(reading(run[0], alphabet=alphabet))
    size = image.shape[1::-1]
    turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), degrees, 1)
    image = cv2.warpAffine(image, turn, size, borderMode=cv2.BORDER_REPLICATE)
    lines = lines_at(*(np.array(curves) @ turn[:, :2].T + turn[:, 2]), readings=reading_array(readings))
    group = (lambda own: [list(range(len(own)))]) if one_group else FakeDetector().group
    return build_page(lines, build_lines(lines, [size], alphabet, Settings(), None), size, group, image)


class ScriptedEngine:
    """An encoder and a decoder that give the same probabilities whatever the crop.

    Each of the `positions` is a string of characters that are sure, or a dictionary of those possible at one place.
    """

    def __init__(self, alphabet, *positions):
        rows = [row for part in positions for row in ([part] if isinstance(part, dict) else [{c: 1} for c in part])]
        probs = np.full((len(rows), len(alphabet)), 1e-9, np.float32)
        for own, row in zip(probs, rows, strict=True):
            own[[alphabet.encode(c)[0] if c else 0 for c in row]] = list(row.values())
        self.decoded = np.log(probs)[None]

    def run(self, network, *inputs):
        _, count, classes = self.decoded.shape
        if network == "encoder":  # Any draft that has a character at every other frame.
            return [None, np.log(np.eye(classes, dtype=np.float32)[[3, 0] * count] + 1e-9)[None]]
        boxes = (np.arange(count)[:, None] * [1, 0, 1, 0] + [0.0, 0, 1, 1])[None]
        return [self.decoded, boxes, boxes]


class BlobEngine:
    """A detector's networks for which every dark bar is a line, if it is 5 to 80 pixels high."""

    def __init__(self):
        self.shapes = []

    def run(self, network, *inputs):
        if network == "queries":
            count = len(inputs[2])
            return [inputs[2], np.tile([9.0, -9, -9], (count, 1)), np.zeros((count, 4), np.float32)]
        self.shapes.append(inputs[0].shape[1:3])
        dark = inputs[0][0, :, :, 0] < 128
        above, below = _run_lengths(dark), _run_lengths(dark[::-1])[::-1]
        heights = (above + below - 1).clip(1)
        core = dark & (np.abs(above - below) < 0.4 * heights) & (heights >= 5) & (heights <= 80)
        fields = np.stack([np.ones(dark.shape), np.zeros(dark.shape), np.log(heights)])
        fields = fields.reshape(3, len(dark) // 4, 4, -1, 4).max((2, 4))[None]
        return [core[None, ::2, ::2].astype(np.float32), fields, fields, fields]


def _run_lengths(mask):
    """How far each true cell is from the top of its vertical run."""
    totals = mask.cumsum(0)
    return totals - np.maximum.accumulate(totals * ~mask, 0)
