"""Whatever the user passes, as the RGB picture that a viewer would show."""

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from hts.arrays import Array
from hts.errors import ImageError

Source = str | os.PathLike[str] | bytes | Image.Image | Array
SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff", ".avif", ".ppm", ".pgm", ".pbm"}


def source_name(source: Source) -> str | None:
    """The path as given, or None for an image in memory."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def expand(sources: Source | Iterable[Source]) -> Iterator[Source]:
    """Each image among one or many sources. A folder gives the image files below it, sorted by path."""
    single = isinstance(sources, str | bytes | np.ndarray) or not isinstance(sources, Iterable)
    for source in [sources] if single else sources:  # type: ignore[union-attr]
        name = source_name(source)  # type: ignore[arg-type]
        if name is None or not os.path.isdir(name):
            yield source  # type: ignore[misc]
            continue
        found = (path.relative_to(name) for path in Path(name).rglob("*") if path.is_file())
        for path in sorted(found):
            if path.suffix.lower() in SUFFIXES and not any(part.startswith(".") for part in path.parts):
                yield os.path.join(name, path)


def load_image(source: Source) -> Array:
    """The one picture in `source`, as uint8 RGB (H, W, 3)."""
    if isinstance(source, np.ndarray) and source.dtype == np.uint8 and source.shape[2:] == (3,) and source.size:
        return np.ascontiguousarray(source)
    with _opened(source) as image:
        if (count := _page_count(source, image)) > 1:
            raise ImageError(f"{_label(source)}: holds {count} pages; read them with Spotter.pages")
        return _displayed(image)


def load_pages(source: Source) -> Iterator[Array]:
    """Each picture in `source`, as uint8 RGB (H, W, 3)."""
    with _opened(source) as image:
        for index in range(_page_count(source, image)):
            if index:
                image.seek(index)
            yield _displayed(image)


def _label(source: Source) -> str:
    return source_name(source) or f"<{type(source).__name__}>"


def _page_count(source: Source, image: Image.Image) -> int:
    """Only a TIFF file has pages: other formats' frames are animation or previews."""
    return getattr(image, "n_frames", 1) if image.format == "TIFF" and image is not source else 1


@contextmanager
def _opened(source: Source) -> Iterator[Image.Image]:
    try:
        if isinstance(source, Image.Image):
            yield source
        elif isinstance(source, np.ndarray):
            yield _from_array(source)
        elif isinstance(source, str | os.PathLike | bytes):
            with Image.open(io.BytesIO(source) if isinstance(source, bytes) else source) as image:
                yield image
        else:
            raise ValueError("expected a path, bytes, a PIL image or an array")
    except UnidentifiedImageError as error:
        raise ImageError(f"{_label(source)}: not an image in a known format") from error
    except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError) as error:
        raise ImageError(f"{_label(source)}: {getattr(error, 'strerror', None) or error}") from error


def _from_array(array: Array) -> Image.Image:
    if array.dtype != np.uint8 or array.ndim < 2 or array.shape[2:] not in ((), (3,), (4,)):
        raise ValueError(f"expected uint8 (H, W), RGB (H, W, 3) or RGBA (H, W, 4), not {array.dtype} {array.shape}")
    return Image.fromarray(array)


def _displayed(image: Image.Image) -> Array:
    if 0 in image.size:
        raise ValueError("the image has no pixels")
    image.load()
    if image.getexif().get(0x0112, 1) != 1:
        image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I") or image.mode == "F":  # Pillow would clip these at 255.
        levels = np.asarray(image, np.float32)
        image = Image.fromarray((levels.clip(0) * (255 / max(float(levels.max()), 1))).astype(np.uint8))
    if image.has_transparency_data:
        image = image.convert("RGBA")
        # Pale lettering would vanish on white, and dark lettering on black.
        grey, alpha = np.asarray(image.convert("LA")).transpose(2, 0, 1)
        shown = grey[alpha > 127]
        ground = "white" if not (shown > 200).any() else "grey" if (shown < 64).any() else "black"
        image = Image.alpha_composite(Image.new("RGBA", image.size, ground), image)
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
