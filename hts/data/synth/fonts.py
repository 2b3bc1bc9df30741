"""Fonts as cached glyph bitmaps, and lines of ink composed from them."""

import itertools
import unicodedata
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from random import Random

import cv2
import numpy as np
from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFont

from hts.alphabet import REPLACEMENT, SUPERSCRIPTS
from hts.arrays import Array
from hts.data.synth.ink import Ink, outline_of

EM = 32  # The size in pixels at which glyphs are drawn, unless larger ones are asked for.
SUBSETS = "latin-ext", "vietnamese", "cyrillic", "greek"  # Fontsource puts these in files beside the "latin" one.
KERNED_PAIRS = ("TVWYFP", "aeoruA.,"), ("AL", "TVWY"), ("vwy", ".,")
Glyph = tuple[Array, int, int, float]  # The bitmap (h, w), its left and top from the pen on the baseline, the advance.


def _characters(path: Path) -> list[str]:
    with TTFont(path, lazy=True) as font:
        # Names for the glyphs would come from the largest tables, and only the codes are wanted.
        font.setGlyphOrder(list(map(str, range(font["maxp"].numGlyphs))))
        return list(map(chr, font.getBestCmap()))


class Font:
    """One font file, with the companions that hold its other subsets."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._faces: dict[tuple[Path, int], ImageFont.FreeTypeFont] = {}
        self._glyphs: dict[tuple[str, int], Glyph] = {}

    @cached_property
    def files(self) -> dict[str, Path]:
        """The file that draws each character. Superscripts are the digits, small and raised."""
        companions = (self.path.with_name(self.path.name.replace("-latin-", f"-{subset}-")) for subset in SUBSETS)
        paths = [path for path in dict.fromkeys((*companions, self.path)) if path.exists()]
        files = {character: path for path in paths for character in _characters(path)}
        return files | dict.fromkeys(SUPERSCRIPTS if "0" in files else "", self.path)

    @property
    def is_italic(self) -> bool:
        return "italic" in self.path.name

    @cached_property
    def has_lower_case(self) -> bool:
        """False for faces that draw capitals, small or not, in place of lower case."""
        return len(self.glyph("h", EM)[0]) > 1.1 * len(self.glyph("x", EM)[0])

    @cached_property
    def foreign_letters(self) -> list[str]:
        """Letters of scripts without case, and icons."""
        return [c for c in self.files if c > "\xff" and unicodedata.category(c) in ("Lo", "Co")]

    @cached_property
    def foreign_marks(self) -> list[str]:
        """Vowel signs and the like, which attach to a letter."""
        return [c for c in self.files if c > "\u05ff" and unicodedata.category(c) in ("Mn", "Mc")]

    def glyph(self, character: str, em: int) -> Glyph:
        if (character, em) not in self._glyphs:
            self._glyphs[character, em] = self._draw(character, em)
        return self._glyphs[character, em]

    def _draw(self, character: str, em: int) -> Glyph:
        if character in SUPERSCRIPTS:
            bitmap, left, top, advance = self.glyph(str(SUPERSCRIPTS.index(character)), round(0.66 * em))
            return bitmap, left, top - round(0.36 * em), advance
        key = self.files.get(character, self.path), em
        if key not in self._faces:
            self._faces[key] = ImageFont.truetype(*key, layout_engine=ImageFont.Layout.BASIC)
        canvas = Image.new("L", (4 * em, 3 * em))
        ImageDraw.Draw(canvas).text((em, 2 * em), character, 255, self._faces[key], anchor="ls")
        box = canvas.getbbox() or (em, 2 * em, em, 2 * em)
        return np.asarray(canvas.crop(box)), box[0] - em, box[1] - 2 * em, self._faces[key].getlength(character)

    def shaped(self, word: str) -> Ink:
        """A word whose letters join or reorder, as Arabic's do, labelled as one unknown character."""
        canvas = Image.new("L", ((len(word) + 2) * EM, 3 * EM))
        ImageDraw.Draw(canvas).text((EM, 2 * EM), word, 255, self._shaping_face, anchor="ls")
        box = canvas.getbbox() or (EM, EM, 2 * EM, 2 * EM)
        mask = np.asarray(canvas.crop(box))
        return Ink(REPLACEMENT, mask, np.array([[0.0, 0, *mask.shape[::-1]]]), outline_of(mask), 2 * EM - box[1])

    @cached_property
    def _shaping_face(self) -> ImageFont.FreeTypeFont:
        return ImageFont.truetype(self.path, EM)

    def adapt(self, text: str, em: int = EM) -> str:
        """The text as this font can truthfully show it at `em` pixels."""
        text = text if self.has_lower_case else text.replace("µ", "").upper()
        drawable = (c for c in text if c == " " or (c in self.files and self.glyph(c, em)[0].size))
        return " ".join("".join(drawable).split()) or "1"

    def space(self, least: float, em: int = EM) -> float:
        """A space's width in pixels: `least` ems, or more in a face whose own space is wide."""
        return max(least * em, 0.8 * self.glyph(" ", em)[3])

    def measure(self, text: str, space: float) -> float:
        """The width in pixels of the text as `render` draws it by default."""
        return sum(self.space(space) if c == " " else self.glyph(c, EM)[3] for c in text)

    def kerning(self, rng: Random, text: str) -> list[float]:
        """Ems to add before each character, as kerning, hinting and figures of one width would."""
        spread, after_r = rng.uniform(0, 0.03), rng.uniform(0, 0.06)
        round_one = (self.glyph("0", EM)[3] - self.glyph("1", EM)[3]) / EM / 2 + rng.uniform(0, 0.04)
        proportional, shifts = self.glyph("i", EM)[3] < 0.8 * self.glyph("m", EM)[3], []
        for a, b in itertools.pairwise(f" {text}"):
            shift = rng.gauss(0, spread) - after_r * (a == "r" and b != " ") + round_one * (a + b).count("1")
            kerned = proportional and any(a in firsts and b in seconds for firsts, seconds in KERNED_PAIRS)
            shifts.append(shift - rng.uniform(0.03, 0.11) * kerned)
        return shifts

    def render(
        self,
        text: str,
        tracking: float = 0,
        space: float = 0.3,
        em: int = EM,
        stacked: bool = False,
        shifts: Sequence[float] = (),
        styles: Sequence[tuple[int, int]] = (),
    ) -> Ink:
        """Draw adapted text. `tracking` is added between letters, `space` is a space's width, and any `shifts` go
        before each character, all in ems. Any `styles` give each character its own size and drop, in pixels.

        Stacked letters lie on their sides, as they do in a crop taken along the reading direction.
        """
        pen, bitmaps, rows = 0.0, [], []
        for character, shift, style in itertools.zip_longest(text, shifts, styles):
            pen += (shift or 0) * em
            if character == " ":
                pen += self.space(space, em) + 2 * max(tracking, 0) * em
                continue
            size, drop = style or (em, 0)
            bitmap, left, top, advance = self.glyph(character, size)
            top += drop
            if stacked:
                bitmap = np.rot90(bitmap)
                left, top, advance = 0, -int(0.3 * em + len(bitmap) / 2), bitmap.shape[1] + 0.12 * em
            x = round(pen) + left
            bitmaps.append(bitmap)
            rows.append((x, top, x + bitmap.shape[1], top + len(bitmap)))
            pen += advance + tracking * em
        placed = np.array(rows)
        low, high = placed[:, :2].min(0), placed[:, 2:].max(0)
        # A dash that stands alone is as high as the figures about it, which leaves the detector something to find.
        least_height = 0.45 if any(map(str.isalnum, text)) else 0.7
        low[1], high[1] = min(low[1], -round(least_height * em)), max(high[1], 0)
        placed -= np.tile(low, 2)
        width, height = high - low
        mask = np.zeros((height, max(width, 1)), np.uint8)
        for bitmap, (x0, y0, x1, y1) in zip(bitmaps, placed.tolist(), strict=True):
            np.maximum(mask[y0:y1, x0:x1], bitmap, out=mask[y0:y1, x0:x1])
        boxes = np.full((len(text), 4), np.nan)
        boxes[[character != " " for character in text]] = placed
        return Ink(text, mask, boxes, outline_of(mask), -low[1])


class DottedFont(Font):
    """A face printed or lit as separate dots, `dots` to the em, whose radius is the share `fill` of their pitch."""

    def __init__(self, path: Path, dots: float, fill: float) -> None:
        super().__init__(path)
        self.dots, self.fill = dots, fill

    def _draw(self, character: str, em: int) -> Glyph:
        bitmap, left, top, advance = super()._draw(character, em)
        if bitmap.size and character not in SUPERSCRIPTS and (pitch := round(em / self.dots)) >= 3:
            cells = np.maximum(1, np.round(np.divide(bitmap.shape[::-1], pitch))).astype(int).tolist()
            coarse = cv2.resize(bitmap, cells, interpolation=cv2.INTER_AREA)
            from_centre = np.hypot(*np.meshgrid(*[np.arange(pitch) + 0.5 - pitch / 2] * 2))
            dot = np.clip(self.fill * pitch - from_centre + 0.5, 0, 1)
            bitmap = np.kron(coarse >= min(105, 0.6 * coarse.max()), 255 * dot).astype(np.uint8)
        return bitmap, left, top, advance
