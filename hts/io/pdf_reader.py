"""The pages of a PDF as pictures."""

import threading
from typing import BinaryIO

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from hts.arrays import Array
from hts.io.pixels import check_size

POINTS_PER_INCH = 72
_REOPEN = 16  # Pages. PDFium keeps all that it has parsed, images included, until the document is closed.
_lock = threading.RLock()  # PDFium may be called by one thread at a time, even for different documents.


class PdfPages:
    """Renders at `dpi`, or to `size` (width, height) if a page has that shape. Use it as a context manager."""

    def __init__(self, stream: BinaryIO, dpi: float, size: tuple[int, int] | None) -> None:
        self._stream, self._dpi, self._size = stream, dpi, size
        self._open()

    def _open(self) -> None:
        with _lock:
            try:
                self._document = pdfium.PdfDocument(self._stream)
            except pdfium.PdfiumError as error:
                locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
                raise ValueError("the PDF is encrypted" if locked else "the PDF is truncated or damaged") from error
            self._document.init_forms()  # Or what was typed into a form would not show.
            self._count = len(self._document)

    def __enter__(self) -> "PdfPages":
        return self

    def __exit__(self, *_: object) -> None:
        with _lock:
            self._document.close()

    def __len__(self) -> int:
        return self._count

    def render(self, index: int) -> tuple[Array, float]:
        with _lock:
            if index and index % _REOPEN == 0:
                self._document.close()
                self._open()
            page = self._document[index]
            try:
                inches = np.array(page.get_size()) / POINTS_PER_INCH
                size = (inches * self._dpi).round().clip(1)
                if self._size and np.abs(inches * (max(self._size) / inches.max()) - self._size).max() < 2:
                    size = np.array(self._size)
                width, height = map(int, size)
                try:
                    check_size(width, height)
                except ValueError as error:
                    raise ValueError(f"page {index + 1} at {self._dpi:g} dpi: {error}; lower the dpi") from error
                return self._draw(page, width, height), width / float(inches[0])
            finally:
                page.close()

    def _draw(self, page: pdfium.PdfPage, width: int, height: int) -> Array:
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
