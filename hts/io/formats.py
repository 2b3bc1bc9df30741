"""The output formats. Each turns pages into pieces of a file, as the pages arrive."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO, NamedTuple

from hts.errors import Error, ImageError
from hts.io.atomic import Inputs, whole_file
from hts.io.coco import coco
from hts.io.documents import dumps
from hts.io.hiertext import image_id, to_hiertext
from hts.io.hocr import hocr
from hts.io.images import Picture, Source, expand, source_name
from hts.page import Page


def text(pages: Iterable[Page]) -> Iterator[str]:
    """Pages are separated by a form feed."""
    for number, page in enumerate(pages):
        yield "\f" * (number > 0) + page.text + "\n" * bool(page.paragraphs)


def markdown(pages: Iterable[Page]) -> Iterator[str]:
    """Pages are separated by a thematic break."""
    for number, page in enumerate(pages):
        yield "\n---\n\n" * (number > 0) + page.to_markdown()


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


Sourced = Iterable[tuple[Page, Source | Picture | None]]  # Pages, each with what it was read from.


class Format(NamedTuple):
    suffix: str  # Of the files that `hts spot --output-dir` writes.
    pieces: Callable[[Sourced, bool], Iterator[bytes]]  # The second argument is `write`'s `whole`.


def _of_text(suffix: str, pieces: Callable[[Iterable[Page]], Iterator[str]]) -> Format:
    return Format(suffix, lambda pages, _: map(str.encode, pieces(page for page, _ in pages)))


def _pdf(pages: Sourced, whole: bool) -> Iterator[bytes]:
    from hts.io.pdf.writer import searchable_pdf

    def known(source: Source | Picture | None) -> Source | Picture:
        if source is None:
            raise ImageError("a page that was read from memory needs its picture in `images`")
        return source

    return searchable_pdf(((page, known(source)) for page, source in pages), whole)


FORMATS = {
    "text": _of_text(".txt", text),
    "markdown": _of_text(".md", markdown),
    "json": _of_text(".jsonl", json_lines),
    "hiertext": _of_text(".hiertext.json", hiertext),
    "hocr": _of_text(".hocr", hocr),
    "coco": _of_text(".coco.json", coco),
    "pdf": Format(".pdf", _pdf),
}
BY_SUFFIX = {
    ".txt": "text",
    ".md": "markdown",
    ".json": "json",
    ".jsonl": "json",
    ".hocr": "hocr",
    ".html": "hocr",
    ".pdf": "pdf",
}


def write(
    pages: Page | Iterable[Page],
    file: str | os.PathLike[str] | BinaryIO,
    format: str | None = None,
    images: Source | Iterable[Source] | None = None,
    whole: bool = False,
) -> None:
    """Write pages to a path, which appears only once it is whole, or to a binary stream.

    Args:
        format: "text", "markdown", "json", "hiertext", "hocr", "coco" or "pdf"; by default from the path's suffix.
        images: for "pdf", what each page was read from; by default its `source`. The last also serves for any
            later pages of its own file.
        whole: for "pdf", whether an original PDF also keeps its pages that are not among `pages`.
    """
    path = Path(file) if isinstance(file, str | os.PathLike) else None
    format = format or (BY_SUFFIX.get(path.suffix.lower()) if path else None)
    if format not in FORMATS:
        raise ValueError(f"format must be one of {', '.join(FORMATS)}")

    def sourced() -> Sourced:
        given, image = iter(() if images is None else expand(images)), None
        for page in [pages] if isinstance(pages, Page) else pages:
            image = next(given, image if page.index and not page.source else None)
            if path:
                Inputs(filter(None, [page.source, None if image is None else source_name(image)])).spare(path)
            yield page, page.source if image is None else image

    with whole_file(path) if path else nullcontext(file) as stream:
        stream.writelines(FORMATS[format].pieces(sourced(), whole))  # type: ignore[union-attr]
