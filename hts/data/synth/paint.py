"""From ink coverage to a picture. Coverage is float32 (H, W) from 0 to 1, and `size` the text's height in pixels."""

from random import Random

import cv2
import numpy as np

from hts.arrays import Array
from hts.data import augmentation


def _shift(ink: Array, dx: float, dy: float) -> Array:
    return cv2.warpAffine(ink, np.array([[1, 0, dx], [0, 1, dy]]), ink.shape[::-1])


def _grow(ink: Array, radius: int) -> Array:
    return cv2.dilate(ink, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2))


def _level_apart(rng: Random, level: float, least: float) -> float:
    """A grey level at least `least` away from `level`."""
    while abs((other := rng.uniform(0, 255)) - level) < least:
        pass
    return other


def lettering(rng: Random, ground: Array, ink: Array, size: float) -> tuple[Array, int]:
    """Sign writing on `ground` (H, W) or (H, W, 3): plain, outlined, hollow, shadowed, raised, carved or glowing.

    Also gives the pixels by which an outline has made the letters larger on each side.
    """

    def coat(image: Array, coverage: Array, level: float, texture: float = 0) -> Array:
        colour: Array = np.full(1, level, np.float32)
        if texture:
            colour = level + texture * augmentation.clouds(rng, ink.shape, size * rng.uniform(0.1, 1.5))
        if image.ndim == 3:
            coverage = coverage[..., None]
            tint = np.array([rng.gauss(0, 1) for _ in range(3)], np.float32) * rng.choice([5, 50])
            colour = colour[..., None] + tint - tint @ np.array([0.3, 0.59, 0.11], np.float32)
        return image + coverage * (colour - image)

    behind = float(ground.mean())
    level = _level_apart(rng, behind, min(110, 30 + 1.8 * float(ground[::3, ::3].std())))
    texture = abs(level - behind) * rng.uniform(0.05, 0.35) * (rng.random() < 0.35)
    if rng.random() < 0.15:
        ink = np.minimum(cv2.GaussianBlur(ink, (0, 0), size / 30) * 2.2, 1)
    style, rim = rng.random(), 0
    if style < 0.14:
        rim = max(1, round(size * rng.uniform(0.03, 0.09)))
        ground = coat(ground, _grow(ink, rim), _level_apart(rng, level, 70))
    elif style < 0.19:
        rim = max(1, round(size * rng.uniform(0.03, 0.06)))
        ink = _grow(ink, rim) - ink
    elif style < 0.37:
        dx, dy = (size * rng.uniform(-0.12, 0.12) for _ in range(2))
        shadow = np.maximum(_shift(ink, dx, dy), _shift(ink, dx / 2, dy / 2))
        if style < 0.27:
            shadow = cv2.GaussianBlur(shadow, (0, 0), size / 20) * rng.uniform(0.4, 1)
        ground = coat(ground, shadow, _level_apart(rng, level, 60))
    elif style < 0.42:
        ground = coat(ground, cv2.GaussianBlur(ink, (0, 0), size / 8), level)
    elif style < 0.48:  # Relief, which shows mostly by its lit and shaded edges.
        angle, depth = rng.uniform(0, 2 * np.pi), size * rng.uniform(0.03, 0.07)
        slope = ink - _shift(ink, depth * np.cos(angle), depth * np.sin(angle))
        ground = coat(ground, ink * rng.uniform(0, 0.5), level, texture)
        return coat(coat(ground, slope.clip(0) * 0.6, 255), (-slope).clip(0) * 0.7, 0), rim
    return coat(ground, ink, level, texture), rim


def toner(rng: Random, ink: Array, size: float) -> Array:
    """Coverage after printing and copying: spread, starved, faxed, dotted or faded."""
    style = rng.random()
    if style < 0.35:  # Thresholded, as by a fax or a bilevel scan.
        soft = cv2.GaussianBlur(ink, (0, 0), max(0.3, size * rng.uniform(0.015, 0.045)))
        rough = soft * (
            1 + rng.uniform(0.05, 0.3) * augmentation.clouds(rng, ink.shape, max(1, size / rng.uniform(6, 16)))
        )
        cut = rng.uniform(0.22, 0.55) * min(float(soft.max()), 1) + 1e-3
        return np.clip((rough - cut) * 6 + 0.5, 0, 1) * (soft > 0.02)
    if style < 0.42 and size > 16:  # Dot matrix.
        pitch = 2 * np.pi / (size / rng.uniform(7, 10))
        rows, columns = (np.cos(np.arange(n, dtype=np.float32) * pitch) * 0.3 + 0.7 for n in ink.shape)
        return np.minimum(ink * rows[:, None] * columns * 1.4, 1)
    if style < 0.55:
        return ink * np.clip(0.8 + 0.2 * augmentation.clouds(rng, ink.shape, size * rng.uniform(0.1, 1)), 0.2, 1)
    return ink ** rng.uniform(0.5, 1.4)


def printed(rng: Random, ink: Array, size: float) -> Array:
    """A grey page (H, W), now and then light on dark, with specks."""
    paper = rng.uniform(170, 255) if rng.random() < 0.5 else 255
    ink = toner(rng, ink, size)
    if rng.random() < 0.2:
        specks = augmentation.clouds(rng, ink.shape, max(1, size / 10)) - rng.uniform(1.8, 2.8)
        ink = np.maximum(ink, np.clip(specks * 3, 0, 1))
    page = paper - ink * (paper - rng.uniform(0, paper - 90) * (rng.random() < 0.5))
    return 255 - page if rng.random() < 0.08 else page


def coloured(rng: Random, ink: Array) -> Array:
    """A uint8 RGB screen or flyer (H, W, 3): a light or dark theme, with panels in other colours."""

    def ground_and_pen(dark: bool) -> Array:
        reaches = rng.choice([10, 40, 110]), rng.choice([30, 150])
        ground, pen = (np.array([rng.uniform(0, reach) for _ in range(3)]) for reach in reaches)
        return np.array([ground, 255 - pen] if dark else [255 - ground, pen])

    dark, layers = rng.random() < 0.3, np.empty((2, *ink.shape, 3), np.uint8)
    for index in range(rng.randint(1, 6)):
        x, y, width, height = (rng.randrange(len(ink)) for _ in range(4))
        corners = ((x, y), (x + width, y + height // 3)) if index else ((0, 0), ink.shape[::-1])
        for layer, colour in zip(layers, ground_and_pen(dark != (index > 0 and rng.random() < 0.2)), strict=True):
            cv2.rectangle(layer, *corners, colour.tolist(), -1)
    return cv2.blendLinear(layers[0], layers[1], 1 - ink, ink)
