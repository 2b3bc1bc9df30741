"""Synthetic crops of single lines, for the recognizer."""

from dataclasses import replace
from random import Random

import cv2
import numpy as np

from hts.arrays import Array
from hts.data import augmentation
from hts.data.crops import Crop, finish, recut, word_boxes
from hts.data.synth import paint, patterns, typesetting
from hts.data.synth.assets import Assets
from hts.data.synth.fonts import EM
from hts.data.synth.ink import Ink, as_detected, scaled, upside_down
from hts.geometry.align import CROP_HEIGHT

MARGIN = 24  # Pixels round the line, where its neighbours show.
TEXT_HEIGHT = 24  # Of the ink in a finished crop, roughly.
SIGN_KINDS = {"words": 89, "stacked": 4, "no_text": 1.5, "unwritable": 1.5, "foreign": 2, "upside_down": 2}
SCREEN_SIZES = 9, 10, 11, 11, 12, 12, 13, 14, 16  # In pixels to the em.


def _surround(rng: Random, ink: Ink, neighbours: float, rules: float) -> Array:
    """The mask with a margin that holds, at the given odds, other lines and words, and ruled lines."""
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


def _cut(rng: Random, ink: Ink, mask: Array, slack: float, rows: int, outlined: bool, unrectified: bool) -> Crop:
    """A crop whose image is coverage from 0 to 1. Words are `outlined` by their ink, or left unlabelled."""
    chars = ink.boxes + MARGIN
    words = word_boxes(ink.text, chars) if outlined else np.full((len(ink.text.split()), 4), np.nan)
    whole = Crop(mask, ink.text, chars, words)
    crop = recut(rng, whole, ink.body + MARGIN, slack, cv2.BORDER_CONSTANT, unrectified, rows)
    return replace(crop, image=crop.image.astype(np.float32) / 255)


class _Lines:
    """A source of crops that are `height` pixels high."""

    english_weight = 1.0

    def __init__(self, assets: Assets, height: int = CROP_HEIGHT) -> None:
        self.assets, self.height = assets, height
        self.texts = assets.texts.with_english_weight(self.english_weight)

    def _texture(self, rng: Random, crop: Crop) -> Array:
        return self.assets.backgrounds.patch(rng, *crop.image.shape)[..., 1]

    def _photographed(self, rng: Random, crop: Crop, flatness: float, severity: float) -> Crop:
        """The coverage as lettering, on a texture that is the share `flatness` of the way to one grey."""
        ground = self._texture(rng, crop)
        ground = ground + flatness * (rng.uniform(0, 255) - ground)
        image, rim = paint.lettering(rng, ground, crop.image, TEXT_HEIGHT)
        crop = replace(crop, chars=crop.chars + rim * np.array([-1, -1, 1, 1]))
        return finish(crop, augmentation.photograph(rng, image, severity))


class SignLines(_Lines):
    """Lettering as in photographs, with a few crops that hold nothing readable."""

    english_weight = 1.6

    def __call__(self, rng: Random) -> Crop:
        [kind] = rng.choices(list(SIGN_KINDS), list(SIGN_KINDS.values()))
        if kind == "foreign":
            ink = typesetting.foreign(rng, self.assets.fonts)
        else:
            write = {"stacked": self.texts.stackable, "unwritable": self.texts.unwritable}.get(kind, self.texts.sign)
            ink = typesetting.lettering(rng, self.assets.fonts, write(rng), kind == "stacked")
        if kind == "upside_down" and len(ink.text) > 2:
            ink = upside_down(ink)
        mask, slack = _surround(rng, ink, 0.25, 0.08), rng.choice([0.7, 1, 1.4])
        crop = _cut(rng, ink, mask, slack, self.height, False, unrectified=kind == "words" and rng.random() < 0.45)
        if kind == "no_text":
            return Crop(augmentation.to_bytes(self._texture(rng, crop)), "", np.empty((0, 4)), np.empty((0, 4)))
        severity = rng.uniform(0.5, 1 if len(ink.text) < 12 else 0.7)
        return self._photographed(rng, crop, rng.choice([0.3, 0.6, 0.85, 0.95]), severity)


class DisplayLines(_Lines):
    """Seven-segment and dotted displays, number plates, icons and foreign signs."""

    def __call__(self, rng: Random) -> Crop:
        fonts, [kind] = self.assets.fonts, rng.choices(["segment", "dotted", "plate", "unknown"], [3, 2, 3, 2])
        if kind == "segment":
            text = patterns.fill_in(rng, rng.choice(patterns.DISPLAYS))
            ink = scaled(fonts.pick(rng, segment=1).render(text, rng.uniform(-0.05, 0.1)), 0.8)
        elif kind == "dotted":
            text = rng.choice([self.texts.sign, patterns.number, patterns.serial])(rng)
            font = fonts.pick_for(rng, text, dotted=1)
            ink = font.render(font.adapt(text), rng.uniform(0, 0.1))
        elif kind == "plate":
            text = patterns.fill_in(rng, rng.choice(patterns.PLATES))
            font = fonts.pick(rng, text=2, mono=1, document=1)
            ink = font.render(font.adapt(text), rng.uniform(0, 0.12), rng.uniform(0.3, 0.7))
        else:
            ink = typesetting.unknown(rng, fonts)
        mask = _surround(rng, ink, 0.1, 0.5)
        if kind == "plate" and rng.random() < 0.6:  # The country's band, whose small letter is no part of the number.
            right, width = MARGIN - rng.randint(2, 7), rng.randint(7, 15)
            mask[MARGIN - 4 : 4 - MARGIN, right - width : right] = rng.randint(120, 255)
            cv2.putText(mask, rng.choice("DFEIPB"), (right - width + 1, len(mask) - MARGIN), 0, 0.35, (0,))
            ink = replace(ink, body=ink.body - [rng.choice([0, MARGIN - right + width]), 0, 0, 0])
        crop = _cut(rng, ink, mask, rng.choice([0.7, 1, 1.3]), self.height, False, unrectified=rng.random() < 0.25)
        return self._photographed(rng, crop, rng.choice([0.85, 0.95]), rng.uniform(0.3, 0.8))


class PrintLines(_Lines):
    """Lines of pages, forms, receipts and screens."""

    english_weight = 0.5

    def __call__(self, rng: Random) -> Crop:
        em = rng.choice(SCREEN_SIZES) if rng.random() < 0.2 else EM
        ink = typesetting.Typesetter(rng, self.assets.fonts, self.texts, em).line()
        if 10 < em < EM and rng.random() < 0.08:  # Without anti-aliasing.
            ink = replace(ink, mask=(ink.mask > 100).astype(np.uint8) * 255)
        ink = as_detected(rng, scaled(ink, EM / em) if em < EM else ink)
        mask, slack = _surround(rng, ink, 0.45, 0.25), rng.choice([0.4, 0.7, 1])
        if rng.random() < 0.015 and len(ink.text) > 3:  # Struck through.
            y = MARGIN + round(ink.baseline - EM * rng.uniform(0.22, 0.34))
            cv2.line(mask, (MARGIN - 2, y), (mask.shape[1] - MARGIN + 2, y), 255, rng.randint(1, 2))
        crop = _cut(rng, ink, mask, slack, self.height, True, unrectified=rng.random() < 0.05)
        return finish(crop, self._on_screen(rng, crop, em) if em < EM else self._on_paper(rng, crop))

    @staticmethod
    def _on_screen(rng: Random, crop: Crop, em: int) -> Array:
        paper = rng.choice([255, rng.uniform(160, 255)])
        image = paper - crop.image ** rng.uniform(0.6, 1.3) * (paper - rng.uniform(0, paper - 90))
        image = 255 - image if rng.random() < 0.3 else image
        return augmentation.record(rng, image, rng.choice([1, 1, em / 26]), 0, 0.2)

    def _on_paper(self, rng: Random, crop: Crop) -> Array:
        image = paint.printed(rng, crop.image, TEXT_HEIGHT)
        if rng.random() < 0.1:  # Photographed, and perhaps on a patterned card.
            if rng.random() < 0.5:
                image = image * (0.7 + self._texture(rng, crop) * (0.3 / 255))
            return augmentation.photograph(rng, image, 0.4)
        if rng.random() < 0.15:
            image = augmentation.blur(rng, image, 1.1)
        scale = rng.choice([1, rng.uniform(0.5, 1), rng.uniform(0.34, 0.6), rng.uniform(0.34, 0.6)])
        return augmentation.record(rng, image, scale, rng.choice([0, 0, 2, 6]), 0.3)
