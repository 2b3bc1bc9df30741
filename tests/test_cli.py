import io
import json

import pypdfium2
import pytest
from conftest import encoded, hts_command, render
from PIL import Image

import hts


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    render([(40, 40, "Main Street")]).save(tmp_path / "in/a.png")
    render([]).save(tmp_path / "in/b.png")
    return tmp_path / "in"


def test_text_goes_to_stdout(folder, capsys):
    assert hts_command("spot", folder) == 0
    assert capsys.readouterr().out == "Main Street\n\f"


def test_an_unreadable_file_is_named_and_the_rest_are_read(folder, capsys):
    (folder / "0.jpg").write_text("no picture")
    assert hts_command("spot", folder, "--format", "json") == 1
    out, err = capsys.readouterr()
    pages = [hts.Page.from_dict(json.loads(row)) for row in out.splitlines()]
    assert [(page.source, page.text) for page in pages] == [(f"{folder}/a.png", "Main Street"), (f"{folder}/b.png", "")]
    assert err == f"hts: {folder}/0.jpg: not an image in a known format\n"


def test_hiertext_output_scores_itself(folder, tmp_path, capsys):
    result = tmp_path / "result.json"
    assert hts_command("spot", folder, "--format", "hiertext", "-o", result, "--draw", tmp_path / "drawn") == 0
    a, b = json.loads(result.read_text())["annotations"]
    assert (a["image_id"], b["image_id"], b["paragraphs"]) == ("a", "b", [])
    assert {type(x) for point in a["paragraphs"][0]["lines"][0]["words"][0]["vertices"] for x in point} == {int}
    assert Image.open(tmp_path / "drawn/a.png").size == (640, 320)
    assert hts_command("eval", "--gt", result, "--result", result) == 0
    assert capsys.readouterr().out.splitlines()[-1].split() == ["H-PQ", "100.0"]


@pytest.mark.parametrize("option", ["-o", "--draw"])
def test_an_input_is_never_overwritten(folder, option, capsys):
    before = (folder / "a.png").read_bytes()
    assert hts_command("spot", folder, option, folder / "a.png" if option == "-o" else folder) == 1
    assert "would be overwritten" in capsys.readouterr().err
    assert (folder / "a.png").read_bytes() == before


def test_two_files_with_one_stem_do_not_collide_silently(folder, capsys):
    render([]).save(folder / "a.jpg")
    assert hts_command("spot", folder, "--format", "hiertext") == 1
    out, err = capsys.readouterr()
    assert [entry["image_id"] for entry in json.loads(out)["annotations"]] == ["a", "b"]
    assert "a.png" in err and "a.jpg" in err


def test_synth_writes_a_dataset_and_drawings(asset_folder, tmp_path):
    assert hts_command("synth", "-o", tmp_path, "-n", 2, "--size", 256, "--assets", asset_folder) == 0
    assert len(list(tmp_path.glob("images/*"))) == len(list(tmp_path.glob("drawn/*"))) == 6
    assert hts_command("eval", "--gt", tmp_path / "gt.json.gz", "--result", tmp_path / "gt.json.gz") == 0


@pytest.mark.parametrize(
    ("name", "start"), [("a.PDF", b"%PDF"), ("a.json", b"{"), ("a.hocr", b"<?xml"), ("a.out", b"Main")]
)
def test_the_suffix_decides_the_format(folder, tmp_path, name, start):
    assert hts_command("spot", folder / "a.png", "-o", tmp_path / name) == 0
    assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize("kind", ["JPEG", "PDF"])
def test_standard_input_is_read_also_into_a_pdf(tmp_path, monkeypatch, kind):
    content = encoded(render([(40, 40, "Main Street")]), kind)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert hts_command("spot", "-", "-o", tmp_path / "out.pdf") == 0
    assert pypdfium2.PdfDocument(tmp_path / "out.pdf")[0].get_textpage().get_text_bounded().split() == [
        "Main",
        "Street",
    ]


def test_a_broken_link_is_reported(folder, capsys):
    (folder / "lost.png").symlink_to("absent.png")
    assert hts_command("spot", folder) == 1
    assert capsys.readouterr().err == f"hts: {folder}/lost.png: No such file or directory\n"


def test_an_output_folder_mirrors_the_inputs_and_a_rerun_does_only_what_is_due(folder, capsys):
    (folder / "sub").mkdir()
    render([(40, 40, "South")]).save(folder / "sub/a.png")
    render([(40, 40, "North")]).save(folder / "a.jpg")
    (folder / "c.png").write_text("no picture")
    out = folder / "results"
    assert hts_command("spot", folder, "--output-dir", out) == 1
    written = {str(file.relative_to(out)): file.read_text() for file in out.rglob("*.txt")}
    assert written == {
        "a.jpg.txt": "North\n",
        "a.png.txt": "Main Street\n",
        "b.png.txt": "",
        "sub/a.png.txt": "South\n",
    }

    (out / "a.jpg.txt").write_text("kept")
    render([(40, 40, "East")]).save(folder / "c.png")
    render([(40, 40, "West")]).save(folder / "b.png")
    assert hts_command("spot", folder, "--output-dir", out) == 0
    assert [(out / f"{name}.txt").read_text() for name in ("a.jpg", "b.png", "c.png")] == ["kept", "West\n", "East\n"]
    assert "3 of 5 files are done already" in capsys.readouterr().err

    for _ in range(2):  # Results that lie among the inputs are not taken for more of them.
        assert hts_command("spot", folder, "--output-dir", out, "--format", "pdf") == 0
    assert len(list(out.rglob("*.pdf"))) == 5


def test_options_reach_the_spotter(tmp_path, capsys):
    render([(40, 40, "Room 120")]).save(file := tmp_path / "a.png")
    assert hts_command("spot", file, "--characters", "0123456789") == hts_command("spot", file, "--min-score", 1) == 0
    assert capsys.readouterr().out == hts.spot(file, characters="0123456789").text + "\n"
    assert hts_command("spot", file, "--detect", "--draw", tmp_path / "drawn") == 0
    [line] = hts.Page.from_dict(json.loads(capsys.readouterr().out)).lines
    assert not line.words and line.bbox == pytest.approx((40, 45, 186, 75), abs=9)
