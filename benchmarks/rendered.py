"""Seeded test pictures in fonts that are never trained on, laid out by Pillow and not by the synthesiser."""

import io
import itertools
import string
from functools import lru_cache
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

from hts.arrays import Array
from hts.data.synth.font_library import FontLibrary
from hts.data.synth.fonts import Font
from hts.data.synth.languages import Language
from hts.page import Box

Sample = tuple[Array, str]  # A uint8 RGB picture (H, W, 3), and its text in reading order.
_face = lru_cache(256)(ImageFont.truetype)


def _runs(text: str, font: Font, size: int) -> list[tuple[str, ImageFont.FreeTypeFont]]:
    """A face's scripts lie in several files, so the text is set in runs that each come from one."""
    return [("".join(run), _face(path, size)) for path, run in itertools.groupby(text, font.files.__getitem__)]


def width_of(text: str, font: Font, size: int) -> float:
    return sum(face.getlength(run) for run, face in _runs(text, font, size))


def write(image: Image.Image, x: float, baseline: float, text: str, font: Font, size: int) -> None:
    for run, face in _runs(text, font, size):
        ImageDraw.Draw(image).text((x, baseline), run, "black", face, anchor="ls")
        x += face.getlength(run)


def trimmed(image: Image.Image, margin: int) -> Image.Image:
    return ImageOps.expand(image.crop(ImageOps.invert(image).getbbox()), margin, "white")


def line_crop(text: str, font: Font, size: int, margin: int | None = None) -> Image.Image:
    image = Image.new("RGB", (round(width_of(text, font, size)) + 2 * size, 3 * size), "white")
    write(image, size, 2 * size, text, font, size)
    return trimmed(image, size // 8 if margin is None else margin)


def scanned(rng: Random, image: Image.Image) -> Image.Image:
    """A little crooked, soft and compressed."""
    image = image.rotate(rng.uniform(-1.5, 1.5), Image.Resampling.BICUBIC, fillcolor="white")
    image.filter(ImageFilter.GaussianBlur(rng.uniform(0.3, 0.8))).save(file := io.BytesIO(), "JPEG", quality=60)
    return Image.open(file)


class Renderer:
    """`assets` is the synthesiser's folder."""

    def __init__(self, assets: Path, seed: int = 0) -> None:
        self.rng, self.fonts, self._text = Random(seed), FontLibrary(assets / "fonts").roles["heldout"], assets / "text"
        self.english = self.language("en")

    def language(self, code: str) -> Language:
        """Less the foreign words that its list holds."""
        listed = Language(code, (self._text / f"words-{code}.txt").read_text(encoding="utf-8").splitlines())
        return Language(code, list(filter(set(listed.letters).issuperset, listed.words)))

    def font(self, language: Language) -> Font:
        letters = set(language.letters + language.upper(language.letters))
        return self.rng.choice([font for font in self.fonts if letters <= font.files.keys()])

    def _word(self, language: Language) -> str:
        word = language.word(self.rng, 0)
        word = language.upper(word[0]) + word[1:] if self.rng.random() < 0.15 else word
        return word + self.rng.choices(["", ",", "."], [17, 2, 1])[0]

    def _row(self, language: Language, font: Font, size: int, room: float) -> list[str]:
        words = [self._word(language)]
        while width_of(" ".join([*words, word := self._word(language)]), font, size) < room:
            words.append(word)
        return words

    def prose_page(self, language: Language, rows: int = 14) -> Sample:
        """Type of 9 to 12 points at 200 dpi, as made or, half the time, as scanned."""
        font, size = self.font(language), self.rng.randint(25, 33)
        image = Image.new("RGB", (1400, 160 + round(1.45 * size * rows)), "white")
        texts = [" ".join(self._row(language, font, size, 1200)) for _ in range(rows)]
        for index, text in enumerate(texts):
            write(image, 100, 100 + round(1.45 * size * index), text, font, size)
        return np.asarray(scanned(self.rng, image) if self.rng.random() < 0.5 else image), "\n".join(texts)

    def columns_page(self) -> Sample:
        """One to three justified columns with narrow gutters. One page in three lies on its side or head."""
        rng, font, size = self.rng, self.font(self.english), self.rng.randint(16, 24)
        count, gutter = rng.randint(1, 3), size * rng.uniform(0.9, 1.6)
        image, texts = Image.new("RGB", (1200, 700), "white"), []
        room = (1100 - gutter * (count - 1)) / count
        for column, baseline in itertools.product(range(count), range(70, 640, round(1.3 * size))):
            rows = (self._row(self.english, font, size, room) for _ in range(8))
            words = max(
                rows, key=lambda row: width_of(" ".join(row), font, size)
            )  # The one that needs least stretching.
            x, widths = 50 + column * (room + gutter), [width_of(word, font, size) for word in words]
            for word, width in zip(words, widths, strict=True):
                write(image, x, baseline, word, font, size)
                x += width + (room - sum(widths)) / max(len(words) - 1, 1)
            texts.append(" ".join(words))
        turn = rng.choices([0, 90, 180, 270], [6, 1, 1, 1])[0]
        return np.asarray(scanned(rng, image).rotate(turn, expand=True)), "\n".join(texts)

    def card(self) -> Sample:
        """A lone digit, a column of digits, stacked letters, a word cut tight, or one very long line."""
        rng, font, size = self.rng, self.font(self.english), self.rng.choice([20, 28, 40, 64])
        word = next(w for _ in itertools.count() if 3 < len(w := self.english.word(rng, 0.3)) < 9)
        kind = rng.choice(["lone", "digits", "stacked", "tight", "long"])
        if kind in ("lone", "tight", "long"):
            text = {"lone": rng.choice(string.digits), "tight": word}.get(kind)
            text = text or " ".join(self._row(self.english, font, size, 30 * size))
            return np.asarray(line_crop(text, font, size, 0 if kind == "tight" else 60)), text
        letters = word.upper() if kind == "stacked" else "".join(rng.choices(string.digits, k=len(word)))
        pitch = size * (rng.uniform(0.9, 1.1) if kind == "stacked" else rng.uniform(1.1, 1.8))
        image = Image.new("RGB", (3 * size, round(pitch * (len(letters) + 1))), "white")
        for index, letter in enumerate(letters, 1):
            write(image, 1.5 * size - width_of(letter, font, size) / 2, pitch * index, letter, font, size)
        return np.asarray(trimmed(image, 50)), letters if kind == "stacked" else "\n".join(letters)

    def serial(self, degraded: bool = False) -> Sample:
        """Ten random capitals and digits, without I and O: as made, or shrunk and blurred."""
        rng = self.rng
        text = "".join(rng.choices([c for c in string.ascii_uppercase + string.digits if c not in "IO"], k=10))
        image = line_crop(text, self.font(self.english), rng.randint(10, 16) if degraded else rng.randint(12, 32))
        return np.asarray(scanned(rng, image) if degraded else image), text

    def mixed_sizes(self) -> tuple[Image.Image, list[tuple[str, Box]]]:
        """A page of 1 to 24 megapixels: perhaps a title, perhaps body text, and a block of type from 9 pixels up.

        It comes with each line's text and box.
        """
        rng = self.rng
        width = round((1e6 * 24 ** rng.random() / rng.choice([2**0.5, 2**-0.5])) ** 0.5)
        height = round(min(24e6 / width, width * rng.choice([2**0.5, 2**-0.5])))
        image, texts, y = (
            Image.new("RGB", (width, height), rng.choice(["white", "white", "#f2ecdc"])),
            [],
            0.08 * height,
        )
        blocks = [(width // 20, 1)] * (rng.random() < 0.6) + [(max(width // 70, 18), 8)] * (rng.random() < 0.5)
        for size, rows in [*blocks, (rng.choice([9, 10, 11, 13, 16, 20]), rng.choice([1, 2, 4, 12]))]:
            font, room = self.font(self.english), min(0.85 * width, size * rng.uniform(15, 60))
            x, y = rng.uniform(20, width - room - 20), y + size + rng.uniform(0, 0.15) * height
            for _ in range(min(rows, int((height - 10 - y) / (1.4 * size)))):
                text = " ".join(self._row(self.english, font, size, room))
                write(image, x, round(y), text, font, size)
                texts.append((text, (x - size / 4, y - size, x + width_of(text, font, size) + size / 4, y + size / 3)))
                y += 1.4 * size
        return image, texts
