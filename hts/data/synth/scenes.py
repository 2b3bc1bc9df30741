"""Synthetic photographs: signs that are bent, tilted and seen in perspective."""

import math
import string
from dataclasses import dataclass, replace
from random import Random

import cv2
import numpy as np

from hts.arrays import Array
from hts.data import augmentation
from hts.data.labels import ImageLabel
from hts.data.synth import paint, patterns, typesetting
from hts.data.synth.assets import Assets
from hts.data.synth.fonts import EM
from hts.data.synth.ink import scaled
from hts.data.synth.sheet import Sheet


@dataclass
class Placement:
    """Bends a sheet round a circle (`curvature` is 1 / radius) about `origin`, then applies a homography."""

    origin: Array
    curvature: float
    homography: Array

    def to_picture(self, points: Array) -> Array:
        x, y = np.moveaxis(points - self.origin, -1, 0)
        if self.curvature:
            radius, angle = 1 / self.curvature - y, x * self.curvature
            x, y = radius * np.sin(angle), 1 / self.curvature - radius * np.cos(angle)
        projected = np.stack([x, y, np.ones_like(x)], -1) @ self.homography.T
        return projected[..., :2] / projected[..., 2:]

    def to_sheet(self, x: Array, y: Array) -> tuple[Array, Array]:
        x, y, depth = (a * x + b * y + c for a, b, c in np.linalg.inv(self.homography).tolist())
        x, y = x / depth, y / depth
        if self.curvature:
            across, down = x * self.curvature, 1 - y * self.curvature
            x, y = np.arctan2(across, down) / self.curvature, (1 - np.hypot(across, down)) / self.curvature
        return x + float(self.origin[0]), y + float(self.origin[1])


class Scenes:
    """Square RGB pictures of `size` pixels, labelled at all four levels.

    With `plain`, they are flat lettering on one colour, as on labels, slides and screens. Without `words`,
    only lines and paragraphs are labelled.
    """

    def __init__(self, assets: Assets, size: int = 384, plain: bool = False, words: bool = True) -> None:
        self.assets, self.size, self.plain, self.words = assets, size, plain, words
        self.texts = assets.texts.with_english_weight(2)

    def __call__(self, rng: Random) -> tuple[Array, ImageLabel]:
        if self.plain:
            image = np.full((self.size, self.size, 3), rng.choice([255, 255, rng.uniform(0, 255)]), np.float32)
        else:
            image = self.assets.backgrounds.patch(rng, self.size, self.size)
        taken = np.zeros((self.size, self.size), bool)
        label = ImageLabel([])
        for index in range(rng.choice([1, 2, 4, 8, 10] if self.plain else [0, 4, 6, 6, 8, 8, 8, 10])):
            size = 12 * (10 if self.plain else 7) ** rng.random() / (1 + index / 8) + 3
            shares = [5, 2, 2, 2] if self.plain else [28, 2, 1, 0.3]
            [kind] = rng.choices(["sign", "stacked", "lone", "column"], shares)
            stacked = kind == "stacked"
            sheet = self._sign(rng, size, kind)
            for _ in range(4):
                placement = self._place(rng, sheet, size, kind)
                if self._paint(rng, image, taken, sheet, placement, size):
                    lines = sheet.labels(placement.to_picture, self.words)
                    label.lines += [replace(line, paragraph=index, stacked=stacked) for line in lines]
                    break
        if rng.random() < 0.3:
            image = augmentation.blur(rng, image, 1.2)
        return augmentation.to_bytes(image), label

    def _rows(self, rng: Random, size: float, kind: str) -> list[str]:
        texts, count = self.texts, rng.choice([1, 1, 2, 2, 3, 4])
        if kind == "column":
            return rng.choices(string.digits, k=min(rng.randint(2, 8), int(self.size / size / 1.4)))
        if kind != "sign":
            return [texts.stackable(rng) if kind == "stacked" else patterns.lone(rng)]
        if self.plain and rng.random() < 0.4:
            return [rng.choice([patterns.serial, texts.field])(rng) for _ in range(count)]
        length = rng.randint(6, 22) if size < 22 or (size < 40 and rng.random() < 0.4) else 0
        return [texts.prose(rng, length) if length else texts.sign(rng) for _ in range(count)]

    def _sign(self, rng: Random, size: float, kind: str) -> Sheet:
        """One paragraph, in type of about `size` pixels."""
        rows = self._rows(rng, size, kind)
        roles = {"document": 0.2, "text": 0.4, "display": 0.1 if self.plain else 0.4, "segment": 0.015}
        roles["dotted"] = 0.2 if self.plain else 0.03
        font = self.assets.fonts.pick_for(rng, "".join(rows), **roles)
        tracking = rng.choice([0, 0, rng.uniform(0, 0.15), rng.uniform(0, 0.7) ** 2])
        em, stacked, inks = EM if size < 45 else 2 * EM, kind == "stacked", []
        if stacked:  # Digits that stand further apart than this are a column, with a line for each.
            tracking = rng.uniform(0, 0.08 if rows[0].isdigit() else 0.45)
        foreign = rng.random() < 0.04
        for text in rows:
            text = text[: max(2, int(self.size / size / (0.7 + 0.2 * stacked + tracking)))]
            ink = font.render(font.adapt(text), tracking, rng.uniform(0.2, 0.6), em, stacked)
            if kind == "sign" and foreign:  # It must be found, so that it can be reported as unread.
                ink = scaled(typesetting.foreign(rng, self.assets.fonts, rng.randint(1, 2)), em / EM)
            inks.append(scaled(ink, size / em * (rng.choice([1, 1, rng.uniform(0.75, 1.2)]) if kind == "sign" else 1)))
        margin, gap, align = round(size * 0.35), size * rng.uniform(0.08, 0.55), rng.choice([0, 0.5, 0.5])
        if kind == "column":
            gap = size * (0.25 + rng.random() ** 2)
        width = max(ink.mask.shape[1] for ink in inks)
        sheet = Sheet(round(sum(len(ink.mask) + gap for ink in inks) - gap) + 2 * margin, width + 2 * margin)
        top = float(margin)
        for ink in inks:
            sheet.write(ink, margin + align * (width - ink.mask.shape[1]), top + ink.baseline)
            top += len(ink.mask) + gap
        return sheet

    def _place(self, rng: Random, sheet: Sheet, size: float, kind: str) -> Placement:
        height, width = sheet.mask.shape
        curvature = 0.0
        if rng.random() < 0.35 and kind == "sign" and not self.plain:
            curvature = rng.choice([1, 1, -1]) * min(rng.uniform(0.3, 3) / width, 0.9 / height, 0.4 / size)
        angle = rng.choices([rng.gauss(0, 0.08), rng.gauss(0, 0.4), rng.uniform(-math.pi, math.pi)], [5, 4, 1.5])[0]
        if self.plain or kind != "sign":
            angle = rng.gauss(0, 0.01 if self.plain else 0.08) + math.pi / 2 * (kind == "stacked")
            angle += rng.choices([0, math.pi / 2, -math.pi / 2], [8, 1, 1])[0] * (kind == "sign")
        cos, sin = math.cos(angle), math.sin(angle)
        reach = 0.5 * np.array([abs(cos) * width + abs(sin) * height, abs(sin) * width + abs(cos) * height])
        x, y = (rng.uniform(r, self.size - r) for r in np.minimum(reach, self.size / 2))
        depth = [rng.uniform(-0.4, 0.4) / max(width, height) for _ in range(2)]
        view = np.array([[rng.uniform(0.65, 1.15), rng.gauss(0, 0.12), 0], [0, 1, 0], [*depth, 1]])
        homography = np.array([[cos, -sin, x], [sin, cos, y], [0, 0, 1]]) @ (np.eye(3) if self.plain else view)
        return Placement(np.array([width, height]) / 2, curvature, homography)

    def _paint(self, rng: Random, image: Array, taken: Array, sheet: Sheet, placement: Placement, size: float) -> bool:
        """Draw the sheet, unless it would leave the picture or cover another."""
        height, width = sheet.mask.shape
        rim = placement.to_picture(np.stack(np.meshgrid(np.linspace(0, width, 9), [0, height]), -1)).reshape(-1, 2)
        (x0, y0), (x1, y1) = np.floor(rim.min(0)).astype(int), np.ceil(rim.max(0)).astype(int)
        if min(x0, y0) < 0 or max(x1, y1) > self.size or taken[(y0 + y1) // 2, (x0 + x1) // 2]:
            return False
        columns, rows = (np.arange(a, b, dtype=np.float32) + 0.5 for a, b in ((x0, x1), (y0, y1)))
        x, y = placement.to_sheet(columns[None], rows[:, None])
        board = (x > 0) & (x < width) & (y > 0) & (y < height)
        region = np.s_[y0:y1, x0:x1]
        if (taken[region] & board).any():
            return False
        taken[region] |= board
        ground = image[region]
        if rng.random() < (0.1 if self.plain else 0.5) or ground[::4, ::4, 1].std() > 35:
            colour = np.array([rng.uniform(0, 255) for _ in range(3)], np.float32)
            colour += rng.random() * (rng.choice([0, 255]) - colour)
            ground = ground + board[..., None] * np.float32(rng.uniform(0.7, 1)) * (colour - ground)
        ink = cv2.remap(sheet.mask, x - 0.5, y - 0.5, cv2.INTER_LINEAR).astype(np.float32) / 255
        if self.plain and rng.random() < 0.7:
            image[region] = ground + ink[..., None] * (255 * (ground[len(ground) // 2].mean() < 128) - ground)
        else:
            image[region] = paint.lettering(rng, ground, ink, size)[0]
        return True
