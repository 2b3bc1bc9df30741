"""Fonts as cached glyph bitmaps, and lines of ink composed from them."""

import itertools
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random

import numpy as np
from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFont

from hts.alphabet import REPLACEMENT
from hts.arrays import Array

EM = 32  # The size in pixels at which glyphs are drawn, unless larger ones are asked for.
PADDING = 0.075  # A line's outline is its ink plus this share of the ink's height on each side.
SUBSETS = "-latin-ext-", "-cyrillic-", "-greek-"  # Fontsource puts these in files of their own, beside "-latin-".


@dataclass
class Ink:
    """A rendered line. Boxes are (x0, y0, x1, y1) in pixels of `mask`."""

    text: str
    mask: Array  # (H, W) uint8 coverage.
    boxes: Array  # (len(text), 4), tight to the ink; NaN for spaces.
    body: Array  # (4,), the line's outline.
    baseline: float


class Font:
    """One font file, with the companions that hold its other subsets."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._faces: dict[tuple[Path, int], ImageFont.FreeTypeFont] = {}
        self._glyphs: dict[tuple[str, int], tuple[Array, int, int, float]] = {}

    @cached_property
    def files(self) -> dict[str, Path]:
        """The file that draws each character."""
        companions = (self.path.with_name(self.path.name.replace("-latin-", subset)) for subset in SUBSETS)
        paths = [path for path in (*companions, self.path) if path.exists()]
        return {chr(code): path for path in paths for code in TTFont(path, lazy=True).getBestCmap()}

    @cached_property
    def has_lower_case(self) -> bool:
        """False for faces that draw capitals, small or not, in place of lower case."""
        return len(self.glyph("h", EM)[0]) > 1.1 * len(self.glyph("x", EM)[0])

    @cached_property
    def foreign_letters(self) -> list[str]:
        """Letters of scripts without case, and icons."""
        return [c for c in self.files if c > "\xff" and unicodedata.category(c) in ("Lo", "Co")]

    def glyph(self, character: str, em: int) -> tuple[Array, int, int, float]:
        """The bitmap (h, w), its left and top from the pen on the baseline, and the pen's advance."""
        if (character, em) not in self._glyphs:
            key = self.files.get(character, self.path), em
            if key not in self._faces:
                self._faces[key] = ImageFont.truetype(*key, layout_engine=ImageFont.Layout.BASIC)
            face = self._faces[key]
            canvas = Image.new("L", (4 * em, 3 * em))
            ImageDraw.Draw(canvas).text((em, 2 * em), character, 255, face, anchor="ls")
            box = canvas.getbbox() or (em, 2 * em, em, 2 * em)
            bitmap = np.asarray(canvas.crop(box))
            self._glyphs[character, em] = bitmap, box[0] - em, box[1] - 2 * em, face.getlength(character)
        return self._glyphs[character, em]

    def shaped(self, word: str) -> Ink:
        """A word whose letters join or reorder, as Arabic's do, labelled as one unknown character."""
        canvas = Image.new("L", ((len(word) + 2) * EM, 3 * EM))
        ImageDraw.Draw(canvas).text((EM, 2 * EM), word, 255, self._shaping_face, anchor="ls")
        box = canvas.getbbox() or (EM, EM, 2 * EM, 2 * EM)
        mask = np.asarray(canvas.crop(box))
        whole = np.array([0.0, 0, *mask.shape[::-1]])
        return Ink(REPLACEMENT, mask, whole[None], whole + PADDING * len(mask) * np.array([-1, -1, 1, 1]), len(mask))

    @cached_property
    def _shaping_face(self) -> ImageFont.FreeTypeFont:
        return ImageFont.truetype(self.path, EM)

    def adapt(self, text: str) -> str:
        """The text as this font can truthfully show it."""
        text = text if self.has_lower_case else text.upper()
        drawable = (c for c in text if c == " " or (c in self.files and self.glyph(c, EM)[0].size))
        return " ".join("".join(drawable).split()) or "1"

    def space(self, least: float, em: int = EM) -> float:
        """A space's width in pixels: `least` ems, or more in a face whose own space is wide."""
        return max(least * em, 0.8 * self.glyph(" ", em)[3])

    def measure(self, text: str, space: float) -> float:
        """The width in pixels of the text as `render` draws it by default."""
        return sum(self.space(space) if c == " " else self.glyph(c, EM)[3] for c in text)

    def uneven(self, rng: Random, text: str) -> list[float]:
        """Ems to add before each character, as hinting, kerning after an r, and figures of one width would."""
        spread, kern = rng.uniform(0, 0.03), rng.uniform(0, 0.06)
        spare = (self.glyph("0", EM)[3] - self.glyph("1", EM)[3]) / EM / 2 + rng.uniform(0, 0.04)
        pairs = zip(f" {text}", text, strict=False)
        return [rng.gauss(0, spread) - kern * (a == "r" and b != " ") + spare * (a + b).count("1") for a, b in pairs]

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
        low[1], high[1] = min(low[1], -0.45 * em), max(high[1], 0)  # A line of dots is as high as one of letters.
        placed -= np.tile(low, 2)
        width, height = high - low
        mask = np.zeros((height, max(width, 1)), np.uint8)
        for bitmap, (x0, y0, x1, y1) in zip(bitmaps, placed.tolist(), strict=True):
            np.maximum(mask[y0:y1, x0:x1], bitmap, out=mask[y0:y1, x0:x1])
        boxes = np.full((len(text), 4), np.nan)
        boxes[[character != " " for character in text]] = placed
        pad = PADDING * height
        return Ink(text, mask, boxes, np.array([-pad, -pad, width + pad, height + pad]), -low[1])


def font_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*") if path.suffix in (".woff", ".ttf", ".otf"))


class Fonts:
    """The fonts under a folder made by `tools/fetch_assets.py`, by role."""

    def __init__(self, folder: Path) -> None:
        self.roles = {
            role: [Font(path) for path in font_files(folder / role) if not any(s in path.name for s in SUBSETS)]
            for role in ("document", "text", "display", "foreign", "heldout")
        }
        if not self.roles["document"]:
            raise FileNotFoundError(f"no fonts in {folder}: run tools/fetch_assets.py")

    def pick(self, rng: Random, **shares: float) -> Font:
        """A font from one of the roles, which are drawn in the given shares. Italics come up less often."""
        roles = [role for role in shares if self.roles[role]] or ["document"]
        fonts = self.roles[rng.choices(roles, [shares.get(role, 1) for role in roles])[0]]
        font = rng.choice(fonts)
        return rng.choice(fonts) if "italic" in font.path.name and rng.random() < 0.8 else font

    def pick_for(self, rng: Random, text: str, /, **shares: float) -> Font:
        """As `pick`, but trying for a font that has the text's letters."""
        letters = set(filter(str.isalpha, text))
        for _ in range(20):
            font = self.pick(rng, **shares)
            # Italic Cyrillic draws several of its letters as different Latin ones.
            if letters <= font.files.keys() and not ("italic" in font.path.name and letters & set("дипт")):
                break
        return font
