from random import Random

import cv2
import numpy as np
import pytest
from conftest import SHARED, needs_shared, render

from hts.alphabet import LATIN, MULTILINGUAL, UNKNOWN, Alphabet
from hts.data.crops import Crop, finish, recut
from hts.data.cut_lines import CutLines
from hts.data.dataset import Dataset, select
from hts.data.grouping import group_words
from hts.data.hiertext import parse
from hts.data.labels import NO_PARAGRAPH
from hts.data.synth.ink import scaled
from hts.data.synth.lines import DisplayLines, PrintLines, SignLines
from hts.data.synth.pages import FinePrint, Pages
from hts.data.synth.scenes import Placement, Scenes
from hts.data.synth.sheet import Sheet
from hts.data.synth.text import Texts
from hts.geometry import bezier
from hts.geometry.polygons import box_corners, signed_area


def word(text, *box):
    return {"text": text, "legible": bool(text), "vertices": box_corners(np.array(box)).tolist()}


def record(levels, *paragraphs):
    paragraphs = [{"vertices": [[0, 0], [9, 0], [9, 9]], "lines": [{"words": w} for w in p]} for p in paragraphs]
    return {"labelled_levels": levels, "case_sensitive": True, "paragraphs": paragraphs}


def test_every_tenth_item_is_held_out():
    assert select(list(range(25)), "val") == [9, 19]
    assert sorted(select(list(range(25)), "train") + [9, 19]) == select(list(range(25)), "all")


def test_labelled_levels_are_kept_and_illegible_text_is_ignored():
    lines = [[word("far", 0, 0, 40, 20), word("apart", 200, 0, 260, 20)], [word("", 0, 30, 40, 50)]]
    label = parse(record(["word", "line", "paragraph"], [], lines))
    assert [(line.text, line.paragraph, len(line.words)) for line in label.lines] == [("far apart", 1, 2)]
    assert len(label.ignored) == 2


def test_word_only_sets_get_lines_from_geometry():
    words = [word("b", 50, 0, 90, 20), word("a", 0, 0, 40, 20), word("c", 120, 0, 160, 20), word("d", 210, 0, 250, 20)]
    label = parse(record(["word"], *([[w]] for w in words)))
    assert [(line.text, line.paragraph) for line in label.lines] == [(t, NO_PARAGRAPH) for t in ("a b", "c", "d")]
    assert [gap[:, 0].tolist() for gap in label.ignored] == [[90, 120, 120, 90]]


def test_line_only_sets_give_no_word_outlines():
    [line] = parse(record(["line"], [[word("TOTAL 9.00", 0, 0, 140, 20)]])).lines
    assert (line.text, line.words) == ("TOTAL 9.00", [])


def test_stacked_letters_are_read_downwards():
    [line] = parse(record(["word", "line"], [[word("HOTEL", 0, 0, 20, 120)]])).lines
    assert line.stacked
    assert np.allclose(bezier.chord(line.curves), (0, 120))


@pytest.mark.parametrize("seed", range(10))
def test_grouping_uses_each_word_once(seed):
    corners = np.random.default_rng(seed).uniform(0, (300, 60), (40, 2))
    lines, _ = group_words([bezier.from_box(box) for box in np.hstack([corners, corners + (30, 14)])])
    assert sorted(i for line in lines for i in line) == list(range(40))


@pytest.mark.parametrize("seed", range(10))
def test_character_boxes_follow_the_ink_through_a_recut(assets, seed):
    ink = assets.fonts.roles["document"][0].render("HE 8M", tracking=0.2)
    strip = Crop(cv2.copyMakeBorder(ink.mask, *[30] * 4, 0), ink.text, ink.boxes + 30, np.full((2, 4), np.nan))
    crop = recut(Random(seed), strip, ink.body + 30, 1, cv2.BORDER_CONSTANT)
    outside = crop.image.astype(int)
    for x0, y0, x1, y1 in crop.chars[[0, 1, 3, 4]].round().astype(int).clip(0):
        assert crop.image[y0:y1, x0:x1].mean() > 50
        outside[y0:y1, x0:x1] = 0
    assert outside.sum() < 0.1 * crop.image.sum()


@pytest.mark.parametrize("curvature", [0, 0.01, -0.01])
def test_placement_is_undone_by_its_inverse(curvature):
    placement = Placement(np.array([80, 20]), curvature, np.array([[0.9, -0.3, 200], [0.3, 1, 150], [1e-3, 0, 1]]))
    points = np.random.default_rng(0).uniform(0, (160, 40), (50, 2))
    assert np.allclose(np.stack(placement.to_sheet(*placement.to_picture(points).T), -1), points)


def test_a_sheets_labels_cover_its_ink(assets):
    sheet = Sheet(80, 300)
    assert sheet.write(scaled(assets.fonts.roles["document"][0].render("quick job"), 0.8), 20, 50)
    [line] = sheet.labels()
    covered = np.zeros_like(sheet.mask)
    for corners in np.concatenate([word.chars for word in line.words]):
        (x0, y0), (x1, y1) = np.floor(corners[0]).astype(int), np.ceil(corners[2]).astype(int)
        covered[y0:y1, x0:x1] = 1
    assert [word.text for word in line.words] == ["quick", "job"]
    assert (sheet.mask * covered).sum() > 0.98 * sheet.mask.sum()


@pytest.mark.parametrize("kind", [Scenes, Pages])
@pytest.mark.parametrize("seed", range(8))
def test_pictures_are_seeded_and_labelled_at_every_level(assets, kind, seed):
    image, label = kind(assets, 256)(Random(seed))
    assert np.array_equal(image, kind(assets, 256)(Random(seed))[0])
    for line in label.lines:
        assert line.paragraph >= 0
        assert line.text == " ".join(word.text for word in line.words)
        assert all(len(w.chars) == len(w.text) and signed_area(bezier.outline(w.sides)) > 0 for w in line.words)


@pytest.mark.parametrize("kind", [SignLines, PrintLines, DisplayLines])
def test_lines_have_a_box_for_every_letter(assets, kind):
    rng = Random(0)
    for crop in (kind(assets)(rng) for _ in range(200)):
        assert crop.image.dtype == np.uint8 and len(crop.image) == 32
        assert np.isfinite(crop.chars).all(1).tolist() == [c != " " for c in crop.text]


@needs_shared
@pytest.mark.parametrize("name", ["totaltext-train", "ic15-train", "sroie-train"])
def test_real_labels_give_finite_curves(name):
    lines = [line for entry in Dataset(SHARED / "data" / name, "val").records() for line in parse(entry).lines]
    assert len(lines) > 300
    assert all(np.isfinite(line.curves).all() for line in lines)


@pytest.mark.parametrize("seed", range(20))
def test_an_unrectified_crop_keeps_its_letters_inside_the_picture(assets, seed):
    ink = assets.fonts.roles["document"][0].render("HEM8")
    strip = Crop(np.pad(ink.mask, 30), ink.text, ink.boxes + 30, np.full((1, 4), np.nan))
    crop = recut(Random(seed), strip, ink.body + 30, 1, cv2.BORDER_CONSTANT, unrectified=True)
    assert crop.beyond > 0
    filled = finish(crop, crop.image).image.astype(int)
    assert np.abs(filled - crop.image).sum() < 0.1 * crop.image.sum()
    assert (filled[:, : crop.beyond] == filled[:, :1]).all()


@pytest.mark.parametrize("seed", range(4))
def test_fine_print_is_labelled_where_it_lies(assets, seed):
    image, label = FinePrint(assets, 384)(Random(seed))
    curves = np.stack([line.curves for line in label.lines])
    small = bezier.size(curves)[1] < 6.5
    assert small.any() and (bezier.boxes(curves)[:, 3] < len(image) + 20).all()


def test_cut_lines_leave_their_validation_split_out(tmp_path):
    render([(4, 0, "Word")], (90, 40)).save(tmp_path / "a.png")
    (tmp_path / "labels.jsonl").write_text("".join(f'{{"image": "a.png", "text": " row  {n}"}}\n' for n in range(10)))
    rng, source = Random(0), CutLines(tmp_path)
    assert {source(rng).text for _ in range(80)} == {f"row {n}" for n in range(9)}


def test_text_keeps_to_the_alphabet_and_takes_up_languages_and_added_characters(tmp_path):
    for name, words in (
        ("words-en", "the open"),
        ("words-ru", "рынок утро"),
        ("words-tr", "iş için"),
        ("phrases", "Ada"),
    ):
        (tmp_path / f"{name}.txt").write_text(words.replace(" ", "\n"), encoding="utf-8")

    def written(characters):
        texts, rng = Texts(tmp_path, characters), Random(0)
        text = " ".join(write(rng) for write in (texts.sign, texts.field) for _ in range(1500))
        assert UNKNOWN not in Alphabet(characters).encode(text)
        return text

    assert "ы" not in written(LATIN)
    assert all(part in written(MULTILINGUAL + "₿") for part in ("рынок", "İÇİN", "₿"))
