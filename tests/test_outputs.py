"""hOCR, PDF, COCO and drawings, checked with the tools that people open them in."""

import io
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pypdfium2
import pytest
from conftest import SIGN, box, hts_command, render
from hocr_spec import HocrValidator
from PIL import Image, ImageDraw
from pycocotools.coco import COCO

import hts
from examples.score_coco import score_coco
from hts.io.images import load_image

ROWS = ['<b>&" (a) \\n', "naïve Ω € 𝔸 rows", "the third row of words", "and one more to end on"]
PDFTOTEXT = shutil.which("pdftotext") or shutil.which("pdftotext", path=Path(sys.executable).parent)
needs_poppler = pytest.mark.skipif(not PDFTOTEXT, reason="poppler's pdftotext is absent")


def page_of(rows, degrees=0, source=None):
    """Characters of 12 by 20 pixels, turned about the middle of a 400-pixel square."""

    def polygon(x0, y0, x1, y1):
        points = (np.array(box(x0, y0, x1, y1)) @ [1, 1j] - 200 - 200j) * np.exp(1j * np.radians(degrees)) + 200 + 200j
        return tuple(zip(points.real.tolist(), points.imag.tolist(), strict=True))

    lines = []
    for y, row in zip(range(140, 400, 28), rows, strict=False):
        x, words = 60, []
        for text in row.split():
            chars = tuple(hts.Char(c, polygon(x + 12 * i, y, x + 12 * i + 12, y + 20), 0.9) for i, c in enumerate(text))
            words.append(hts.Word(polygon(x, y, x + 12 * len(text), y + 20), 0.8, chars))
            x += 12 * len(text) + 12
        lines.append(hts.Line(polygon(60, y, x - 12, y + 20), 0.7, tuple(words)))
    paragraphs = (hts.Paragraph(polygon(60, 140, 340, 260), 0.6, tuple(lines)),) * bool(lines)
    return hts.Page(paragraphs, 400, 400, source)


PAGES = [page_of(ROWS, source='a";\x01<b>.png'), page_of([]), page_of(ROWS, 90)]
WHITE = Image.new("RGB", (400, 400), "white")


def pdftotext(path, *options):
    done = subprocess.run([PDFTOTEXT, *options, path, "-"], capture_output=True, encoding="utf-8", check=True)
    assert not done.stderr
    return done.stdout


def test_hocr_is_valid_and_holds_all_four_levels(tmp_path):
    hts.write(PAGES, path := tmp_path / "out.hocr")
    assert HocrValidator("standard").validate(str(path), parse_strict=False).is_valid()
    root = ElementTree.parse(path)

    def texts(kind):
        return ["".join(node.itertext()).strip() for node in root.iterfind(f".//*[@class='{kind}']")]

    assert (len(texts("ocr_page")), texts("ocr_par"), texts("ocr_line")) == (3, ["\n".join(ROWS)] * 2, ROWS * 2)
    assert texts("ocrx_cinfo") == [char.text for char in PAGES[0].chars] * 2
    assert root.find(".//*[@class='ocrx_word']").get("title").startswith("bbox 60 140 120 160;")


def test_coco_loads_with_masks_and_the_hierarchy(tmp_path):
    hts.write(PAGES, path := tmp_path / "out.json", "coco")
    coco = COCO(path)
    words = coco.loadAnns(coco.getAnnIds(imgIds=1, catIds=coco.getCatIds("word")))
    assert (len(coco.imgs), [word["text"] for word in words]) == (3, " ".join(ROWS).split())
    assert coco.annToMask(words[0]).sum() == words[0]["area"] == 60 * 20
    assert coco.anns[words[0]["parent_id"]]["text"] == ROWS[0]


@needs_poppler
@pytest.mark.parametrize("degrees", [0, 1, -4, 15, 90, 180, 270])
def test_pdf_text_comes_out_in_order_and_selects_where_it_is_drawn(tmp_path, degrees):
    page, image = page_of(ROWS, degrees), WHITE.copy()
    ImageDraw.Draw(image).polygon(page.words[-3].polygon, "black")
    hts.write(page, path := tmp_path / "out.pdf", images=image)
    assert [row for row in pdftotext(path).strip().splitlines() if row] == ROWS
    [word] = [node for node in ElementTree.fromstring(pdftotext(path, "-bbox")).iter() if node.text == "to"]
    shown = np.argwhere(load_image(path, 288)[..., 0] < 128)[:, ::-1] / 4
    assert [float(word.get(key)) for key in ("xMin", "yMin", "xMax", "yMax")] == pytest.approx(
        [*shown.min(0), *shown.max(0)], abs=3
    )


def test_a_pdf_shows_its_pictures_without_loss_at_their_own_size(tmp_path):
    noise = np.random.default_rng(0).integers(0, 255, (400, 400, 3), np.uint8)
    Image.fromarray(noise).save(jpeg := tmp_path / "a.jpg", dpi=(200, 200))
    hts.write(
        [page_of(ROWS), page_of([]), page_of([], source=str(jpeg))],
        stream := io.BytesIO(),
        "pdf",
        [noise, noise[..., 0]],
    )
    document = pypdfium2.PdfDocument(stream.getvalue())
    assert [page.get_width() for page in document] == [300, 300, 144]
    assert document[0].get_textpage().get_text_bounded().split() == " ".join(ROWS).split()
    for page, expected in zip(list(document)[:2], (noise, noise[..., 0]), strict=True):
        assert np.array_equal(
            next(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])).get_bitmap().to_pil(), expected
        )
    assert jpeg.read_bytes() in stream.getvalue()


@needs_poppler
def test_a_scanned_pdf_becomes_searchable_from_either_interface(spotter, tmp_path):
    first, second = (render([(40, 40, text)]) for text in ("North gate", "South gate"))
    first.save(scan := tmp_path / "scan.pdf", save_all=True, append_images=[second], resolution=150)
    assert hts_command("spot", scan, "--dpi", 150, "--format=pdf", "-o", tmp_path / "cli.pdf") == 0
    hts.write(spotter.pages(scan, dpi=150), tmp_path / "api.pdf")
    assert pdftotext(tmp_path / "cli.pdf").split() == ["North", "gate", "South", "gate"]
    assert (tmp_path / "api.pdf").read_bytes() == (tmp_path / "cli.pdf").read_bytes()
    assert list(spotter.pages(scan, dpi=110))[1].draw().size == (469, 235)


def test_write_leaves_inputs_and_earlier_results_alone(tmp_path):
    WHITE.save(scan := tmp_path / "scan.pdf")
    (result := tmp_path / "out.pdf").write_text("earlier")
    with pytest.raises(hts.Error, match="would be overwritten"):
        hts.write(page_of([], source=str(scan)), scan)
    with pytest.raises(hts.ImageError, match="needs its picture"):
        hts.write(page_of([]), result)
    assert sorted(tmp_path.iterdir()) == [result, scan] and result.read_text() == "earlier"


def test_pages_from_memory_get_their_own_hiertext_ids():
    hts.write(PAGES[1:], stream := io.BytesIO(), "hiertext")
    assert [entry["image_id"] for entry in json.loads(stream.getvalue())["annotations"]] == ["image-1", "image-2"]


def test_each_level_and_the_reading_can_be_drawn_alone():
    def marked(levels, reading="none"):
        return (np.asarray(PAGES[0].draw(WHITE, levels, reading)) < 255).any(2)

    counts = [marked([level]).sum() for level in ("lines", "chars", "paragraphs")]
    assert 0 == marked([]).sum() < counts[0] < counts[1] < counts[2]
    assert marked(["lines"])[140, 126] and not marked(["words"])[140, 126]
    assert marked([], "captions")[:140].any() and marked([], "beside")[140:260, 460:].any()
    with pytest.raises(ValueError, match="levels are among"):
        marked(["letters"])


def test_a_page_prints_briefly(spotter):
    page = spotter(SIGN)
    shown = repr(replace(page, source="a.jpg", paragraphs=page.paragraphs * 50))
    assert (
        shown.startswith("Page(source='a.jpg', size=1100x700, paragraphs=") and "HARBOUR" in shown and len(shown) < 220
    )


@pytest.mark.parametrize("degrees", [0, 4, -4, 90, 184, 266])
def test_hocr_gives_the_baseline_the_angle_and_the_resolution(degrees):
    page = replace(page_of(["the third row"], degrees), dpi=(204, 98))
    hts.write(page, stream := io.BytesIO(), "hocr")
    root = ElementTree.fromstring(stream.getvalue())
    assert "scan_res 204 98" in root.find(".//*[@class='ocr_page']").get("title")
    title = dict(part.split(" ", 1) for part in root.find(".//*[@class='ocr_line']").get("title").split("; "))
    quarters, (slope, offset) = round(degrees / 90), map(float, title["baseline"].split())
    assert int(title.get("textangle", 0)) == -90 * quarters % 360
    box = np.reshape(title["bbox"].split(), (2, 2)).astype(float) @ [1, 1j] / 1j**quarters
    for foot in (complex(*char.polygon[-1]) / 1j**quarters for char in page.chars):
        assert box.imag.max() + offset + slope * (foot.real - box.real.min()) == pytest.approx(foot.imag, abs=0.6)


def test_the_coco_example_scores_against_a_truth_with_its_own_ids(tmp_path):
    pages = [page_of(ROWS, source="in/a.png"), page_of(ROWS[:2], source="in/b.png")]
    hts.write(pages, tmp_path / "result.json", "coco")
    hts.write(pages[::-1], tmp_path / "truth.json", "coco")
    truth = json.loads((tmp_path / "truth.json").read_bytes().replace(b"in/", b""))
    truth["annotations"] = [x | {"category_id": 9} for x in truth["annotations"] if x["category_id"] == 3]
    (tmp_path / "truth.json").write_text(json.dumps(truth | {"categories": [{"id": 9, "name": "text"}]}))
    assert score_coco(tmp_path / "truth.json", tmp_path / "result.json").stats[0] == pytest.approx(1)
