"""Each stage of the pipeline, with fake networks."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from fakes import ALPHABET, HEIGHT, BlobEngine, blank, box, fake_pipeline, lines_at, paint, read_lines, reading, texts

from hts.alphabet import SPACE
from hts.geometry import bezier
from hts.geometry.images import turned, turned_back
from hts.geometry.polygons import bounds
from hts.spotting.detection import dense, small_print
from hts.spotting.detection.scales import Pass, merge_passes
from hts.spotting.pipeline import REFINEMENTS
from hts.spotting.recognition.reader import join_windows
from hts.spotting.settings import Settings
from hts.structures import Reading, TextLines


def test_fields_are_sliced_together_and_must_agree_in_length():
    lines = replace(read_lines("a", "bb", "ccc"), scores=np.array([0.1, 0.2, 0.3]))
    for which in ([2, 0], np.array([True, False, True]), slice(1, None)):
        part = lines[which]
        assert [len(r.classes) for r in part.readings] == (10 * part.scores).round().tolist()
        assert (part.curves[:, 0, -1, 0] / 20).tolist() == (10 * part.scores).round().tolist()
    assert len(TextLines.concatenate([lines[:0], lines, lines[:1]])) == 4
    with pytest.raises(ValueError, match="differ in length"):
        replace(lines, scores=np.ones(2))


def test_a_divided_line_passes_its_other_fields_to_its_parts():
    lines = replace(read_lines("a", "bb", "ccc"), scores=np.array([0.1, 0.2, 0.3]))
    parts = lines.divided({0: [], 2: [(box(0, 0, 9, 9), reading("d")), (box(9, 0, 19, 9), reading("e"))]})
    assert [ALPHABET.decode(r.classes) for r in parts.readings] == ["bb", "d", "e"]
    assert parts.scores.tolist() == [0.2, 0.3, 0.3] and len(lines) == 3


def detect_bars(size, *bars):
    image, engine = blank(*size), BlobEngine()
    for x0, y0, x1, y1 in bars:
        image[y0:y1, x0:x1] = 0
    found = bezier.boxes(dense.DenseDetector(engine, Settings()).detect(image).curves)
    return found[np.argsort(found[:, 1])], engine.shapes


def test_detect_gives_lines_in_the_images_pixels_from_one_pass():
    found, passes = detect_bars((800, 600), (100, 100, 500, 140), (100, 300, 700, 330))
    assert np.abs(found[:, 1::2] - [[100, 140], [300, 330]]).max() < 3
    assert np.abs(found[:, ::2] - [[100, 500], [100, 700]]).max() < 16
    assert sum(height > 200 for height, _ in passes) == 1


def test_detect_goes_finer_for_small_text_and_coarser_for_large_and_finds_each_once():
    small = [(100, 900 + 40 * row, 1500, 916 + 40 * row) for row in range(8)]
    found, passes = detect_bars((2000, 1500), (200, 180, 1800, 360), *small)
    assert np.abs(found[:, 1::2].mean(1) - [270, *range(908, 1200, 40)]).max() < 5
    assert max(width for _, width in passes) > 1400 and min(width for _, width in passes) < 800


def test_detect_joins_tiles_without_cutting_a_line(monkeypatch):
    bars = (20, 100, 780, 130), (20, 400, 780, 430)
    whole, _ = detect_bars((800, 600), *bars)
    monkeypatch.setattr(dense, "TILE_SIDE", 320)
    tiled, passes = detect_bars((800, 600), *bars)
    assert len(passes) > 6 and np.allclose(whole, tiled)


def test_detect_leaves_blank_paper_out_and_keeps_each_line_in_its_place():
    bars = (300, 100, 500, 130), (300, 500, 500, 530)
    found, passes = detect_bars((800, 640), *bars)
    assert np.abs(found - bars).max() < 16 and np.abs(found - bars)[:, 1::2].max() < 3
    assert max(height * width for height, width in passes) < 0.25 * 800 * 640


def test_small_print_is_suspected_under_a_line_too_large_for_it_but_not_in_dashes():
    image = blank(640, 320)
    for row in range(4):
        cv2.putText(image, "small print in a block " * 2, (40, 50 + 14 * row), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (0, 0, 0))
    image[250, 40:600][np.arange(560) % 8 < 5] = 0
    density = small_print.print_density(image)
    [region] = small_print.regions(density > 0)
    assert region.box[3] < 200
    rows = np.array([box(30, 39 + 14 * row, 400, 53 + 14 * row) for row in range(4)])
    assert small_print.explained_cells(density, rows)[density > 0].all()
    assert not small_print.explained_cells(density, box(30, 36, 400, 96)[None]).any()


def test_a_pass_that_finds_part_of_a_long_line_does_not_cost_the_rest():
    whole, right, left = box(0, 0, 1000, 25), box(520, 0, 1000, 25), box(0, 0, 480, 25)
    for parts, kept in (([right], [whole]), ([left, right], [left, right])):
        merged = merge_passes([Pass(lines_at(whole), 0.4), Pass(lines_at(*parts), 0.6)], Settings())
        assert np.array_equal(merged.curves, kept)


def test_recognize_puts_each_character_on_its_cell():
    image = blank()
    page = fake_pipeline(lines_at(paint(image, 64, 50, "ab cd"))).spot(image)
    assert [word.text for word in page.words] == ["ab", "cd"]
    centres = [np.mean(char.polygon, 0) for char in page.chars]
    assert np.allclose(centres, [(80, 66), (112, 66), (176, 66), (208, 66)], atol=2)


def test_recognize_batches_by_width_and_reads_a_long_line_in_windows():
    image, long = blank(5000, 200), "abcdefghij" * 15
    pipeline = fake_pipeline(lines_at(*(paint(image, 9, 9 + 45 * i, t) for i, t in enumerate(["abc", long, "def"]))))
    assert texts(pipeline.spot(image)) == ["abc", long, "def"]
    assert [count for count, _, width in pipeline.recognizer.shapes if width < 200] == [2]
    assert max(width for *_, width in pipeline.recognizer.shapes) <= 1536


@pytest.mark.parametrize("seed", range(20))
def test_windows_join_without_loss_or_repeats(seed):
    rng = np.random.default_rng(seed)
    classes, centres = rng.integers(SPACE, SPACE + 5, 200), rng.uniform(0.3, 0.6, 200).cumsum()
    classes[-1], starts, windows = SPACE + 1, np.array([0, 30, centres[-1] - 39]), []
    for start in starts:
        seen = np.flatnonzero((centres > start) & (centres < start + 40))
        boxes = (centres[seen] - start + rng.normal(0, 0.03, len(seen)))[:, None] + [-0.1, 0, 0.1, 1]
        windows.append(Reading(classes[seen], seen, boxes, boxes))
    assert join_windows(windows, starts, 40).scores.tolist() == list(range(200))


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_orient_reads_a_turned_page_upright_and_answers_in_its_own_frame(quarters):
    upright = blank()
    lines = lines_at(paint(upright, 40, 40, "abcdef"), paint(upright, 40, 100, "ghij"))
    given = turned(upright, 4 - quarters)
    as_given = turned_back(lines.curves, quarters, given.shape[1::-1])
    # The detector finds the lines, but cannot tell from which end they read.
    pipeline = fake_pipeline(lines_at(*bezier.turn(as_given), flip_scores=[0.4, 0.4]), lines)
    page = pipeline.spot(given)
    assert np.array_equal(pipeline.detector.images[1], upright)
    assert texts(page) == ["abcdef", "ghij"] and (page.width, page.height) == given.shape[1::-1]
    for char in page.chars:
        x0, y0, x1, y1 = bounds(np.array(char.polygon)).round().astype(int)
        assert 5 * ALPHABET.encode(char.text)[0] in given[y0:y1, x0:x1]


def test_orient_costs_an_upright_page_nothing():
    image = blank()
    pipeline = fake_pipeline(lines_at(paint(image, 40, 40, "abcdef")))
    assert pipeline.spot(image).text == "abcdef"
    assert len(pipeline.detector.images) == len(pipeline.recognizer.shapes) == 1


def upside_down(image):
    return [lines_at(paint(image, 40, 40, "abcdefgh"), bezier.turn(paint(image, 40, 100, "ij")))], ["abcdefgh", "ij"]


def broken(image):
    paint(image, 32, 40, "abcdefgh")
    return [lines_at(box(32, 40, 192, 72), box(160, 40, 288, 72))], ["abcdefgh"]


def across_a_gutter(image):
    rows = [paint(image, x, y, "abcdefg") for x in (10, 266) for y in (10, 50, 130, 170)]
    joined = paint(image, 10, 90, "1234567 7654321")
    lines = lines_at(*rows, joined)
    return [lines], ["abcdefg"] * 4 + ["1234567", "7654321"] + ["abcdefg"] * 4


def stacked_in_pieces(image):
    paint(image, 100, 60, "abcde", stacked=True)
    return [lines_at(*(box(100, y, 132, y + HEIGHT) for y in range(60, 220, HEIGHT)))], ["abcde"]


@pytest.mark.parametrize(
    ("name", "scene"),
    [
        ("flip", upside_down),
        ("merge", broken),
        ("split", across_a_gutter),
        ("vertical", stacked_in_pieces),
    ],
)
def test_each_refinement_puts_its_own_fault_right(name, scene):
    answers, expected = scene(image := blank())
    assert texts(fake_pipeline(*answers).spot(image)) == expected
    without = replace(fake_pipeline(*answers), refinements=set(REFINEMENTS) - {name})
    assert texts(without.spot(image)) != expected
    assert texts(fake_pipeline(*answers, refine=False).spot(image)) != expected


def test_stacked_letters_are_marked_vertical_and_stacked_digits_are_rows():
    image = blank()
    curves = paint(image, 100, 60, "abcd", stacked=True), paint(image, 400, 60, "123", stacked=True)
    page = fake_pipeline(lines_at(*curves, vertical_scores=[0.9, 0.9])).spot(image)
    assert sorted((line.text, line.vertical) for line in page.lines) == [
        ("1", False),
        ("2", False),
        ("3", False),
        ("abcd", True),
    ]


def test_a_tight_crop_is_read_to_its_own_edges():
    paint(image := blank(128, 32), 0, 0, "abcd")
    assert fake_pipeline(lines_at(box(40, 0, 128, 32))).spot(image).text == "abcd"


def test_read_rectifies_a_crop_that_its_text_does_not_fill():
    curves = paint(image := blank(128, 100), 0, 66, "abcd")
    pipeline = fake_pipeline(lines_at(curves))
    paint(plain := blank(64, 32), 0, 0, "ef")
    assert [line.text for line in pipeline.read([plain, image])] == ["ef", "abcd"]
    assert len(pipeline.detector.images) == 1


@pytest.mark.parametrize("others", [0, 29, 31, 200])
def test_augmentation_finds_a_line_in_colour_beside_any_number_of_others(others):
    image = blank(300, 60 + 40 * others)
    image[8:48, :140] = 20, 140, 50
    image[14:42, 20:120] = 220, 40, 40  # As bright as that green.
    curves = [box(10, 12, 130, 44), *(paint(image, 10, 60 + 40 * row, "abc", 0.8) for row in range(others))]
    pipeline = fake_pipeline(lines_at(*curves))
    bar_code = pipeline.recognizer._read

    def read(crop):
        """One wide patch reads as a word, if it stands out."""
        patch = np.count_nonzero(np.abs(np.diff(cv2.medianBlur(crop.astype(np.uint8), 3)[16].astype(int))) > 15)
        return bar_code(crop) if crop[16].max() > 250 else reading("face" if patch else "")

    pipeline.recognizer._read = read
    assert texts(pipeline.spot(image)) == ["face", *["abc"] * others]
    assert sum(count for count, *_ in pipeline.recognizer.shapes) <= 1 + others + 64 + 2 * 24


def test_group_drops_implausible_words_and_orders_paragraphs():
    image = blank()
    curves = [
        paint(image, 10, y, text, score)
        for y, text, score in [(200, "ef", 1), (50, "cd", 1), (10, "ab", 0.9), (90, "jj", 0.2)]
    ]
    page = fake_pipeline(lines_at(*curves, embeddings=[[1], [0], [0], [0]]), refine=False).spot(image)
    assert page.text == "ab\ncd\n\nef"
    assert page.words[0].score == pytest.approx(0.81, abs=0.01)


def test_nothing_detected_gives_an_empty_page():
    assert not fake_pipeline(lines_at()).spot(blank()).paragraphs
