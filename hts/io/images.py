"""Whatever the user passes, as the RGB pictures that a viewer would show."""

import io
import os
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, Protocol

import numpy as np
from PIL import Image

from hts.arrays import Array
from hts.errors import ImageError
from hts.io import pixels, raster
from hts.io.folders import image_files

Source = str | os.PathLike[str] | bytes | BinaryIO | Image.Image | Array
Dpi = tuple[float, float]  # Across and down.
HEAD_BYTES = 1024  # By which a file's format is known.


@dataclass(frozen=True)
class Picture:
    pixels: Array  # (H, W, 3) uint8 RGB.
    dpi: Dpi | None = None  # Where the file says.
    source: str | None = None
    index: int = 0
    origin: Source | None = field(default=None, repr=False)  # What it was loaded from.


class Document(Protocol):
    """The pages of one source."""

    def __len__(self) -> int: ...

    def render(self, index: int) -> tuple[Array, Dpi | None]: ...


def source_name(source: Source) -> str | None:
    """The path as given, or None for an image in memory."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def is_single(sources: object) -> bool:
    return (
        isinstance(sources, str | bytes | bytearray | np.ndarray)
        or hasattr(sources, "read")
        or not isinstance(sources, Iterable)
    )


def expand(sources: Source | Iterable[Source]) -> Iterator[Source]:
    """Each image among one or many sources. A folder gives the image files below it, sorted by path."""
    for source in [sources] if is_single(sources) else sources:  # type: ignore[union-attr]
        name = source_name(source)  # type: ignore[arg-type]
        yield from image_files(name) if name is not None and os.path.isdir(name) else [source]  # type: ignore[misc]


def load_picture(source: Source, dpi: float | None = None) -> Picture:
    """The one picture in `source`. `dpi` is for a PDF."""
    with _opened(source, dpi) as document, blamed(source):
        if len(document) > 1:
            hint = ", or pass image.copy() for the current one" * isinstance(source, Image.Image)
            raise ValueError(f"holds {len(document)} pages; read them with Spotter.pages{hint}")
        return Picture(*document.render(0), source_name(source), 0, source)


def load_image(source: Source, dpi: float | None = None) -> Array:
    """The one picture in `source`, as uint8 RGB (H, W, 3)."""
    return load_picture(source, dpi).pixels


def load_pictures(
    source: Source,
    dpi: float | None = None,
    numbers: Container[int] | None = None,
    report: Callable[[ImageError], None] | None = None,
) -> Iterator[Picture]:
    """Each page of `source`, or those with the given `numbers`, which count from 1.

    A bad page does not cost those after it. Its error goes to `report`, or else is raised after the last page.
    """
    errors: list[ImageError] = []
    with _opened(source, dpi) as document:
        if not (indices := [index for index in range(len(document)) if numbers is None or index + 1 in numbers]):
            with blamed(source):
                raise ValueError(f"has none of the pages asked for, among its {len(document)}")
        for index in indices:
            try:
                with blamed(source, f"page {index + 1}: " * (len(document) > 1)):
                    picture = Picture(*document.render(index), source_name(source), index, source)
            except ImageError as error:
                (report or errors.append)(error)
            else:
                yield picture
    if errors:
        raise errors[0]


def load_again(source: Source, index: int, size: tuple[int, int]) -> Picture:
    """The picture of `size` (width, height) that was read as page `index`: from its file, or given by itself."""
    with _opened(source, None, size) as document, blamed(source):
        if len(document) > 1 and index >= len(document):
            raise ValueError(f"has no page with the index {index}")
        picture = Picture(*document.render(index if len(document) > 1 else 0), source_name(source), index, source)
        height, width = picture.pixels.shape[:2]
        if (width, height) != size:
            raise ValueError(f"the image is {width}x{height}, but the page is {size[0]}x{size[1]}")
        return picture


@contextmanager
def open_stream(source: Any) -> Iterator[BinaryIO]:
    """A seekable stream of a path, of bytes, or of an open binary file, which is read from its start and left open."""
    if isinstance(source, str | os.PathLike):
        with Path(source).open("rb") as stream:
            yield stream if stream.seekable() else io.BytesIO(stream.read())
        return
    if hasattr(source, "read") and not isinstance(source, io.TextIOBase):
        if getattr(source, "seekable", bool)():
            source.seek(0)
        source = source.read()
    if not isinstance(source, bytes | bytearray):
        raise ValueError("expected a path, the bytes of a file, a file open in binary mode, a PIL image or an array")
    yield io.BytesIO(source)


def file_content(source: Source | None, signature: bytes) -> bytes | None:
    """The bytes of the source, if it is a file that begins with `signature`."""
    if source is None or isinstance(source, np.ndarray | Image.Image):
        return None
    with blamed(source), open_stream(source) as stream:
        return signature + stream.read() if stream.read(len(signature)) == signature else None


def is_pdf(source: Source) -> bool:
    if isinstance(source, np.ndarray | Image.Image):
        return False
    with blamed(source), open_stream(source) as stream:
        return b"%PDF-" in (head := stream.read(HEAD_BYTES)) and not raster.identify(stream, head)


@contextmanager
def blamed(source: Source, place: str = "") -> Iterator[None]:
    """Report whatever goes wrong as a fault of the source."""
    try:
        yield
    except (MemoryError, ImageError):
        raise
    except Exception as error:  # Decoders raise nearly every kind on a corrupt file.
        label = source_name(source) or f"<{type(source).__name__}>"
        plain = isinstance(error, OSError | ValueError)
        cause = getattr(error, "strerror", None) or (error if plain else f"corrupt ({error})")
        raise ImageError(f"{label}: {place}{' '.join(str(cause).split())}") from error


class _Array:
    def __init__(self, array: Array) -> None:
        self.array = array

    def __len__(self) -> int:
        return 1

    def render(self, index: int) -> tuple[Array, None]:
        return pixels.from_array(self.array), None


@contextmanager
def _opened(source: Source, dpi: float | None, size: tuple[int, int] | None = None) -> Iterator[Document]:
    if dpi is not None and not 0 < dpi < float("inf"):
        raise ValueError(f"dpi must be above 0, not {dpi}")
    with ExitStack() as stack:
        with blamed(source):
            document = _document(source, dpi, size, stack)
        yield document


def _document(source: Any, dpi: float | None, size: tuple[int, int] | None, stack: ExitStack) -> Document:
    if isinstance(source, np.ndarray):
        return _Array(source)
    if isinstance(source, Image.Image):
        if source.format == "TIFF":
            stack.callback(source.seek, source.tell())
        return raster.Frames(source)
    stream = stack.enter_context(open_stream(source))
    if not (head := stream.read(HEAD_BYTES)):
        raise ValueError("the file is empty")
    if image := raster.identify(stream, head):
        return raster.Frames(stack.enter_context(image), stream)
    if b"%PDF-" not in head:
        raise ValueError("not an image in a known format")
    from hts.io.pdf.reader import PdfPages

    return stack.enter_context(PdfPages(stream, dpi, size))
