"""Whatever the user passes, as the RGB pictures that a viewer would show."""

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Protocol

import numpy as np
from PIL import Image

from hts.arrays import Array
from hts.errors import ImageError
from hts.io import pixels, raster

Source = str | os.PathLike[str] | bytes | Image.Image | Array
SUFFIXES = {".jpg", ".jpeg", ".jfif", ".jpe", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff", ".avif", ".heic"}
SUFFIXES |= {".heif", ".jp2", ".ppm", ".pgm", ".pbm", ".pdf"}
PDF_DPI = 200


@dataclass(frozen=True)
class Picture:
    pixels: Array  # (H, W, 3) uint8 RGB.
    dpi: float | None = None  # Where the file says.
    source: str | None = None
    index: int = 0


class Document(Protocol):
    """The pages of one source."""

    def __len__(self) -> int: ...

    def render(self, index: int) -> tuple[Array, float | None]: ...


def source_name(source: Source) -> str | None:
    """The path as given, or None for an image in memory."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def is_single(sources: object) -> bool:
    return isinstance(sources, str | bytes | bytearray | np.ndarray | io.IOBase) or not isinstance(sources, Iterable)


def expand(sources: Source | Iterable[Source]) -> Iterator[Source]:
    """Each image among one or many sources. A folder gives the image files below it, sorted by path."""
    for source in [sources] if is_single(sources) else sources:  # type: ignore[union-attr]
        name = source_name(source)  # type: ignore[arg-type]
        if name is None or not os.path.isdir(name):
            yield source  # type: ignore[misc]
            continue
        found = (path.relative_to(name) for path in Path(name).rglob("*") if path.is_file())
        for path in sorted(found):
            if path.suffix.lower() in SUFFIXES and not any(part.startswith(".") for part in path.parts):
                yield os.path.join(name, path)


def load_image(source: Source, dpi: float = PDF_DPI) -> Array:
    """The one picture in `source`, as uint8 RGB (H, W, 3). `dpi` is for a PDF."""
    with _opened(source, dpi) as document:
        if len(document) > 1:
            hint = ", or pass image.copy() for the current one" * isinstance(source, Image.Image)
            raise ValueError(f"holds {len(document)} pages; read them with Spotter.pages{hint}")
        return document.render(0)[0]


def load_pictures(source: Source, dpi: float = PDF_DPI) -> Iterator[Picture]:
    """Each page of `source`, one at a time."""
    with _opened(source, dpi) as document:
        for index in range(len(document)):
            yield Picture(*document.render(index), source_name(source), index)


def load_again(source: Source, index: int, size: tuple[int, int]) -> Picture:
    """The picture of `size` (width, height) that was read as page `index`: from its file, or given by itself."""
    with _opened(source, PDF_DPI, size) as document:
        if len(document) > 1 and index >= len(document):
            raise ValueError(f"has no page with the index {index}")
        picture = Picture(*document.render(index if len(document) > 1 else 0))
        height, width = picture.pixels.shape[:2]
        if (width, height) != size:
            raise ValueError(f"the image is {width}x{height}, but the page is {size[0]}x{size[1]}")
        return picture


class _Array:
    def __init__(self, array: Array) -> None:
        self.array = array

    def __len__(self) -> int:
        return 1

    def render(self, index: int) -> tuple[Array, None]:
        return pixels.from_array(self.array), None


@contextmanager
def _opened(source: Source, dpi: float, size: tuple[int, int] | None = None) -> Iterator[Document]:
    if not 0 < dpi < float("inf"):
        raise ValueError(f"dpi must be above 0, not {dpi}")
    try:
        with ExitStack() as stack:
            yield _document(source, dpi, size, stack)
    except MemoryError:
        raise
    except Exception as error:  # Decoders raise nearly every kind on a damaged file.
        label = source_name(source) or f"<{type(source).__name__}>"
        plain = isinstance(error, OSError | ValueError)
        cause = getattr(error, "strerror", None) or (error if plain else f"damaged ({error})")
        raise ImageError(f"{label}: {' '.join(str(cause).split())}") from error


def _document(source: Any, dpi: float, size: tuple[int, int] | None, stack: ExitStack) -> Document:
    if isinstance(source, np.ndarray):
        return _Array(source)
    if isinstance(source, Image.Image):
        if source.format == "TIFF":
            stack.callback(source.seek, source.tell())
        return raster.Frames(source)
    stream: BinaryIO
    if isinstance(source, str | os.PathLike):
        stream = stack.enter_context(Path(source).open("rb"))  # noqa: SIM115
        stream = stream if stream.seekable() else io.BytesIO(stream.read())
    elif isinstance(source, bytes | bytearray):
        stream = io.BytesIO(source)
    else:
        raise ValueError("expected a path, the bytes of a file, a PIL image or an array")
    if not (head := stream.read(1024)):
        raise ValueError("the file is empty")
    if image := raster.identify(stream, head):
        return raster.Frames(stack.enter_context(image))
    if b"%PDF-" not in head:
        raise ValueError("not an image in a known format")
    from hts.io.pdf_reader import PdfPages

    return stack.enter_context(PdfPages(stream, dpi, size))
