"""Image files, through Pillow, under HTS's limit on their size in place of Pillow's lower one."""

import math
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, BinaryIO

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps

from hts.arrays import Array
from hts.io import pixels

_HEIC_BRANDS = b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx"
_UNSAFE = {"EPS"}  # Pillow would run Ghostscript on it.
_THUMBNAIL_OR_MASK = 0b101  # In a TIFF frame's NewSubfileType.
MIN_DPI = 10  # A file that states less does not know.
MIN_ASPECT, MAX_ASPECT = 1.05, 2.5  # Between its two resolutions, for its pixels to be oblong, as a fax's are.
MAX_SHALLOW_HIGH_BYTE = 63  # In a 16-bit file that holds 14 bits or fewer.


_decoding = ContextVar("decoding", default=False)
_pillows_check = Image._decompression_bomb_check


def _check_size(size: tuple[int, int], *arguments: Any, **options: Any) -> None:
    if _decoding.get():
        pixels.check_size(*size)
    else:
        _pillows_check(size, *arguments, **options)


# Pillow's limit is one global. Raising it would leave other threads unguarded, so its check asks whose image it is.
Image._decompression_bomb_check = _check_size


@contextmanager
def _own_limit() -> Iterator[None]:
    token = _decoding.set(True)
    try:
        yield
    finally:
        _decoding.reset(token)


def _plugins() -> Iterator[tuple[Any, Any]]:
    tried = set(_UNSAFE)
    for load in (Image.preinit, Image.init):  # The common formats are much quicker to import.
        load()
        names = [name for name in Image.ID if name not in tried]
        tried.update(names)
        yield from (Image.OPEN[name] for name in names)


@_own_limit()
def identify(stream: BinaryIO, head: bytes) -> Image.Image | None:
    """The image whose file begins with `head`, with only its header read. `Image.open` would warn of a large one."""
    if head[4:8] == b"ftyp" and any(brand in head[8:40] for brand in _HEIC_BRANDS):
        try:
            from pillow_heif import HeifImageFile
        except ImportError as error:
            raise ValueError("HEIC needs HTS's [heic] extra") from error
        stream.seek(0)
        return HeifImageFile(stream)
    recognised = None
    for factory, accept in _plugins():
        if not accept or accept(head[:16]) is True:
            try:
                stream.seek(0)
                return factory(stream, "")
            except (SyntaxError, IndexError, TypeError, struct.error):
                recognised = recognised or (accept and factory.format)
    if recognised:
        raise ValueError(f"a truncated or corrupt {recognised} file")
    return None


class Frames:
    """An image's pages. Only a TIFF has several: other formats' frames are animation or previews.

    A TIFF that its owner has moved past its first frame stands for the frame that it is at.
    """

    @_own_limit()
    def __init__(self, image: Image.Image, stream: BinaryIO | None = None) -> None:
        self._image, self._stream, self._frames = image, stream, [image.tell()]
        if image.format == "TIFF" and image.tell() == 0 and getattr(image, "n_frames", 1) > 1:
            self._frames = [frame for frame in range(getattr(image, "n_frames", 1)) if self._is_page(frame)] or [0]

    def _is_page(self, frame: int) -> bool:
        self._image.seek(frame)
        return not self._image.getexif().get(ExifTags.Base.NewSubfileType, 0) & _THUMBNAIL_OR_MASK

    def __len__(self) -> int:
        return len(self._frames)

    @_own_limit()
    def render(self, index: int) -> tuple[Array, tuple[float, float] | None]:
        image = self._image
        if image.tell() != self._frames[index]:
            image.seek(self._frames[index])
        pixels.check_size(*image.size)
        deep = image.mode == "RGB" and any(";16" in str(tile.args) for tile in getattr(image, "tile", ()))
        sideways = orientation_of(image) > 4 if image.format == "TIFF" else None  # Loading a TIFF also turns it.
        image.load()
        dpi, orientation = _dpi(image), orientation_of(image)
        if deep and self._stream and np.max(image.getextrema()) <= MAX_SHALLOW_HIGH_BYTE:
            image = self._all_bits(self._stream, image)
        if orientation != 1:
            image = ImageOps.exif_transpose(image)
        return pixels.flatten(image), dpi[::-1] if dpi and (sideways or orientation > 4) else dpi

    def _all_bits(self, stream: BinaryIO, image: Image.Image) -> Image.Image:
        """Pillow keeps only the high bytes of 16-bit colour, and OpenCV all of it."""
        stream.seek(0)
        content, frame = np.frombuffer(stream.read(), np.uint8), image.tell()
        decoded, frames = cv2.imdecodemulti(content, cv2.IMREAD_UNCHANGED, range=(frame, frame + 1))
        if not decoded or frames[0].shape[1::-1] != image.size:
            raise ValueError("its 16-bit colour cannot be decoded")
        whole = pixels.eight_bit(frames[0][..., 2::-1])
        whole.info = image.info
        return whole


def orientation_of(image: Image.Image) -> int:
    """By EXIF, from 1 to 8. A viewer shows a photo whose EXIF is corrupt as it is stored."""
    with suppress(SyntaxError, struct.error):
        if (orientation := image.getexif().get(ExifTags.Base.Orientation, 1)) in range(1, 9):
            return int(orientation)
    return 1


def _dpi(image: Image.Image) -> tuple[float, float] | None:
    across, down = map(float, image.info.get("dpi", (0, 0)))
    if not (across >= MIN_DPI and math.isfinite(across)):
        return None
    return (
        (across, down)
        if down >= MIN_DPI and MIN_ASPECT < max(across / down, down / across) < MAX_ASPECT
        else (across, across)
    )
