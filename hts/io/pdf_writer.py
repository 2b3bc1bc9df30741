"""A searchable PDF: each picture under a layer of invisible text. It is written a page at a time."""

import io
import itertools
import zlib
from collections.abc import Iterable, Iterator

import numpy as np
from PIL import ExifTags, Image, ImageFont

from hts.arrays import Array
from hts.io.images import Picture
from hts.io.text_layer import ADVANCE, ASCENT, DESCENT, Sheet
from hts.page import Page

UNKNOWN_DPI = 96
LONGEST_SIDE = 14_400  # In points: readers refuse a larger page.
CATALOG, PAGES, FONT = 1, 2, 3  # Objects that pages refer to before they are written.


class _Objects:
    """Numbers the objects and remembers where each began."""

    def __init__(self) -> None:
        self.offsets: dict[int, int] = {}
        self.position, self._numbers, self._pending = 0, itertools.count(FONT + 1), list[bytes]()

    def raw(self, content: bytes) -> None:
        self._pending.append(content)
        self.position += len(content)

    def add(self, entries: str, stream: bytes | None = None, number: int | None = None) -> str:
        """Write a dictionary, or a stream that it describes, and give the reference to it."""
        number = number or next(self._numbers)
        self.offsets[number] = self.position
        if stream is None:
            self.raw(f"{number} 0 obj\n<<{entries}>>\nendobj\n".encode())
        else:
            self.raw(f"{number} 0 obj\n<<{entries}/Length {len(stream)}>>\nstream\n".encode())
            self.raw(stream + b"\nendstream\nendobj\n")
        return f"{number} 0 R"

    def deflated(self, entries: str, stream: bytes) -> str:
        return self.add(entries + "/Filter/FlateDecode", zlib.compress(stream, 2))

    def drain(self) -> bytes:
        content, self._pending = b"".join(self._pending), []
        return content


def _original_jpeg(page: Page, pixels: Array) -> tuple[bytes, bool] | None:
    """The page's own file and whether it is grey, if that is a JPEG that a PDF can show as it stands."""
    try:
        with open(page.source or "", "rb") as stream:
            content = stream.read() if stream.peek(3).startswith(b"\xff\xd8\xff") and pixels.size < 2e8 else b""
        with Image.open(io.BytesIO(content), formats=["JPEG"]) as image:
            plain = image.mode in ("L", "RGB") and image.getexif().get(ExifTags.Base.Orientation, 1) == 1
            same = plain and np.array_equal(np.asarray(image.convert("RGB")), pixels)
            return (content, image.mode == "L") if same else None
    except (OSError, SyntaxError):
        return None


def _add_picture(objects: _Objects, page: Page, pixels: Array) -> str:
    """Without loss: as the JPEG that it came from, or deflated with each row as its difference from the last."""
    jpeg = _original_jpeg(page, pixels)
    grey = jpeg[1] if jpeg else all(np.array_equal(pixels[..., 0], pixels[..., channel]) for channel in (1, 2))
    entries = f"/Type/XObject/Subtype/Image/Width {page.width}/Height {page.height}/BitsPerComponent 8"
    entries += "/ColorSpace/DeviceGray" if grey else "/ColorSpace/DeviceRGB"
    if jpeg:
        return objects.add(entries + "/Filter/DCTDecode", jpeg[0])
    rows = (pixels[..., 0] if grey else pixels).reshape(page.height, -1)
    predicted = np.insert(np.diff(rows, axis=0, prepend=np.uint8(0)), 0, 2, axis=1)  # 2 is PNG's "up" filter.
    entries += f"/DecodeParms<</Predictor 12/Colors {1 if grey else 3}/Columns {page.width}>>"
    return objects.deflated(entries, predicted.tobytes())


def _add_font(objects: _Objects, codes: dict[str, int]) -> None:
    """Every code draws one glyph of Pillow's built-in font, and a table says which character it stands for."""
    pairs = [f"<{code:04X}><{character.encode('utf-16-be').hex()}>" for character, code in codes.items()]
    blocks = (pairs[start : start + 100] for start in range(0, len(pairs), 100))
    table = (
        "/CIDInit/ProcSet findresource begin 12 dict begin begincmap\n"
        "/CIDSystemInfo<</Registry(Adobe)/Ordering(UCS)/Supplement 0>> def /CMapName/Adobe-Identity-UCS def\n"
        "/CMapType 2 def 1 begincodespacerange <0000><FFFF> endcodespacerange\n"
        + "".join(f"{len(block)} beginbfchar\n" + "\n".join(block) + "\nendbfchar\n" for block in blocks)
        + "endcmap CMapName currentdict/CMap defineresource pop end end"
    )
    face = ImageFont.load_default(10).font_bytes  # type: ignore[union-attr]
    descriptor = objects.add(
        f"/Type/FontDescriptor/FontName/Invisible/Flags 4/FontBBox[0 {DESCENT} {ADVANCE} {ASCENT}]/ItalicAngle 0"
        f"/Ascent {ASCENT}/Descent {DESCENT}/CapHeight {ASCENT}/StemV 80"
        f"/FontFile2 {objects.deflated(f'/Length1 {len(face)}', face)}"
    )
    descendant = objects.add(
        "/Type/Font/Subtype/CIDFontType2/BaseFont/Invisible/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)"
        f"/Supplement 0>>/FontDescriptor {descriptor}/DW {ADVANCE}"
        f"/CIDToGIDMap {objects.deflated('', bytes(2 * len(codes) + 2))}"
    )
    entries = f"/Type/Font/Subtype/Type0/BaseFont/Invisible/Encoding/Identity-H/DescendantFonts[{descendant}]"
    objects.add(f"{entries}/ToUnicode {objects.deflated('', table.encode())}", number=FONT)


def searchable_pdf(pages: Iterable[tuple[Page, Picture]]) -> Iterator[bytes]:
    objects, kids, codes = _Objects(), [], {" ": 1}
    objects.raw(b"%PDF-1.5\n%\xe2\xe3\xcf\xd3\n")
    for page, picture in pages:
        sheet = Sheet(page, 72 / (picture.dpi or UNKNOWN_DPI), LONGEST_SIDE)
        content = f"q {sheet.picture_matrix()} cm /Picture Do Q\n{sheet.text(codes)}"
        resources = f"/Font<</Text {FONT} 0 R>>/XObject<</Picture {_add_picture(objects, page, picture.pixels)}>>"
        entries = (
            f"/Type/Page/Parent {PAGES} 0 R/MediaBox[0 0 {sheet.width:.3f} {sheet.height:.3f}]/Resources<<{resources}>>"
        )
        kids.append(objects.add(f"{entries}/Contents {objects.deflated('', content.encode())}"))
        yield objects.drain()
    _add_font(objects, codes)
    objects.add(f"/Type/Pages/Kids[{' '.join(kids)}]/Count {len(kids)}", number=PAGES)
    objects.add(f"/Type/Catalog/Pages {PAGES} 0 R", number=CATALOG)
    count = len(objects.offsets) + 1
    index = "".join(f"{objects.offsets[number]:010d} 00000 n \n" for number in range(1, count))
    trailer = f"trailer\n<</Size {count}/Root {CATALOG} 0 R>>\nstartxref\n{objects.position}\n%%EOF\n"
    objects.raw(f"xref\n0 {count}\n0000000000 65535 f \n{index}{trailer}".encode())
    yield objects.drain()
