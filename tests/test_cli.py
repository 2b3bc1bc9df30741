import json

import pytest
from conftest import hts_command, render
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
