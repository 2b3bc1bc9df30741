"""The pages of a PDF: as pictures, and what they hold already."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pikepdf
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from hts.arrays import Array
from hts.io.pixels import pixel_limit

POINTS_PER_INCH = 72
DEFAULT_DPI, MIN_SCAN_DPI, MAX_SCAN_DPI = 200, 72, 600
MAX_DEFAULT_PIXELS = 100e6  # Of a page, unless a dpi is given.
# A page is a scan if pictures cover this share of it, and it shows no more other objects than a stamp has.
MIN_SCAN_COVERAGE, MAX_STAMP_OBJECTS = 0.5, 30
MIN_STAMPED_DPI = 140  # A coarser picture under other objects is taken for their background, as on a slide.
MIN_SCAN_PART = 0.02  # Of the page, for a picture's resolution to count. A logo's does not.
MAX_OPEN_PAGES = 16  # PDFium keeps all that it has parsed, images included, until the document is closed.
_lock = threading.RLock()  # PDFium may be called by one thread at a time, even for different documents.


class Placement(NamedTuple):
    """Where a rendering lies on its page. The page's own coordinates are PDF's default user space."""

    to_page: Array  # (2, 3): the affine map from the rendering's pixels.
    text_boxes: Array  # (N, 4) as (left, bottom, right, top): round the text that the page holds,
    field_boxes: Array  # and round its form fields and typed notes.


class PdfPages:
    """Renders at `dpi`, or to `size` (width, height) if a page has that shape. Use it as a context manager.

    Without either, a scan is rendered at its own resolution and any other page at DEFAULT_DPI.
    """

    def __init__(self, stream: BinaryIO, dpi: float | None = None, size: tuple[int, int] | None = None) -> None:
        self._stream, self._dpi, self._size = stream, dpi, size
        with _lock:
            self._open()
            self._count = len(self._document)

    def _open(self) -> None:
        try:
            self._document, self._opened = pdfium.PdfDocument(self._stream), 0
        except pdfium.PdfiumError as error:
            locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
            raise ValueError("the PDF is encrypted" if locked else "the PDF is truncated or corrupt") from error
        logger = logging.getLogger(pdfium.PdfDocument.__module__)
        before, logger.disabled = logger.disabled, True  # For an XFA form, it advises on building PDFium.
        try:
            self._document.init_forms()  # Or what was typed into a form would not show.
        finally:
            logger.disabled = before

    def __enter__(self) -> "PdfPages":
        return self

    def __exit__(self, *_: object) -> None:
        with _lock:
            self._document.close()

    def __len__(self) -> int:
        return self._count

    @contextmanager
    def _page(self, index: int) -> Iterator[pdfium.PdfPage]:
        with _lock:
            if self._opened == MAX_OPEN_PAGES:
                self._document.close()
                self._open()
            self._opened += 1
            try:
                page = self._document[index]
            except pdfium.PdfiumError as error:
                raise ValueError("the page is corrupt") from error
            try:
                yield page
            finally:
                page.close()

    @cached_property
    def _units(self) -> dict[int, float]:
        """Each page's `UserUnit`, in points, which PDFium ignores."""
        self._stream.seek(0)
        with suppress(pikepdf.PikepdfError, TypeError, ValueError), pikepdf.open(self._stream) as pdf:
            return {index: float(page.obj.get("/UserUnit", 1)) for index, page in enumerate(pdf.pages)}
        return {}

    def render(self, index: int) -> tuple[Array, tuple[float, float]]:
        with self._page(index) as page:
            if self._document.get_formtype() == raw.FORMTYPE_XFA_FULL and _is_placeholder(page):
                raise ValueError("a dynamic XFA form, which has no pages of its own: print it to PDF first")
            inches = np.array(page.get_size()) * max(self._units.get(index, 1), 1e-3) / POINTS_PER_INCH
            if self._size and np.abs(inches * (max(self._size) / inches.max()) - self._size).max() < 2:
                width, height = self._size
            else:
                scan_width = None if self._dpi else _scan_width(page)
                own = float(np.clip(scan_width / inches[0], MIN_SCAN_DPI, MAX_SCAN_DPI)) if scan_width else DEFAULT_DPI
                limit = pixel_limit() if self._dpi else min(pixel_limit(), MAX_DEFAULT_PIXELS)
                size = (inches * (self._dpi or own)).round().clip(1)
                width, height = map(int, (size * min(1, (limit / size.prod()) ** 0.5)).clip(1))
            return _draw(page, width, height), (width / float(inches[0]),) * 2

    def placement(self, index: int, width: int, height: int) -> Placement:
        """For a rendering of this size."""
        with self._page(index) as page:
            shape = np.array(page.get_size())
            if np.abs(shape * (max(width, height) / shape.max()) - (width, height)).max() >= 2:
                raise ValueError(f"page {index + 1} does not have the shape of the page read, {width}x{height}")
            converter = pdfium.PdfPosConv(page, (0, 0, width, height, 0))
            origin, right, below = (np.array(converter.to_page(x, y)) for x, y in ((0, 0), (width, 0), (0, height)))
            text = page.get_textpage()
            boxes = np.reshape([text.get_rect(number) for number in range(text.count_rects())], (-1, 4))
            fields = np.reshape(list(_field_boxes(page)), (-1, 4))
            return Placement(np.c_[(right - origin) / width, (below - origin) / height, origin], boxes, fields)


def _is_placeholder(page: pdfium.PdfPage) -> bool:
    """Whether it is the page that asks for another viewer."""
    return "Adobe Reader" in " ".join(page.get_textpage().get_text_bounded().split())


def _scan_width(page: pdfium.PdfPage) -> float | None:
    """The page's width in pixels at the resolution of its scan, or None if it is not a scan."""
    (width, height), covered, finest, others = page.get_size(), 0.0, 0.0, 0
    matrices = [pdfium.PdfMatrix()]  # Of the forms that the current object is nested in.
    for item in page.get_objects():
        if item.type == raw.FPDF_PAGEOBJ_FORM:
            matrices[item.level + 1 :] = [item.get_matrix().multiply(matrices[item.level])]
        elif item.type == raw.FPDF_PAGEOBJ_IMAGE:
            a, b, c, d, _, _ = item.get_matrix().multiply(matrices[item.level]).get()
            covered += (share := abs(a * d - b * c) / (width * height))
            if share > MIN_SCAN_PART:
                finest = max(finest, *np.divide(item.get_px_size(), (np.hypot(a, b), np.hypot(c, d))))
        elif raw.FPDFTextObj_GetTextRenderMode(item) != raw.FPDF_TEXTRENDERMODE_INVISIBLE:
            others += 1
        if others > MAX_STAMP_OBJECTS:
            return None
    if covered < MIN_SCAN_COVERAGE or not finest:
        return None
    coarse_ground = others and finest * POINTS_PER_INCH < MIN_STAMPED_DPI
    return None if coarse_ground else width * finest


def _holds_text(page: pdfium.PdfPage, annotation: Any) -> bool:
    """An empty field laid over a scan holds none of the text that shows there."""
    kind = raw.FPDFAnnot_GetSubtype(annotation)
    if kind == raw.FPDF_ANNOT_WIDGET and page.formenv:
        return bool(raw.FPDFAnnot_GetFormFieldValue(page.formenv, annotation, None, 0) > len("\0".encode("utf-16-le")))
    return bool(kind == raw.FPDF_ANNOT_FREETEXT)


def _field_boxes(page: pdfium.PdfPage) -> Iterator[tuple[float, ...]]:
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation, box = raw.FPDFPage_GetAnnot(page, number), raw.FS_RECTF()
        if _holds_text(page, annotation) and raw.FPDFAnnot_GetRect(annotation, box):
            yield min(box.left, box.right), min(box.bottom, box.top), max(box.left, box.right), max(box.bottom, box.top)
        raw.FPDFPage_CloseAnnot(annotation)


def _draw(page: pdfium.PdfPage, width: int, height: int) -> Array:
    """`PdfPage.render` takes only a scale, and rounds the size up."""
    bitmap = pdfium.PdfBitmap.new_native(width, height, raw.FPDFBitmap_BGR, rev_byteorder=True)
    try:
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, width, height)
        arguments = bitmap, page, 0, 0, width, height, 0, raw.FPDF_ANNOT | raw.FPDF_REVERSE_BYTE_ORDER
        raw.FPDF_RenderPageBitmap(*arguments)
        if page.formenv:
            raw.FPDF_FFLDraw(page.formenv, *arguments)
        return np.array(bitmap.to_numpy())
    finally:
        bitmap.close()
