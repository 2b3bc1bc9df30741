"""Synthetic crops of single lines, for the recognizer."""

from dataclasses import replace
from random import Random

import cv2
import numpy as np

from hts.alphabet import REPLACEMENT
from hts.arrays import Array
from hts.data import damage
from hts.data.crops import Crop, finish, recut, word_boxes
from hts.data.synth import paint
from hts.data.synth.assets import Assets
from hts.data.synth.fonts import EM, Font, Ink
from hts.geometry.align import CROP_HEIGHT

MARGIN = 24  # Pixels round the line, where its neighbours show.
TEXT_HEIGHT = 24  # Of the ink in a finished crop, roughly.


def _foreign(rng: Random, font: Font) -> Ink:
    drawn = rng.choices(font.foreign_letters, k=rng.randint(1, 7))
    if any(script in font.path.name for script in ("arabic", "devanagari", "thai")):
        return font.shaped("".join(rng.choices(font.foreign_letters[:40], k=len(drawn) + 1)))
    return replace(font.render("".join(drawn)), text=REPLACEMENT * len(drawn))


def _upside_down(ink: Ink) -> Ink:
    """Labelled unknown, so that a line read from the wrong end scores low and is tried again."""
    boxes = np.tile(ink.mask.shape[::-1], 2) - ink.boxes[::-1, [2, 3, 0, 1]]
    text = "".join(c if c == " " else REPLACEMENT for c in ink.text[::-1])
    return replace(ink, text=text, mask=ink.mask[::-1, ::-1], boxes=boxes)


def _styles(rng: Random, text: str) -> list[tuple[int, int]]:
    """For `Font.render`: now and then, words with large initials, or letters that dance."""
    kind = rng.random()
    if kind < 0.1:
        style = rng.choice([(40, 0), (40, 0), (48, 0), (48, 5)])
        return [
            style if before == " " and c.isupper() else (EM, 0) for before, c in zip(f" {text}", text, strict=False)
        ]
    return [(EM, rng.randint(-2, 2)) for _ in text] if kind < 0.16 and text.replace(" ", "").isalpha() else []


def _emboldened(ink: Ink, across: int, down: int) -> Ink:
    """Strokes made wider and taller by this many pixels."""
    mask = cv2.copyMakeBorder(ink.mask, 0, down, 0, across, cv2.BORDER_CONSTANT)
    mask = cv2.dilate(mask, np.ones((down + 1, across + 1), np.uint8), anchor=(across, down))
    growth = np.array([0, 0, across, down])
    return replace(ink, mask=mask, boxes=ink.boxes + growth, body=ink.body + growth)


def _surround(rng: Random, ink: Ink, neighbours: float, rules: float) -> Array:
    """The mask with a margin that holds, by the given chances, other lines and words, and ruled lines."""
    height, width = ink.mask.shape
    mask = cv2.copyMakeBorder(ink.mask, *(MARGIN,) * 4, cv2.BORDER_CONSTANT)
    for above in (True, False):
        if rng.random() < neighbours:
            other = np.roll(ink.mask[:, ::-1], rng.randrange(width), 1)
            rows = min(height, MARGIN - rng.randint(1, 10))
            if above:
                start = MARGIN - rng.randint(1, MARGIN - rows) - rows
                mask[start : start + rows, MARGIN:-MARGIN] = other[-rows:]
            else:
                start = MARGIN + height + rng.randint(1, MARGIN - rows)
                mask[start : start + rows, MARGIN:-MARGIN] = other[:rows]
    if width > 2 * height and rng.random() < neighbours / 3:
        columns = min(width, MARGIN - min(MARGIN - 1, round(height * rng.uniform(0.35, 0.7))))
        beside = mask[MARGIN:-MARGIN]
        beside[:, :columns], beside[:, -columns:] = ink.mask[:, -columns:], ink.mask[:, :columns]
    if rng.random() < rules:
        y = MARGIN + (int(ink.baseline) + rng.randint(0, 8) if rng.random() < 0.8 else -rng.randint(2, 6))
        start = rng.choice([0, MARGIN, rng.randrange(MARGIN + width)])
        cv2.line(
            mask, (start, y), (width + rng.choice([1, 2]) * MARGIN, y + rng.randint(-1, 1)), 255, rng.randint(1, 2)
        )
    if rng.random() < rules / 3:
        x = rng.choice([MARGIN - rng.randint(4, 10), MARGIN + width + rng.randint(4, 10)])
        cv2.line(mask, (x, 0), (x, len(mask)), 255, rng.randint(1, 2))
    return mask


def _cut(rng: Random, ink: Ink, mask: Array, slack: float, rows: int, outlined: bool, loose: bool = False) -> Crop:
    """A crop whose image is coverage from 0 to 1. Words are `outlined` by their ink, or left unlabelled."""
    chars = ink.boxes + MARGIN
    words = word_boxes(ink.text, chars) if outlined else np.full((len(ink.text.split()), 4), np.nan)
    crop = recut(rng, Crop(mask, ink.text, chars, words), ink.body + MARGIN, slack, cv2.BORDER_CONSTANT, loose, rows)
    return replace(crop, image=crop.image.astype(np.float32) / 255)


class SignLines:
    """Lettering as in photographs, with a few crops that hold nothing readable."""

    def __init__(self, assets: Assets, height: int = CROP_HEIGHT) -> None:
        self.assets, self.height = assets, height

    def __call__(self, rng: Random) -> Crop:
        fonts, texts, kind = self.assets.fonts, self.assets.texts, rng.random()
        stacked, unreadable = kind < 0.04, 0.06 < kind < 0.075
        if 0.08 < kind < 0.1 and fonts.roles["foreign"]:
            ink = _foreign(rng, fonts.pick(rng, foreign=1))
        else:
            text = (texts.stackable if stacked else texts.unreadable if unreadable else texts.sign)(rng)
            font = fonts.pick_for(rng, text, document=0.17, text=0.38, display=0.45)
            tracking = rng.choice([0, 0, rng.uniform(-0.05, 0.05), rng.uniform(0, 0.15), rng.uniform(0, 0.7) ** 2])
            tracking = rng.uniform(0, 0.5) if stacked else tracking
            text = font.adapt(text)
            styles = () if stacked else _styles(rng, text)
            ink = font.render(text, tracking, rng.uniform(0.2, 0.6), stacked=stacked, styles=styles)
            if rng.random() < 0.15:
                ink = _emboldened(ink, rng.choice([1, 1, 2]), rng.randint(0, 1))
            ink = replace(ink, text=texts.respell(ink.text))
            if kind > 0.98 and len(text) > 2:
                ink = _upside_down(ink)
        mask = _surround(rng, ink, 0.25, 0.08)
        crop = _cut(rng, ink, mask, rng.choice([0.7, 1, 1.4]), self.height, outlined=False, loose=0.55 < kind < 0.97)
        ground = self.assets.backgrounds.patch(rng, *crop.image.shape)[..., 1]
        if 0.04 < kind < 0.055:
            return Crop(damage.to_bytes(ground), "", np.empty((0, 4)), np.empty((0, 4)))
        ground = ground + rng.choice([0.3, 0.6, 0.85, 0.95]) * (rng.uniform(0, 255) - ground)
        image, rim = paint.lettering(rng, ground, crop.image, TEXT_HEIGHT)
        crop = replace(crop, chars=crop.chars + rim * np.array([-1, -1, 1, 1]))
        return finish(crop, damage.photograph(rng, image, rng.uniform(0.5, 1 if len(ink.text) < 12 else 0.7)))


class PrintLines:
    """Lines of pages, forms, receipts and screens."""

    def __init__(self, assets: Assets, height: int = CROP_HEIGHT) -> None:
        self.assets, self.height = assets, height

    def _ink(self, rng: Random) -> Ink:
        fonts, texts, kind = self.assets.fonts, self.assets.texts, rng.random()
        if kind > 0.975 and fonts.roles["foreign"]:
            return _foreign(rng, fonts.pick(rng, foreign=1))
        stacked = kind < 0.02
        if kind < 0.03:
            text = (texts.stackable if stacked else texts.unreadable)(rng)
        else:
            text = texts.field(rng) if kind < 0.58 else texts.prose(rng, rng.choice([1, 8, 12, 16, 24, 36]))
        font = fonts.pick_for(rng, text, document=0.6, text=0.38, display=0.02)
        tracking = rng.uniform(0, 0.5) if stacked else rng.choice([0, 0, rng.uniform(-0.04, 0.08)])
        space = rng.choice([0.17, 0.22, 0.25, 0.28, 0.33, rng.uniform(0.3, 0.9)])
        text = font.adapt(text)
        shifts = font.uneven(rng, text) if not stacked and rng.random() < 0.6 else ()
        ink = font.render(text, tracking, space, stacked=stacked, shifts=shifts)
        return replace(ink, text=texts.respell(ink.text))

    def __call__(self, rng: Random) -> Crop:
        ink = self._ink(rng)
        mask, slack = _surround(rng, ink, 0.45, 0.25), rng.choice([0.4, 0.7, 1])
        crop = _cut(rng, ink, mask, slack, self.height, outlined=True, loose=rng.random() < 0.05)
        image = paint.printed(rng, crop.image, TEXT_HEIGHT)
        if rng.random() < 0.15:
            image = damage.blur(rng, image, 1.1)
        scale = rng.choice([1, rng.uniform(0.5, 1), rng.uniform(0.34, 0.6), rng.uniform(0.34, 0.6)])
        return finish(crop, damage.record(rng, image, scale, rng.choice([0, 0, 2, 6]), 0.3))
