"""Image files, through Pillow, under HTS's limit on their size in place of Pillow's lower one."""

import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any, BinaryIO

from PIL import ExifTags, Image, ImageOps

from hts.arrays import Array
from hts.io import pixels

_HEIC_BRANDS = b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx"
_UNSAFE = {"EPS"}  # Pillow would run Ghostscript on it.
_THUMBNAIL_OR_MASK = 0b101  # In a TIFF frame's NewSubfileType.
_limit_lock = threading.Lock()


@contextmanager
def _raised_limit() -> Iterator[None]:
    """Pillow's limit is one global, so it is raised only while an image above it is being decoded."""
    with _limit_lock:
        before, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, pixels.MOST_PIXELS
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = before


def _plugins() -> Iterator[tuple[Any, Any]]:
    tried = set(_UNSAFE)
    for load in (Image.preinit, Image.init):  # The common formats are much quicker to import.
        load()
        names = [name for name in Image.ID if name not in tried]
        tried.update(names)
        yield from (Image.OPEN[name] for name in names)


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
                try:
                    return factory(stream, "")
                except Image.DecompressionBombError:
                    with _raised_limit():
                        stream.seek(0)
                        return factory(stream, "")
            except (SyntaxError, IndexError, TypeError, struct.error):
                recognised = recognised or (accept and factory.format)
    if recognised:
        raise ValueError(f"a truncated or damaged {recognised} file")
    return None


class Frames:
    """An image's pages. Only a TIFF has several: other formats' frames are animation or previews.

    A TIFF that its owner has moved past its first frame stands for the frame that it is at.
    """

    def __init__(self, image: Image.Image) -> None:
        self._image, self._frames = image, [image.tell()]
        if image.format == "TIFF" and image.tell() == 0 and getattr(image, "n_frames", 1) > 1:
            self._frames = [frame for frame in range(getattr(image, "n_frames", 1)) if self._is_page(frame)] or [0]

    def _is_page(self, frame: int) -> bool:
        self._image.seek(frame)
        return not self._image.getexif().get(ExifTags.Base.NewSubfileType, 0) & _THUMBNAIL_OR_MASK

    def __len__(self) -> int:
        return len(self._frames)

    def render(self, index: int) -> tuple[Array, float | None]:
        image = self._image
        if image.tell() != self._frames[index]:
            image.seek(self._frames[index])
        pixels.check_size(*image.size)
        large = image.format == "TIFF" and image.width * image.height > (Image.MAX_IMAGE_PIXELS or pixels.MOST_PIXELS)
        with _raised_limit() if large else nullcontext():
            image.load()
        dpi = float(image.info.get("dpi", (0,))[0])
        with suppress(SyntaxError, struct.error):  # A viewer shows a photo whose EXIF is damaged.
            if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
                image = ImageOps.exif_transpose(image)
        return pixels.flatten(image), dpi if dpi >= 10 else None
