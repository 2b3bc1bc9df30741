"""The output formats. Each turns pages into pieces of a file, as the pages arrive."""

import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import BinaryIO

from hts.errors import Error, ImageError
from hts.io.atomic import Inputs, whole_file
from hts.io.coco import coco
from hts.io.documents import dumps
from hts.io.hiertext import image_id, to_hiertext
from hts.io.hocr import hocr
from hts.io.images import Picture, Source, expand, load_again, source_name
from hts.io.pdf_writer import searchable_pdf
from hts.page import Page


def text(pages: Iterable[Page]) -> Iterator[str]:
    """Pages are separated by a form feed."""
    for number, page in enumerate(pages):
        yield "\f" * (number > 0) + page.text + "\n" * bool(page.paragraphs)


def json_lines(pages: Iterable[Page]) -> Iterator[str]:
    for page in pages:
        yield dumps(page.to_dict()) + "\n"


def hiertext(pages: Iterable[Page]) -> Iterator[str]:
    yield '{"annotations":['
    taken = set()
    for number, page in enumerate(pages):
        name = image_id(page) if page.source else f"image-{number + 1}"
        if name in taken:
            raise Error(f"{page.source}: an earlier page has already taken the image id {name}")
        taken.add(name)
        yield "," * (number > 0) + "\n" + dumps(to_hiertext(page, name))
    yield "\n]}\n"


Pictured = Iterable[tuple[Page, Callable[[], Picture]]]  # Pages, each with a way to get what it was read from.


def _encoded(format: Callable[[Iterable[Page]], Iterator[str]]) -> Callable[[Pictured], Iterator[bytes]]:
    return lambda pages: map(str.encode, format(page for page, _ in pages))


FORMATS: dict[str, Callable[[Pictured], Iterator[bytes]]] = {
    "text": _encoded(text),
    "json": _encoded(json_lines),
    "hiertext": _encoded(hiertext),
    "hocr": _encoded(hocr),
    "coco": _encoded(coco),
    "pdf": lambda pages: searchable_pdf((page, picture()) for page, picture in pages),
}
BY_SUFFIX = {".txt": "text", ".json": "json", ".jsonl": "json", ".hocr": "hocr", ".html": "hocr", ".pdf": "pdf"}


def write(
    pages: Page | Iterable[Page],
    file: str | os.PathLike[str] | BinaryIO,
    format: str | None = None,
    images: Source | Iterable[Source] | None = None,
) -> None:
    """Write pages to a path, which appears only once it is whole, or to a binary stream.

    Args:
        format: "text", "json", "hiertext", "hocr", "coco" or "pdf"; by default from the path's suffix.
        images: for "pdf", what each page was read from; by default its `source`.
    """
    path = Path(file) if isinstance(file, str | os.PathLike) else None
    format = format or (BY_SUFFIX.get(path.suffix.lower()) if path else None)
    if format not in FORMATS:
        raise ValueError(f"format must be one of {', '.join(FORMATS)}")
    given = itertools.chain(() if images is None else expand(images), itertools.repeat(None))

    def picture(page: Page, source: Source | None) -> Picture:
        if source is None:
            raise ImageError("a page that was read from memory needs its picture in `images`")
        return load_again(source, page.index, (page.width, page.height))

    def pictured() -> Pictured:
        for page, image in zip([pages] if isinstance(pages, Page) else pages, given, strict=False):
            if path:
                Inputs(filter(None, [page.source, None if image is None else source_name(image)])).spare(path)
            yield page, partial(picture, page, page.source if image is None else image)

    with whole_file(path) if path else nullcontext(file) as stream:
        stream.writelines(FORMATS[format](pictured()))  # type: ignore[union-attr]
