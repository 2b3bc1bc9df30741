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


def record(rng: Random, image: Array, scale: float, grain: float, compress: float) -> Array:
    """Capture at `scale` times the resolution, with noise of spread `grain` and, by chance `compress`, as JPEG."""
    size = image.shape[1::-1]
    if scale < 1:
        small = max(2, round(size[0] * scale)), max(2, round(size[1] * scale))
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
