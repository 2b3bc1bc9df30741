"""What cameras, scanners and compression do to a picture. Images are float32 (H, W[, 3]) from 0 to 255."""

from functools import cache
from random import Random

import cv2
import numpy as np

from hts.arrays import Array


@cache
def _noise_pool() -> Array:
    return np.random.default_rng(0).standard_normal(1 << 21, np.float32)


def noise(rng: Random, shape: tuple[int, ...]) -> Array:
    """Standard normal noise, cut from a pool because drawing it afresh costs more than the rest of a sample."""
    pool, count = _noise_pool(), int(np.prod(shape))
    if count >= len(pool):
        return np.resize(pool, shape)
    start = rng.randrange(len(pool) - count)
    return pool[start : start + count].reshape(shape)


def clouds(rng: Random, shape: tuple[int, ...], grain: float) -> Array:
    """Smooth noise (H, W) of about unit spread, with features `grain` pixels across."""
    coarse = noise(rng, (int(shape[0] / grain) + 2, int(shape[1] / grain) + 2))
    return cv2.resize(coarse, shape[1::-1], interpolation=cv2.INTER_LINEAR)


def to_bytes(image: Array) -> Array:
    return np.clip(image, 0, 255).astype(np.uint8)


def blur(rng: Random, image: Array, radius: float) -> Array:
    """Out of focus, or shaken, by up to `radius` pixels."""
    if rng.random() < 0.65:
        return cv2.GaussianBlur(image, (0, 0), rng.uniform(0.3, 1) * radius)
    reach = max(1, round(1.8 * radius * rng.random()))
    kernel = np.zeros((2 * reach + 1,) * 2, np.float32)
    aside = rng.randint(0, 2 * reach)
    cv2.line(kernel, (0, aside), (2 * reach, 2 * reach - aside), 1.0)
    return cv2.filter2D(image, -1, (kernel if rng.random() < 0.7 else kernel.T) / kernel.sum())


def record(rng: Random, image: Array, scale: float, grain: float, compress: float, squeeze: float = 1) -> Array:
    """Capture at `scale` times the resolution, with noise of spread `grain` and as JPEG at odds `compress`.

    Seen from the side, a picture has only `squeeze` of that resolution across its width.
    """
    size = image.shape[1::-1]
    if scale * squeeze < 1:
        small = max(2, round(size[0] * scale * squeeze)), max(2, round(size[1] * scale))
        image = cv2.resize(image, small, interpolation=cv2.INTER_AREA if rng.random() < 0.8 else cv2.INTER_LINEAR)
    if grain:
        image = image + grain * noise(rng, image.shape)
    captured = to_bytes(image)
    if rng.random() < compress:
        encoded = cv2.imencode(".jpg", captured, [cv2.IMWRITE_JPEG_QUALITY, rng.randint(30, 90)])[1]
        captured = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_UNCHANGED))
    return cv2.resize(captured, size, interpolation=cv2.INTER_LINEAR)


def light(rng: Random, image: Array, grain: float) -> Array:
    """Uneven light, in patches `grain` pixels across."""
    gain = 1 + rng.uniform(0.03, 0.2) * clouds(rng, image.shape, grain)
    return image * (gain if image.ndim == 2 else gain[..., None])


def obstruct(rng: Random, image: Array) -> Array:
    """Wires, joints or slats in front of a grey picture (H, W), or glare or a hard shadow on it."""
    (height, width), kind = image.shape, rng.random()
    cover = np.zeros((height, width), np.uint8)
    if kind < 0.35:
        for _ in range(rng.randint(1, 4)):
            x, run = rng.randrange(width), round(rng.gauss(0, 1) * rng.choice([0.1, 1, 4]) * height)
            cv2.line(cover, (x - run, -2), (x + run, height + 2), 255, rng.choice([1, 1, 2]), cv2.LINE_AA)
    elif kind < 0.6:
        pitch, rise = rng.randint(4, 16), rng.randint(-3, 3)
        for y in range(rng.randrange(pitch), height, pitch):
            cv2.line(cover, (0, y), (width, y + rise), 255, 1, cv2.LINE_AA)
    elif kind < 0.7:
        cover[:, :: rng.randint(4, 14)] = 180
    else:
        patches = clouds(rng, image.shape, height * rng.uniform(0.4, 2))
        cover = to_bytes((patches - rng.uniform(0, 0.8)) * rng.choice([250, 2000]))
    level = rng.choice([float(image.min()), float(image.max()), float(image.mean()), rng.uniform(0, 255)])
    return image + cover * np.float32(rng.uniform(0.35, 0.75 if kind >= 0.7 else 1) / 255) * (level - image)


def photograph(rng: Random, image: Array, severity: float) -> Array:
    """A grey crop (H, W) through a camera in the street, as uint8. `severity`, up to 1, scales each fault's odds."""
    contrast, unit = float(image.std()), len(image) / 32
    if rng.random() < 0.25 * severity:
        image = obstruct(rng, image)
    if rng.random() < 0.3:
        image = image + contrast * rng.uniform(0.1, 0.5) * clouds(rng, image.shape, unit * rng.uniform(3, 40))
    if rng.random() < 0.45 * severity:
        radius = unit * (0.8 + severity)
        # Light adds up before the camera's curve, so bright parts may swell into dark ones.
        image = cv2.sqrt(blur(rng, image * image, radius)) if rng.random() < 0.4 else blur(rng, image, radius)
    if rng.random() < 0.15:
        image = image + rng.uniform(0.5, 2) * (image - cv2.GaussianBlur(image, (0, 0), unit * rng.uniform(1, 3)))
    scale = 2 ** rng.uniform(-1.6, 0) if rng.random() < 0.6 * severity else 1
    squeeze = rng.uniform(max(0.45, 0.3 / scale), 1) if rng.random() < 0.3 * severity else 1
    return record(rng, image, scale, contrast * rng.choice([0, 0.05, 0.15]), 0.45 * severity, squeeze)
