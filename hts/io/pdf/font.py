"""The font of the invisible text: every code draws one glyph of Pillow's own font, and a table gives its character."""

import zlib

import pikepdf
from pikepdf import Dictionary, Name
from PIL import ImageFont

ADVANCE, ASCENT, DESCENT = 500, 800, -200  # Of every character, in thousandths of the font's size.
MAX_TABLE_BLOCK = 100  # Of entries, by the PDF specification.


def deflated(pdf: pikepdf.Pdf, content: bytes, **entries: int) -> pikepdf.Stream:
    return pdf.make_stream(zlib.compress(content), Filter=Name.FlateDecode, **entries)


def invisible_font(pdf: pikepdf.Pdf, codes: dict[str, int]) -> pikepdf.Object:
    """For the characters in `codes`, each with its two-byte code."""
    pairs = [f"<{code:04X}><{character.encode('utf-16-be').hex()}>" for character, code in codes.items()]
    blocks = (pairs[start : start + MAX_TABLE_BLOCK] for start in range(0, len(pairs), MAX_TABLE_BLOCK))
    table = (
        "/CIDInit/ProcSet findresource begin 12 dict begin begincmap\n"
        "/CIDSystemInfo<</Registry(Adobe)/Ordering(UCS)/Supplement 0>> def /CMapName/Adobe-Identity-UCS def\n"
        "/CMapType 2 def 1 begincodespacerange <0000><FFFF> endcodespacerange\n"
        + "".join(f"{len(block)} beginbfchar\n" + "\n".join(block) + "\nendbfchar\n" for block in blocks)
        + "endcmap CMapName currentdict/CMap defineresource pop end end"
    )
    face = ImageFont.load_default(10).font_bytes  # type: ignore[union-attr]
    descriptor = Dictionary(
        Type=Name.FontDescriptor,
        FontName=Name.Invisible,
        Flags=4,
        FontBBox=[0, DESCENT, ADVANCE, ASCENT],
        ItalicAngle=0,
        Ascent=ASCENT,
        Descent=DESCENT,
        CapHeight=ASCENT,
        StemV=80,
        FontFile2=deflated(pdf, face, Length1=len(face)),
    )
    descendant = Dictionary(
        Type=Name.Font,
        Subtype=Name.CIDFontType2,
        BaseFont=Name.Invisible,
        CIDSystemInfo=Dictionary(Registry="Adobe", Ordering="Identity", Supplement=0),
        FontDescriptor=pdf.make_indirect(descriptor),
        DW=ADVANCE,
        CIDToGIDMap=deflated(pdf, bytes(2 * len(codes) + 2)),
    )
    font = Dictionary(
        Type=Name.Font,
        Subtype=Name.Type0,
        BaseFont=Name.Invisible,
        Encoding=Name("/Identity-H"),
        DescendantFonts=[pdf.make_indirect(descendant)],
        ToUnicode=deflated(pdf, table.encode()),
    )
    return pdf.make_indirect(font)
