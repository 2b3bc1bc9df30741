"""A PDF keeps all that it held, and gains a layer of text."""

import io
import logging

import numpy as np
import pikepdf
import pypdfium2
import pytest
from conftest import encoded, hts_command, render
from pikepdf import Dictionary, Name
from PIL import Image, ImageOps

import hts
from hts.alphabet import HOMOGLYPHS, MULTILINGUAL
from hts.io.images import load_image, load_pictures
from hts.io.pdf import writer

SCAN = render([(100, 100, "The north gate opens at nine")], (900, 600), 42)  # 3 by 2 inches at 300 dpi.
WORDS = "The north gate opens at nine".split()


def add_page(pdf, image=SCAN, text=b"", turn=0, origin=(0, 0), unit=1):
    """A page of 216 by 144 points as shown, with a JPEG and any text operators, stored `turn` degrees anticlockwise."""
    width, height = (side / unit for side in ((144, 216) if turn % 180 else (216, 144)))
    page = pdf.add_blank_page()
    page.MediaBox, page.Rotate = [*origin, origin[0] + width, origin[1] + height], turn
    page.Resources = Dictionary(
        Font=Dictionary(
            F=Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name.Helvetica, Encoding=Name.WinAnsiEncoding)
        )
    )
    if unit != 1:
        page.UserUnit = unit
    if image:
        stored = image.rotate(turn, expand=True)
        entries = {"Width": stored.width, "Height": stored.height, "BitsPerComponent": 8, "Filter": Name.DCTDecode}
        picture = pdf.make_stream(encoded(stored, "JPEG"), Subtype=Name.Image, ColorSpace=Name.DeviceRGB, **entries)
        page.Resources.XObject = Dictionary(I=picture)
    # It leaves the graphics state changed, as careless producers do.
    page.Contents = pdf.make_stream(
        b"q %g 0 0 %g %g %g cm /I Do Q " % (width, height, *origin) * bool(image) + text + b" 2 0 0 2 9 9 cm"
    )
    return page


def saved(pdf, path, **options):
    pdf.save(path, **options)
    return path


def words_in(path):
    return [page.get_textpage().get_text_range().split() for page in pypdfium2.PdfDocument(path)]


def searchable(source, *options):
    result = source.with_name("out.pdf")
    assert hts_command("spot", source, "-o", result, *options) == 0
    return result


def add_field(pdf, page, value="Ada Stone", kind=Name.Tx):
    look = pdf.make_stream(
        b"BT /F 12 Tf 2 4 Td (Ada Stone) Tj ET", BBox=[0, 0, 90, 16], Resources=page.Resources, Subtype=Name.Form
    )
    field = Dictionary(
        Subtype=Name.Widget, FT=kind, T="name", V=value, Rect=[20, 20, 110, 36], AP=Dictionary(N=look), F=4
    )
    page.Annots = [field := pdf.make_indirect(field)]
    pdf.Root.AcroForm = Dictionary(Fields=[field])


def rich_document():
    pdf = pikepdf.new()
    add_field(pdf, add_page(pdf))
    second = add_page(pdf, None, b"BT /F 14 Tf 20 100 Td (Take 1\xbc tablets, 5 \xb5g) Tj ET")
    second.Annots = [
        Dictionary(Subtype=Name.Link, Rect=[0, 0, 50, 50], Border=[0, 0, 0], Dest=[pdf.pages[0].obj, Name.Fit])
    ]
    pdf.docinfo.Title, pdf.attachments["note.txt"] = "Gate times", b"attached"
    with pdf.open_outline() as outline:
        outline.root.append(pikepdf.OutlineItem("Dosage", 1))
    return pdf


def test_the_original_is_kept_and_its_own_text_is_not_doubled(tmp_path):
    source = saved(rich_document(), tmp_path / "in.pdf")
    result = searchable(source)
    assert words_in(result) == [WORDS, words_in(source)[1]] and "1¼" in words_in(result)[1]
    with pikepdf.open(source) as before, pikepdf.open(result) as after, after.open_outline() as outline:
        assert (after.docinfo.Title, outline.root[0].title, list(after.attachments)) == (
            "Gate times",
            "Dosage",
            ["note.txt"],
        )
        assert after.Root.AcroForm.Fields[0].V == "Ada Stone" and after.pages[1].Annots[0].Dest[0] == after.pages[0].obj
        assert len({pdf.pages[0].Resources.XObject.I.read_raw_bytes() for pdf in (before, after)}) == 1
    for a, b in zip(load_pictures(source), load_pictures(result), strict=True):
        assert np.array_equal(a.pixels, b.pixels)
    assert result.stat().st_size - source.stat().st_size < 12_000
    assert words_in(searchable(result.rename(tmp_path / "again.pdf")))[0] == WORDS


@pytest.mark.parametrize(
    "text", [b"BT /F 8 Tf 150 10 Td (Received) Tj ET", b"0.95 g BT /F 50 Tf .8 .6 -.6 .8 30 0 Tm (Received) Tj ET"]
)
def test_a_scan_with_a_stamp_or_a_watermark_is_read(tmp_path, text):
    add_page(pdf := pikepdf.new(), text=text)
    [found] = words_in(searchable(saved(pdf, tmp_path / "in.pdf")))
    assert found.count("Received") == 1 and len(set(found) & set(WORDS)) >= 5


@pytest.mark.parametrize("options", [{"turn": 90}, {"turn": 180}, {"turn": 270, "origin": (-50, 300)}, {"unit": 4}])
def test_the_text_lies_on_its_ink_however_the_page_is_set_up(tmp_path, options):
    add_page(pdf := pikepdf.new(), **options)
    [picture] = load_pictures(source := saved(pdf, tmp_path / "in.pdf"))
    assert picture.pixels.shape == (600, 900, 3) and picture.dpi == pytest.approx((300, 300))
    assert load_image(source, 100).shape == (200, 300, 3)
    page = pypdfium2.PdfDocument(searchable(source))[0]
    text, converter = page.get_textpage(), pypdfium2.PdfPosConv(page, (0, 0, 900, 600, 0))
    assert text.get_text_range().split() == WORDS
    boxes = [text.get_charbox(index, loose=True) for index in (0, len(" ".join(WORDS)) - 1)]
    corners = np.array([converter.to_bitmap(*corner) for box in boxes for corner in (box[:2], box[2:])])
    assert [*corners.min(0), *corners.max(0)] == pytest.approx(ImageOps.invert(SCAN).getbbox(), abs=14)


def test_a_page_that_is_no_scan_is_rendered_at_200_dpi_and_a_huge_one_smaller(tmp_path, monkeypatch):
    add_page(pdf := pikepdf.new(), None)
    add_page(pdf, SCAN.reduce(6), b"BT /F 8 Tf 20 20 Td (A slide) Tj ET")
    pdf.add_blank_page(page_size=(14_400, 14_400))
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 500_000)
    for dpi in (None, 200):
        shapes = [picture.pixels.shape[:2] for picture in load_pictures(saved(pdf, tmp_path / "in.pdf"), dpi)]
        assert shapes == [(400, 600), (400, 600), (1000, 1000)]


def test_one_bad_page_costs_no_other(spotter, tmp_path, capsys, monkeypatch):
    pdf = pikepdf.new()
    for _ in range(4):
        add_page(pdf)
    source, opened = saved(pdf, tmp_path / "in.pdf"), pypdfium2.PdfDocument.get_page

    def failing(document, index):
        if index == 1:
            raise pypdfium2.PdfiumError("Failed to load page.")
        return opened(document, index)

    with monkeypatch.context() as patched:
        patched.setattr(pypdfium2.PdfDocument, "get_page", failing)
        indices = []
        with pytest.raises(hts.ImageError, match="page 2: the page is corrupt"):
            indices.extend(page.index for page in spotter.pages(source))
        for _ in range(2):  # The result is not taken for done.
            assert hts_command("spot", source, "--format=pdf", "--output-dir", tmp_path / "out") == 1
    assert indices == [0, 2, 3] and capsys.readouterr().err.count("in.pdf: page 2") == 2
    assert words_in(tmp_path / "out/in.pdf") == [WORDS, [], WORDS, WORDS]


def test_chosen_pages_are_read_within_the_whole_or_written_alone(spotter, tmp_path):
    pdf = pikepdf.new()
    for _ in range(3):
        add_page(pdf)
    source = saved(pdf, tmp_path / "in.pdf")
    assert words_in(searchable(source, "--pages", "2")) == [[], WORDS, []]
    hts.write(spotter.pages(source, pages="2-3"), tmp_path / "some.pdf")
    hts.write(
        spotter.pages(content := source.read_bytes(), pages="1,3"), tmp_path / "all.pdf", images=content, whole=True
    )
    assert (words_in(tmp_path / "some.pdf"), words_in(tmp_path / "all.pdf")) == ([WORDS] * 2, [WORDS, [], WORDS])


def test_several_inputs_keep_their_bookmarks_and_fields(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "MAX_HELD_BYTES", 0)
    SCAN.save(picture := tmp_path / "a.png")
    source = saved(rich_document(), tmp_path / "in.pdf")
    result = tmp_path / "out.pdf"
    assert hts_command("spot", picture, source, source, picture, "-o", result) == 0
    assert [words[0] for words in words_in(result)] == ["The", "The", "Take", "The", "Take", "The"]
    with pikepdf.open(result) as pdf, pdf.open_outline() as outline:
        assert [item.title for item in outline.root] == ["Dosage"] * 2 and len(pdf.Root.AcroForm.Fields) == 2


def test_restrictions_stay_and_a_signature_is_not_voided(tmp_path, capsys):
    page = add_page(pdf := pikepdf.new())
    locked = saved(
        pdf,
        tmp_path / "locked.pdf",
        encryption=pikepdf.Encryption(owner="secret", allow=pikepdf.Permissions(print_highres=False)),
    )
    with pikepdf.open(result := searchable(locked)) as after:
        assert after.is_encrypted and not after.allow.print_highres and words_in(result) == [WORDS]
    add_field(pdf, page, Dictionary(Type=Name.Sig, ByteRange=[0, 1, 2, 3]), Name.Sig)
    assert hts_command("spot", saved(pdf, tmp_path / "signed.pdf"), "-o", tmp_path / "new.pdf") == 1
    assert "signed.pdf: is digitally signed" in capsys.readouterr().err and not (tmp_path / "new.pdf").exists()


def test_an_xfa_form_is_read_quietly_unless_it_is_only_a_placeholder(spotter, tmp_path, caplog):
    add_field(pdf := pikepdf.new(), add_page(pdf))
    pdf.Root.AcroForm.XFA = pdf.make_stream(b"<xdp/>")
    with caplog.at_level(logging.WARNING):
        assert spotter(saved(pdf, tmp_path / "static.pdf")).text.split()[:6] == WORDS and not caplog.records
    pdf.Root.NeedsRendering = True
    pdf.pages[0].Contents = pdf.make_stream(b"BT /F 6 Tf 9 99 Td (Please wait... upgrade to Adobe Reader) Tj ET")
    with pytest.raises(hts.ImageError, match="dynamic XFA"):
        spotter(saved(pdf, tmp_path / "dynamic.pdf"))


@pytest.mark.parametrize(("mode", "orientation"), [*(("RGB", number) for number in range(1, 9)), ("L", 1), ("CMYK", 6)])
def test_a_jpeg_goes_in_as_it_is(tmp_path, mode, orientation):
    (exif := Image.Exif())[0x0112] = orientation
    SCAN.convert(mode).save(source := tmp_path / "a.jpg", dpi=(300, 300), exif=exif)
    shown = load_image(source)
    hts.write(hts.Page((), *shown.shape[1::-1], str(source)), result := tmp_path / "out.pdf")
    assert source.read_bytes() in result.read_bytes()
    assert np.abs(load_image(result, 300).astype(int) - shown).mean() < 1.5


def test_a_fax_is_read_with_square_pixels_and_goes_in_as_ccitt_at_its_true_size(spotter, tmp_path):
    fax = SCAN.resize((612, 196), Image.Resampling.BOX).convert("1", dither=None)
    fax.save(source := tmp_path / "fax.tif", compression="group3", dpi=(204, 98))
    page = spotter(source)
    assert (page.text.split(), page.width, page.height, page.dpi) == (WORDS, 612, 196, (204, 98))
    assert page.lines[0].bbox == pytest.approx(ImageOps.invert(fax.convert("L")).getbbox(), abs=6)
    with pikepdf.open(result := searchable(source)) as pdf:
        image = pdf.pages[0].Resources.XObject.Picture
        assert list(pdf.pages[0].MediaBox) == [0, 0, 216, 144] and image.Filter == Name.CCITTFaxDecode
    [drawn] = pypdfium2.PdfDocument(result)[0].get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
    assert np.array_equal(drawn.get_bitmap().to_pil().convert("1"), fax)


def test_every_character_of_the_alphabet_extracts():
    characters = MULTILINGUAL + "".join(HOMOGLYPHS)
    texts = [f"{characters[start : start + 20]}." for start in range(0, len(characters), 20)]
    lines = []
    for y, text in zip(range(10, 999, 30), texts, strict=False):
        polygon = (10, y), (400, y), (400, y + 20), (10, y + 20)
        lines.append(hts.Line(polygon, 1, (hts.Word(polygon, 1, tuple(hts.Char(c, polygon, 1) for c in text)),)))
    page = hts.Page((hts.Paragraph(polygon, 1, tuple(lines)),), 500, 1000)
    hts.write(page, stream := io.BytesIO(), "pdf", Image.new("L", (500, 1000), 200))
    assert words_in(stream.getvalue()) == [texts]
