import json
import subprocess
import sys
import unicodedata

import numpy as np
import pytest
import scipy.io
from conftest import ROOT, SHARED, box, hts_command, needs_shared
from PIL import Image

from hts.data.convert.outlines import in_reading_order
from hts.data.dataset import Dataset
from hts.data.hiertext import parse
from hts.evaluation.entries import words_of
from hts.geometry import bezier, polygons
from hts.io.documents import read_json
from hts.io.icdar import read_words

TEXTS = ["Café", 'a,"b",c', "1,000", "it's"]
BOXES = [box(10, 5 + 40 * i, 90, 25 + 40 * i) for i in range(4)]
WORDS = list(zip(TEXTS, BOXES, strict=True))


def flat(vertices):
    return [value for point in vertices for value in point]


def printed(text, vertices):
    xs, ys = (" ".join(map(str, axis)) for axis in zip(*vertices, strict=True))
    ys = ys.replace(" ", "\n  ", 1)
    return f"x: [[{xs}]], y: [[{ys}]], ornt: [u'h'], transcriptions: [u{text!r}]"


COMMA_ROWS = "\n".join(",".join([*map(str, flat(vertices)), text]) for text, vertices in WORDS)
PADDLE = json.dumps([{"transcription": t, "points": v} for t, v in WORDS], ensure_ascii=False)
COCO = {
    "images": [{"id": 7, "file_name": "C:\\photos\\é.png", "width": 100, "height": 160}],
    "annotations": [
        {"image_id": 7, "segmentation": [flat(v[2:] + v[:2])], "attributes": {"text": t}} for t, v in WORDS
    ],
}
FILES = [
    ("icdar", "gt_é.txt", COMMA_ROWS),
    ("totaltext", "é.png.txt", COMMA_ROWS),
    ("totaltext", "poly_gt_é.txt", "\n".join(printed(*word) for word in WORDS)),
    ("paddleocr", "Label.txt", f"photos/é.png\t{PADDLE}"),
    ("coco", "coco.json", json.dumps(COCO, ensure_ascii=False, indent=1)),
]
SAVED = {
    "clean": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n") + "\r\n",
    "blank rows": lambda text: "\n" + text.replace("\n", "\n \n") + "\n\n",
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
}


@pytest.fixture
def convert(tmp_path):
    Image.new("RGB", (100, 160)).save(tmp_path / "é.png")

    def run(kind, name, content, *options):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        failed = hts_command("convert", kind, tmp_path / name, "-o", tmp_path / "set", *options)
        assert bool(failed) != (tmp_path / "set").exists()
        return None if failed else Dataset(tmp_path / "set").records()

    return run


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize(("kind", "name", "content"), FILES, ids=[name for _, name, _ in FILES])
def test_every_format_gives_the_same_words_however_it_was_saved(convert, kind, name, content, saved):
    [record] = convert(kind, name, SAVED[saved](content))
    assert [(word["text"], word["vertices"]) for word in words_of(record)] == WORDS
    assert sorted(line.text for line in parse(record).lines) == sorted(TEXTS)


@pytest.mark.parametrize("key", ["polygt", "gt"])
def test_total_texts_matlab_files(convert, tmp_path, key):
    rows = [["x:", np.array(v)[:, 0], "y:", np.array(v)[:, 1], t, "h"] for t, v in [*WORDS, ("#", box(0, 0, 5, 5))]]
    scipy.io.savemat(tmp_path / "poly_gt_é.mat", {key: np.array(rows, object)})
    [record] = convert("totaltext", "poly_gt_é.mat", None)
    assert [word["text"] for word in words_of(record)] == [*TEXTS, ""]


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize(
    "content",
    [
        'é.png, "a, \\"b\\""',
        'é.png\ta, "b"',
        'é.png a, "b"',
        'filename,words\né.png,"a, ""b"""',
        'My crops\nid,Text,File name,\n1,"a,\n""b""",é.png,',
        '"é.png";"a, ""b"""',
    ],
)
def test_crop_lists(convert, content, saved):
    [record] = convert("crops", "gt.txt", SAVED[saved](content))
    assert record["crop"] and [word["text"] for word in words_of(record)] == ['a, "b"']


@pytest.mark.parametrize(
    ("kind", "row", "cause"),
    [
        ("icdar", "1,2,3,4,word", "expected 8 numbers"),
        ("icdar", "0,0,9,0,nan,9,0,9,word", "expected 8 numbers"),
        ("icdar", "5,5,9,9,7,7,5,5,word", "no area"),
        ("icdar", "500,0,590,0,590,9,500,9,word", "outside the image"),
        ("totaltext", "0,0,9,9,word", "fewer than three"),
        ("totaltext", "10,5,90,5,90,25,10,25,12,345,678", "cannot tell"),
    ],
)
def test_a_bad_label_is_reported_with_its_line(convert, capsys, kind, row, cause):
    assert convert(kind, "gt_é.txt", f"{COMMA_ROWS}\n\n{row}") is None
    assert "gt_é.txt:6: " in (message := capsys.readouterr().err) and cause in message
    assert len(words_of(convert(kind, "gt_é.txt", None, "--skip-bad")[0])) == 4


def test_another_encoding_and_a_missing_image_are_named(convert, capsys):
    assert convert("icdar", "gt_é.txt", COMMA_ROWS.encode("cp1252")) is convert("icdar", "gt_b.txt", COMMA_ROWS) is None
    assert "gt_é.txt:1: not UTF-8" in (message := capsys.readouterr().err) and "image b is not in" in message


@pytest.mark.parametrize("seed", range(40))
def test_a_polygon_may_start_anywhere_and_run_either_way(seed):
    rng = np.random.default_rng(seed)
    middle, turn = rng.uniform(-0.8, 0.8), rng.uniform(0.3, 2) * rng.choice([-1, 1])

    def side(offset, count):
        z = (150 / turn - offset) * -1j * np.exp(1j * (middle + turn * np.linspace(-0.5, 0.5, count)))
        return np.c_[z.real, z.imag]

    top, bottom = side(-10, rng.integers(3, 25)), side(10, rng.integers(3, 25))
    drawn = np.roll(np.vstack([top, bottom[::-1]])[:: rng.choice([-1, 1])], rng.integers(50), 0)
    sides = polygons.polygon_sides(in_reading_order(drawn, "curved", ordered=False))
    assert np.abs(sides[:, [0, -1]] - [top[[0, -1]], bottom[[0, -1]]]).max() < 1
    assert bezier.size(bezier.fit(sides))[1] == pytest.approx(20, rel=0.35)


def test_an_ordered_format_keeps_upside_down_and_stacked_words():
    for polygon in (np.roll(box(0, 0, 80, 20), 2, 0), np.array(box(0, 0, 20, 80))):
        assert np.array_equal(in_reading_order(polygon.astype(float), "word", ordered=True), polygon)


@needs_shared
@pytest.mark.parametrize(
    ("kind", "name", "text"),
    [
        ("icdar", "gt_img_2.txt", "yourself"),
        ("totaltext", "img2.jpg.txt", "warunG"),
        ("totaltext", "poly_gt_img2.mat", "1996"),
        ("paddleocr", "paddleocr_label.txt", "West"),
        ("crops", "word_crops_gt.txt", "JOINT"),
    ],
)
def test_files_as_their_makers_ship_them(tmp_path, kind, name, text):
    assert hts_command("convert", kind, SHARED / "data/native-labels" / name, "--no-images", "-o", tmp_path) == 0
    entries = read_json(tmp_path / "gt.json.gz")["annotations"]
    assert text in [word["text"] for entry in entries for word in words_of(entry)]


def test_total_text_gets_its_lines_and_paragraphs(tmp_path):
    """The groups of img3 are "1 | 2 / 3 / 4", and those of img7 are of three words."""
    rows = COMMA_ROWS.split("\n")
    for name in ("img3", "img7", "img81", "img12"):
        Image.new("RGB", (100, 160)).save(tmp_path / f"{name}.png")
    for name, own in (
        ("img3", [rows[0], "0,0,9,0,9,9,0,9,#", *rows[1:]]),
        ("img7", rows),
        ("img81", rows),
        ("img12", rows * 2),
    ):
        (tmp_path / f"{name}.txt").write_text("\n".join(own), encoding="utf-8")
    assert hts_command("convert", "totaltext", tmp_path, "-o", tmp_path / "set") == 0
    done = subprocess.run(
        [sys.executable, ROOT / "tools/group_totaltext.py", tmp_path / "set"], capture_output=True, text=True
    )
    assert done.stderr == "left out img7: it has 4 legible words, and its groups are of 3\n"
    first, second = Dataset(tmp_path / "set").records()
    assert [(line.text, line.paragraph) for line in parse(first).lines] == list(zip(TEXTS, [0, 1, 1, 1], strict=True))
    assert len(parse(first).ignored) > 0 and second["image_id"] == "img12"


def comma_row(text, vertices=BOXES[0]):
    return ",".join([*map(str, flat(vertices)), text])


@pytest.mark.parametrize(
    ("kind", "texts", "expected"),
    [
        ("icdar", ["Exit,,", "1,000,", "a,b,c", "###,,"], ["Exit", "1,000", "a,b,c", ""]),
        ("icdar", ["Exit,", '"a, b",'], ["Exit", "a, b"]),
        ("icdar", ["Hello,", "world", "again,"], ["Hello,", "world", "again,"]),
        ("icdar", ["Hello,"], ["Hello,"]),
        ("icdar", ["Latin,Exit", "Symbols,1,000", "None,###"], ["Exit", "1,000", ""]),
        ("icdar", ["Latin,Quarter", "Exit"], ["Latin,Quarter", "Exit"]),
        ("icdar", ["####Exit", "#######"], ["Exit", ""]),
        ("totaltext", ["####Exit", "####12,345,678", "#######"], ["Exit", "12,345,678", ""]),
        ("totaltext", ["Exit,,", "1,000,", "#,,"], ["Exit", "1,000", ""]),
        ("totaltext", ["1,250", "3,50", '"1,250,000"', "1996"], ["1,250", "3,50", "1,250,000", "1996"]),
    ],
)
def test_other_tools_comma_rows_in_converting_and_in_scoring(convert, tmp_path, kind, texts, expected):
    [record] = convert(kind, "gt_é.txt", "\n".join(map(comma_row, texts, BOXES)))
    assert [(word["text"], word["vertices"]) for word in words_of(record)] == list(zip(expected, BOXES, strict=False))
    scored = read_words(tmp_path / "gt_é.txt", 4 if kind == "icdar" else None)["é"]
    assert [word["text"] * word["legible"] for word in scored] == expected


@pytest.mark.parametrize(
    "text", ["1,250,000", "12,345,678", "1,234,567,890", "10,100,250.50", "200,2,3", "1,100,200,300,400"]
)
def test_a_number_with_commas_is_never_taken_for_a_point(convert, capsys, text):
    assert convert("totaltext", "é.txt", comma_row(text)) is None
    assert "put the text in double quotes" in capsys.readouterr().err


def test_two_rows_that_end_in_a_comma_are_ambiguous(convert, capsys):
    assert convert("icdar", "gt_é.txt", "\n".join(map(comma_row, ["Hello,", "world,"], BOXES))) is None
    assert "gt_é.txt:1: its last ',' may be text, or a spreadsheet's padding" in capsys.readouterr().err


def test_ppocrlabels_placeholders_are_not_text(convert):
    words = [
        {"transcription": text, "points": BOXES[0]} for text in ("TEMPORARY", "NULL", "待识别", "无法识别", "Exit")
    ]
    [record] = convert("paddleocr", "Label.txt", f"é.png\t{json.dumps(words)}\t\t")
    assert [word["text"] for word in words_of(record) if word["legible"]] == ["Exit"]


@pytest.mark.parametrize("header", ["", "image\ttext\n"])
@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (['"a, b"', "Exit"], ["a, b", "Exit"]),
        (['"Open"', '"Exit"'], ["Open", "Exit"]),
        (['"Open"', 'a 6" nail'], ['"Open"', 'a 6" nail']),
        (['"""Open"""', "Exit\t\t"], ['"Open"', "Exit"]),
        (['"Open"', "Exit"], "may be part of the text or not"),
        (["Open\t0.98", "Exit\t0.5"], "columns"),
    ],
)
def test_cells_after_a_tab(convert, tmp_path, capsys, header, cells, expected):
    Image.new("RGB", (60, 20)).save(tmp_path / "b.png")
    records = convert("crops", "gt.tsv", f"{header}é.png\t{cells[0]}\nb.png\t{cells[1]}")
    if isinstance(expected, str):
        assert records is None and expected in capsys.readouterr().err
    else:
        assert [words_of(record)[0]["text"] for record in records] == expected


def test_a_padded_list_of_crops(convert, tmp_path):
    Image.new("RGB", (60, 20)).save(tmp_path / "b.png")
    assert [words_of(record)[0]["text"] for record in convert("crops", "gt.csv", "é.png,Open,,\nb.png,a,b,")] == [
        "Open",
        "a,b",
    ]
