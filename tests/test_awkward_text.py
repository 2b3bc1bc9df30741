"""Sizes, directions and strings that trip text spotters up, through the shipped model."""

from pathlib import Path
from random import Random

import matplotlib
import numpy as np
import pytest
import skimage.data
from conftest import SHARED, encoded, needs_shared, render
from PIL import Image, ImageDraw, ImageFont, ImageOps

from hts.data.dataset import select
from hts.geometry.polygons import bounds

SANS, SERIF = (Path(matplotlib.get_data_path(), f"fonts/ttf/DejaVu{name}.ttf") for name in ("Sans", "Serif"))
WORDS = "the harbour market opens each morning and traders bring fresh bread cheese apples from nearby farms".split()


def prose(count, seed=0):
    return " ".join(Random(seed).choices(WORDS, k=count))


def card(text, size=32, margin=40, face=SANS, **options):
    font = ImageFont.truetype(face, size)
    left, top, right, bottom = map(int, ImageDraw.Draw(Image.new("L", (1, 1))).textbbox((0, 0), text, font, **options))
    image = Image.new("RGB", (right - left + 2 * margin, bottom - top + 2 * margin), "white")
    ImageDraw.Draw(image).text((margin - left, margin - top), text, "black", font, **options)
    return image


def lines(page):
    return [line.text for line in page.lines]


def assert_on_the_ink(page, image):
    covered = Image.new("1", image.size)
    for word in page.words:
        ImageDraw.Draw(covered).polygon(word.polygon, 1, 1, 3)
    ink = np.asarray(image.convert("L")) < 128
    assert np.asarray(covered)[ink].mean() > 0.9 and ink[np.asarray(covered)].mean() > 0.12


@pytest.mark.parametrize("orientation", [2, 6, 7])
def test_polygons_are_in_the_displayed_frame(spotter, orientation):
    image, undo = card("Fire exit"), {2: "FLIP_LEFT_RIGHT", 6: "ROTATE_90", 7: "TRANSVERSE"}[orientation]
    (exif := Image.Exif())[0x0112] = orientation
    assert spotter(encoded(image.transpose(Image.Transpose[undo]), exif=exif)) == spotter(image)


@pytest.mark.parametrize("name", ["grass", "gravel", "brick", "chelsea"])
def test_a_photo_without_text_gives_an_empty_page(spotter, name):
    assert not spotter(getattr(skimage.data, name)()).paragraphs


@needs_shared
def test_the_validation_backgrounds_give_no_words(spotter):
    photos = select(sorted((SHARED / "data/backgrounds").iterdir()), "val")
    assert [page.text for page in spotter.pages(photos)] == [""] * 16


@pytest.mark.parametrize("size", [18, 40, 120])
@pytest.mark.parametrize("text", ["Invoice", "STOP", "quality"])
def test_a_tight_crop(spotter, text, size):
    assert spotter(card(text, size, 0)).text == text


@pytest.mark.parametrize("degrees", [-35, 30, 90])
def test_a_slanted_word_crop_is_straightened(spotter, degrees):
    image = card("Harbour", 40, 2).rotate(degrees, Image.Resampling.BICUBIC, True, fillcolor="white")
    [line] = spotter.read(image)
    assert line.text == "Harbour"
    assert_on_the_ink(line, image)


def test_a_strip(spotter):
    assert spotter(render([(8, 8, text := prose(9))], (1200, 60), 36)).text == text


def test_a_long_screenshot(spotter):
    rows = [prose(6, seed) for seed in range(372)]
    found = lines(spotter(render([(20, 30 + 40 * i, row) for i, row in enumerate(rows)], (600, 15_000), 20)))
    assert len(found) == len(rows) and np.mean(np.array(found) == rows) > 0.98


def test_a4_at_600_dpi(spotter):
    rows, page = [prose(10, seed) for seed in range(48)], Image.new("RGB", (4961, 7016), "white")
    page.paste(card("\n".join(rows), 92, 400, SERIF, spacing=40))
    assert lines(spotter(page)) == rows


@pytest.mark.parametrize("text", ["SALE", "Open"])
def test_one_word_filling_twelve_megapixels(spotter, text):
    assert spotter(ImageOps.pad(card(text, 1200, 50), (4000, 3000), color="white")).text == text


@pytest.mark.parametrize("degrees", [3, -8, 15, 90, 180, 270])
def test_a_turned_page(spotter, degrees):
    rows = [prose(8, seed) for seed in range(12)]
    image = card("\n".join(rows), 24, spacing=10).rotate(degrees, Image.Resampling.BICUBIC, True, fillcolor="white")
    page = spotter(image)
    assert lines(page) == rows
    assert_on_the_ink(page, image)


@pytest.mark.parametrize(("text", "size", "spacing"), [("HOTEL", 60, 0), ("PARKING", 32, 6), ("BAKERY", 90, 4)])
def test_stacked_letters(spotter, text, size, spacing):
    page = spotter(image := card("\n".join(text), size, align="center", spacing=spacing))
    assert page.text == text and page.lines[0].vertical
    assert_on_the_ink(page, image)
    top_left, top_right, *_ = page.chars[0].polygon
    assert top_right[0] - top_left[0] > size / 3


def test_three_columns_with_narrow_gutters_under_a_heading(spotter):
    page, font = Image.new("RGB", (1000, 520), "white"), ImageFont.truetype(SERIF, 20)
    draw, rows = ImageDraw.Draw(page), ["News from the harbour market and the farms"]
    draw.text((40, 25), rows[0], "black", font.font_variant(size=38))
    for column, row in np.ndindex(3, 14):
        words = next(
            w for seed in range(99) for w in [prose(4, 999 * len(rows) + seed)] if 255 < font.getlength(w) < 290
        )
        x, spare = 40 + 314 * column, (290 - font.getlength(words)) / 3
        for word in words.split():
            draw.text((x, 100 + 27 * row), word, "black", font)
            x += font.getlength(word + " ") + spare
        rows.append(words)
    assert lines(spotter(page)) == rows


@pytest.mark.parametrize("size", [20, 64])
def test_lone_digits(spotter, size):
    assert [spotter(card(digit, size, 90)).text for digit in "0123456789"] == list("0123456789")


@pytest.mark.parametrize(("size", "spacing"), [(20, 4), (32, 30), (64, 4)])
@pytest.mark.parametrize("digits", ["73914", "1100865"])
def test_a_column_of_digits(spotter, digits, size, spacing):
    assert lines(spotter(card("\n".join(digits), size, spacing=spacing))) == list(digits)


@pytest.mark.parametrize("size", [18, 40])
@pytest.mark.parametrize("text", ["4021 8837 1190", "1111-AB-34-0005678-34-34", prose(50)[:300].strip()], ids=range(3))
def test_nothing_is_dropped_doubled_or_joined(spotter, text, size):
    assert spotter(card(text, size)).text == text


def test_a_line_many_windows_long(spotter):
    [line] = spotter.read(card(text := prose(200), 24, 3))
    assert line.text == text


def strokes(rng, count):
    """Square characters built of Chinese strokes, since no font for them is at hand."""
    image = Image.new("RGB", (80 + 52 * count, 130), "white")
    for left in range(40, 40 + 52 * count, 52):
        for _ in range(rng.randint(6, 10)):
            x, y, length = left + rng.randrange(24), 40 + rng.randrange(24), rng.randint(12, 22)
            end = rng.choice([(x + length, y), (x, y + length), (x + length, y + length), (x, y + 22), (x + 22, y)])
            ImageDraw.Draw(image).line([(x, y), end], "black", 3)
    return image


def test_other_scripts_are_not_passed_off_as_confident_latin(spotter):
    pictures = [card("مرحبا بكم في سوق الميناء\nيفتح كل صباح حتى المساء", 36), card("ברוכים הבאים לשוק", 36)]
    pictures += [strokes(Random(seed), 8) for seed in range(3)]
    assert [word for image in pictures for word in spotter(image).words if word.score > 0.7] == []


def test_a_name_with_one_foreign_letter_is_kept(spotter):
    [before, name] = spotter(image := card("Hotel Kaჯmierz")).words
    assert (before.text, name.text[:2], name.text[3:]) == ("Hotel", "Ka", "mierz")
    assert bounds(np.array(name.polygon))[2] > image.width - 50
