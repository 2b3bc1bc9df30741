"""A searchable PDF: the original document, or each picture, with a layer of invisible text added."""

import itertools
import shutil
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

import pikepdf
from pikepdf import Dictionary, Name

from hts.io.images import Picture, Source, blamed, is_pdf, load_again, open_stream
from hts.io.pdf.font import deflated, invisible_font
from hts.io.pdf.pictures import embed
from hts.io.pdf.reader import PdfPages
from hts.io.pdf.text_layer import FONT, Sheet, layer_on_original
from hts.page import Page

MAX_HELD_BYTES = 64 << 20  # Of pictures, before the document so far is moved to a temporary file.
Sourced = tuple[Page, Source | Picture]  # A page, and what it was read from.


def searchable_pdf(pages: Iterable[Sourced], whole: bool) -> Iterator[bytes]:
    """With `whole`, a PDF keeps its pages that are not among `pages` too."""
    with ExitStack() as stack:
        document = _Document(stack)
        for _, run in itertools.groupby(pages, _RunKey()):
            page, source = first = next(run)
            origin = source.origin if isinstance(source, Picture) else source
            if origin is not None and is_pdf(origin):
                document.add_original(origin, (page for page, _ in itertools.chain([first], run)), whole)
                continue
            for page, source in itertools.chain([first], run):
                size = page.width, page.height
                document.add_picture(
                    page, source if isinstance(source, Picture) else load_again(source, page.index, size)
                )
        file = document.save()
        yield from iter(lambda: file.read(shutil.COPY_BUFSIZE), b"")  # type: ignore[attr-defined]


class _RunKey:
    """Numbers the runs of pages that follow one another in one source."""

    def __init__(self) -> None:
        self._number, self._origin, self._index = 0, Any, 0

    def __call__(self, sourced: Sourced) -> int:
        page, source = sourced
        origin: Any = source.origin if isinstance(source, Picture) else source
        same = origin is self._origin or (
            isinstance(origin, str | Path | bytes) and type(origin) is type(self._origin) and origin == self._origin
        )
        self._number += not same or page.index <= self._index
        self._origin, self._index = origin, page.index
        return self._number


class _Document:
    """It begins as the first PDF that it is given whole, so that all that belongs to that document stays."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack, self._pdf, self._held = stack, stack.enter_context(pikepdf.new()), 0
        self._codes = {" ": 1}
        self._layers: dict[int, bytes] = {}  # Deflated, by the index of their page here.

    def add_original(self, origin: Source, pages: Iterable[Page], whole: bool) -> None:
        layers = {}
        with ExitStack() as reading:
            rendered = None
            for page in pages:  # Outside `blamed`, since taking the next page may raise for another file.
                with blamed(origin):
                    rendered = rendered or reading.enter_context(PdfPages(reading.enter_context(open_stream(origin))))
                    layers[page.index] = layer_on_original(
                        page, rendered.placement(page.index, page.width, page.height), self._codes
                    )
        with blamed(origin), ExitStack() as opened:
            original = opened.enter_context(pikepdf.open(opened.enter_context(open_stream(origin))))
            if rendered is None or len(original.pages) != len(rendered):
                raise ValueError("its list of pages is corrupt")
            if _is_signed(original):
                raise ValueError("is digitally signed, and adding text would void the signature")
            kept, start = range(len(original.pages)) if whole else sorted(layers), len(self._pdf.pages)
            if not start and len(kept) == len(original.pages):
                self._pdf = original
                self._stack.enter_context(opened.pop_all())
            else:
                self._pdf.add_pages_from(original, kept)
                self._spill()  # Copied pages refer to the original until they are saved.
        places = {index: start + place for place, index in enumerate(kept)}
        self._layers |= {places[index]: zlib.compress(layer) for index, layer in layers.items() if layer}

    def add_picture(self, page: Page, picture: Picture) -> None:
        sheet, (image, matrix) = Sheet(page, picture.dpi), embed(self._pdf, picture)
        content = b"q %s cm %s cm /Picture Do Q\n" % (sheet.picture_matrix().encode(), matrix.encode())
        added = Dictionary(
            Type=Name.Page, MediaBox=[0, 0, sheet.width, sheet.height], Contents=deflated(self._pdf, content)
        )
        added.Resources = Dictionary(XObject=Dictionary(Picture=image))
        if layer := sheet.layer(self._codes):
            self._layers[len(self._pdf.pages)] = zlib.compress(layer)
        self._pdf.pages.append(pikepdf.Page(added))
        self._held += len(image.read_raw_bytes())
        if self._held > MAX_HELD_BYTES:
            self._spill()

    def _write(self) -> BinaryIO:
        file = self._stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        locked = self._pdf.is_encrypted
        # Streams and metadata are copied as they stand.
        self._pdf.save(
            file, compress_streams=False, fix_metadata_version=False, encryption=locked, deterministic_id=not locked
        )
        file.seek(0)
        return file

    def _spill(self) -> None:
        self._pdf, self._held = self._stack.enter_context(pikepdf.open(self._write())), 0

    def save(self) -> BinaryIO:
        """Each layer goes before its page's own content, where nothing can have changed the graphics state."""
        font = invisible_font(self._pdf, self._codes) if self._layers else None
        for index, layer in self._layers.items():
            page = self._pdf.pages[index]
            # The page may share its resources with others, and may have a font of this name from an earlier run.
            resources = page.obj.Resources = Dictionary(dict(page.obj.get("/Resources", {}).items()))
            fonts = resources.Font = Dictionary(dict(resources.get("/Font", {}).items()))
            name = next(name for number in itertools.count() if (name := f"{FONT}{number}") not in fonts)
            fonts[name] = font
            content = zlib.decompress(layer).replace(FONT.encode(), name.encode())
            page.contents_add(deflated(self._pdf, content), prepend=True)
        return self._write()


def _is_signed(pdf: pikepdf.Pdf) -> bool:
    return any(field.field_type == "/Sig" and field.value is not None for field in pdf.acroform.fields)
