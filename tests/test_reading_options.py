"""Restricting characters, `min_score`, unread text, outlines without reading, and searching a page."""

import re
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from conftest import render
from fakes import ScriptedEngine, blank, box, fake_pipeline, lines_at, paint
from PIL import Image, ImageDraw, ImageFont

import hts
from hts.alphabet import MULTILINGUAL, Alphabet
from hts.search import search
from hts.spotting.recognition.decoding import DraftRecognizer

ALPHABET, DIGITS = Alphabet(MULTILINGUAL), "0123456789"


def restricted(characters, *positions):
    recognizer = DraftRecognizer(ScriptedEngine(ALPHABET, *positions), ALPHABET, characters=characters)
    return " ".join(recognizer.alphabet.decode(recognizer.recognize(np.zeros((1, 32, 8)))[0].classes).split())


@pytest.mark.parametrize(
    ("characters", "positions", "text"),
    [
        (DIGITS, ["4", {"G": 0.9, "6": 0.1}, "1"], "461"),  # A filter would give 41.
        (DIGITS, ["1O5l"], "1051"),
        (DIGITS, ["Tax 1.50"], "1 50"),
        (DIGITS + ".", ["Tax 1.50"], "1.50"),
        ("ABCE" + DIGITS, ["abé 12"], "ABE 12"),
        ("АВЕКМ" + DIGITS, ["A123BK"], "А123ВК"),
    ],
)
def test_characters_are_restricted_in_decoding(characters, positions, text):
    assert restricted(characters, *positions) == text


def test_the_shipped_model_keeps_to_the_characters_and_names_those_that_it_lacks():
    assert hts.spot(render([(40, 40, "4O71")]), characters=DIGITS).text == "4071"
    with pytest.raises(hts.ModelError, match="cannot read the characters 年"):
        hts.Spotter(characters="12年")


def test_what_is_left_out_is_outlined_as_unread():
    image = blank()
    curves = [
        paint(image, 10, 10, "ab cd"),
        paint(image, 10, 100, "ef", 0.7),
        box(10, 200, 200, 232),
        box(10, 300, 200, 332),
    ]
    paint(image, 106, 10, "cd", 0.1)
    pipeline = fake_pipeline(lines_at(*curves, scores=[1, 1, 0.95, 0.4]), refine=False)
    page = pipeline.spot(image)
    assert page.text == "ab\n\nef"
    assert np.allclose([polygon[0] for polygon in page.unread], [(111, 10), (10, 200)], atol=3)
    assert hts.Page.from_dict(page.to_dict()) == page
    drawn = np.asarray(page.draw(image))
    assert (drawn[200, 100] != 255).any() and (drawn[300, 100] == 255).all()
    assert [len(replace(pipeline, min_score=least).spot(image).words) for least in (0, 0.4, 0.9)] == [3, 2, 1]


def test_detect_outlines_the_lines_without_reading_them():
    pipeline = fake_pipeline(lines_at(box(10, 60, 200, 90), box(10, 20, 200, 50), embeddings=[[0], [0]]))
    page = pipeline.outline(blank())
    assert [line.bbox for line in page.lines] == [(10, 20, 200, 50), (10, 60, 200, 90)]
    assert (page.paragraphs[0].bbox, page.bbox, page.words) == ((10, 20, 200, 90), (0, 0, 640, 400), ())
    assert not pipeline.recognizer.shapes


LINES = ["Pay Ada", "Stone 12.50 for the har-", "bour and the well-", "known (a+b) gate"]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("Ada  Stone", ["AdaStone"]),
        ("harbour", ["har-bour"]),
        ("well-known", ["well-known"]),
        ("(a+b)", ["(a+b)"]),
        ("the", ["the", "the"]),
        ("ada", []),
        ("", []),
        (re.compile(r"\d+\.\d\d"), ["12.50"]),
        (re.compile(r"HAR\w*", re.IGNORECASE), ["har-bour"]),
    ],
)
def test_a_search_runs_over_the_ends_of_lines(query, expected):
    letters = "".join(LINES).replace(" ", "")
    assert ["".join(letters[index] for index in indices) for _, indices in search(LINES, query)] == expected


@pytest.mark.parametrize("degrees", [0, 12, 90])
def test_a_match_can_be_redacted(spotter, degrees):
    def picture(first, second):
        image = render([(150, 250, first), (150, 295, second)], (640, 640))
        return image.rotate(degrees, Image.Resampling.BICUBIC, fillcolor="white")

    image = picture("Send the keys to Ada", "Stone")
    [match] = spotter(image).find("Ada Stone")
    assert (match.text, len(match.polygons), len(match.regions)) == ("Ada Stone", 8, 2)
    for region in match.regions:
        ImageDraw.Draw(image).polygon(region, "white")
    assert np.array_equal(image, picture("Send the keys to", ""))


@pytest.mark.parametrize(
    ("size", "type_size", "title"), [((1654, 2339), 15, True), ((3840, 2160), 13, True), ((4961, 3508), 20, False)]
)
def test_small_print_is_read_wherever_it_is(spotter, size, type_size, title):
    rng, image = Random(type_size), Image.new("RGB", size, "white")
    rows = [" ".join(rng.choices("these terms apply from the first day of each month".split(), k=10)) for _ in range(3)]
    ImageDraw.Draw(image).text((200, 200), "Annual report" * title, "black", ImageFont.load_default(size[0] // 14))
    ImageDraw.Draw(image).text(
        (size[0] // 2, size[1] - 150), "\n".join(rows), "black", ImageFont.load_default(type_size)
    )
    assert [line.text for line in spotter(image).lines] == ["Annual report"] * title + rows
