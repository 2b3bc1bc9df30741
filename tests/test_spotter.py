"""The shipped model, through the public names."""

import dataclasses
import json
import shutil

import numpy as np
import pytest
from conftest import SIGN, render
from PIL import Image, ImageOps

import hts
from hts.geometry.polygons import bounds, signed_area
from hts.runtime.model_folder import SHIPPED
from hts.spotting.detection import dense

NOTE = "The garden opens at nine\nand closes before dark"


def test_the_example_is_read_at_every_level():
    page = hts.spot(str(SIGN))
    assert (page.source, page.index, page.width, page.height) == (str(SIGN), 0, 1100, 700)
    assert page.lines[0].text == "HARBOUR BAKERY"
    assert "Fresh bread and coffee\nevery morning since 1987" in [paragraph.text for paragraph in page.paragraphs]
    assert len(page.words[0].polygon) > 4
    assert "".join(char.text for char in page.chars) == "".join(page.text.split())
    for item in (*page.paragraphs, *page.lines, *page.words, *page.chars):
        assert signed_area(np.array(item.polygon)) > 0
        assert type(item.score) is float and 0 <= item.score <= 1
        assert all(type(x) is type(y) is float for x, y in item.polygon)


def test_results_are_immutable_and_survive_json(spotter):
    page = spotter(SIGN)
    assert hts.Page.from_dict(json.loads(json.dumps(page.to_dict()))) == page
    with pytest.raises(dataclasses.FrozenInstanceError):
        page.words[0].score = 1
    with pytest.raises(hts.Error, match="format 99"):
        hts.Page.from_dict(page.to_dict() | {"format_version": 99})


def test_characters_lie_on_their_ink(spotter):
    image = render([(100, 120, "Market")], font_size=48)
    [word] = spotter(image).words
    ink = ImageOps.invert(image).getbbox()
    assert np.abs(bounds(np.concatenate([char.polygon for char in word.chars])) - ink).max() < 5


@pytest.mark.parametrize("degrees", [0, 10, 90, 180, 270])
def test_turned_text_is_read_in_order_from_its_own_top_left(spotter, degrees):
    page = spotter(render([(130, 280, NOTE)], (640, 640)).rotate(degrees, Image.Resampling.BICUBIC, fillcolor="white"))
    assert page.text == NOTE
    corner = (complex(*page.paragraphs[0].polygon[0]) - (320 + 320j)) * np.exp(1j * np.radians(degrees))
    assert abs(corner - (-190 - 33j)) < 14


def test_columns_are_read_one_after_another(spotter):
    left, right = (
        f"{NOTE}\nin the winter months",
        "Dogs must be kept on a\nlead at all times while\ninside the main gates",
    )
    assert spotter(render([(20, 40, left), (380, 40, right)], (720, 220), 24)).text == f"{left}\n\n{right}"


@pytest.mark.parametrize("size", [(1, 1), (900, 3), (640, 480)])
def test_a_blank_image_gives_an_empty_page(spotter, size):
    assert spotter(Image.new("RGB", size, "white")) == hts.Page((), *size)


def test_tiles_change_nothing(spotter, monkeypatch):
    image = render([(200, 200, NOTE)], (800, 512))
    whole = spotter(image)
    monkeypatch.setattr(dense, "TILE_SIDE", 448)
    assert spotter(image).text == whole.text == NOTE


def test_pages_is_lazy_and_in_order(spotter, tmp_path):
    for name in ("north", "south"):
        render([(40, 40, name)]).save(tmp_path / f"{name}.png")
    pages = spotter.pages([tmp_path, tmp_path / "absent.png"])
    assert [next(pages).text, next(pages).text] == ["north", "south"]
    with pytest.raises(hts.ImageError, match="absent"):
        next(pages)


def test_read_gives_one_line_for_each_crop_whatever_its_batch_mates(spotter):
    crops = [render([(6, 0, text)], (width, 40)) for text, width in (("Exit", 70), ("", 70), ("Platform 12", 180))]
    lines = spotter.read(crops)
    assert [line.text for line in lines] == ["Exit", "", "Platform 12"]
    assert lines == [spotter.read([crop])[0] for crop in crops]
    assert spotter.read([]) == []


def test_the_engines_agree(spotter):
    ours, theirs = spotter(SIGN), hts.Spotter(engine="torch")(SIGN)
    assert ours.text == theirs.text
    for a, b in zip(ours.words + ours.chars, theirs.words + theirs.chars, strict=True):
        assert np.allclose(a.polygon, b.polygon, atol=1.5)  # The shipped encoder's graph is int8.
        assert a.score == pytest.approx(b.score, abs=0.1)


def test_draw_marks_the_text_and_leaves_the_input_alone(spotter):
    image = render([(100, 120, "Market")])
    changed = (np.asarray(spotter(image).draw(image)) != np.asarray(image)).any(2)
    assert changed[125:155, 100:190].mean() > 0.5
    assert not changed[200:].any()


@pytest.mark.parametrize("name", ["model.json", "weights.safetensors", "encoder.onnx"])
def test_a_corrupt_model_is_named(tmp_path, name):
    file = shutil.copytree(SHIPPED, tmp_path / "model") / name
    file.write_bytes(file.read_bytes()[:-20])
    with pytest.raises(hts.ModelError, match=name):
        hts.Spotter(file.parent)


@pytest.mark.parametrize("options", [{"model": "absent"}, {"engine": "other"}, {"device": "cuda:99"}])
def test_impossible_choices_are_model_errors(options):
    with pytest.raises(hts.ModelError):
        hts.Spotter(**options)
