"""From any depth, colour space and transparency to flat uint8 RGB (H, W, 3)."""

import numpy as np
from PIL import Image

from hts.arrays import Array

MAX_PIXELS = 250_000_000
_PILLOW_DEFAULT = 89_478_485
_FULL_SCALES = 255, 1023, 4095, 16383, 65535  # Scanners keep 10 to 14 bits in a 16-bit file.
_ACCEPTED = "uint8, or float from 0 to 1, shaped grey (H, W), RGB (H, W, 3) or RGBA (H, W, 4)"


def pixel_limit() -> int:
    """A program that has lowered Pillow's limit has lowered this one."""
    own = Image.MAX_IMAGE_PIXELS or _PILLOW_DEFAULT
    return 2 * own if own < _PILLOW_DEFAULT else MAX_PIXELS


def check_size(width: int, height: int) -> None:
    if width * height > pixel_limit():
        raise ValueError(f"{width}x{height} is over the limit of {pixel_limit() / 1e6:g} megapixels")
    if not width * height:
        raise ValueError("the image has no pixels")


def from_array(array: Array) -> Array:
    shaped = array.ndim > 1 and array.shape[2:] in ((), (1,), (3,), (4,))
    if not shaped or (array.dtype != np.uint8 and array.dtype.kind != "f"):
        raise ValueError(f"expected {_ACCEPTED}; not {array.dtype} {array.shape}")
    check_size(*array.shape[1::-1])
    if array.dtype.kind == "f":
        low, high = array.min(), array.max()
        if not (low > -0.002 and high < 1.002):
            raise ValueError(f"expected {_ACCEPTED}; not {array.dtype} from {low:g} to {high:g}")
        array = (array.astype(np.float32) * 255).round().clip(0, 255).astype(np.uint8)
    if array.shape[2:] == (3,):
        return np.ascontiguousarray(array)
    return flatten(Image.fromarray(array[..., 0] if array.shape[2:] == (1,) else array))


def eight_bit(deep: Array) -> Image.Image:
    """Grey (H, W) or colour (H, W, C) of any depth. Pillow would clip the one, and keep only the other's high bytes."""
    levels = np.nan_to_num(deep.astype(np.float32), posinf=0).clip(0)
    top = float(levels.max())
    scales = (1, *_FULL_SCALES) if deep.dtype.kind == "f" else _FULL_SCALES
    levels *= 255 / next((scale for scale in scales if top <= scale), top)
    return Image.fromarray(levels.round().astype(np.uint8))


def _ground(image: Image.Image) -> str:
    """What to lay an RGBA image on. Pale lettering would vanish on white, and dark lettering on black."""
    alpha = image.getchannel("A")
    half = max(np.flatnonzero(alpha.histogram())) / 2
    counts = np.array(image.convert("L").histogram(alpha.point(lambda level: 255 * (level > half))))
    pale, dark = counts[201:].sum(), counts[:64].sum()
    return "white" if pale <= 0.002 * counts.sum() else "grey" if dark else "black"


def flatten(image: Image.Image) -> Array:
    if image.mode.startswith("I") or image.mode == "F":
        image = eight_bit(np.asarray(image))
    if image.has_transparency_data:
        image = (image.convert("LA") if image.mode == "La" else image).convert("RGBA")
        if image.getchannel("A").getextrema() != (255, 255):
            image = Image.alpha_composite(Image.new("RGBA", image.size, _ground(image)), image)
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
