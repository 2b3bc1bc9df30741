"""The rule that selects among a line's readings, and the views and budgets that candidates are read within."""

from dataclasses import replace

import numpy as np
import pytest
from fakes import read_lines, reading
from PIL import Image, ImageDraw, ImageFont

from hts.alphabet import REPLACEMENT
from hts.geometry import bezier
from hts.geometry.align import View, crop_windows
from hts.geometry.images import principal_grey
from hts.spotting.refinement.candidates import select, within_budget


@pytest.mark.parametrize(
    ("current", "others", "prior", "expected"),
    [
        (("abd", 0.85), [("abc", 0.8), ("abc", 0.82)], 1, 1),  # Two outvote one,
        (("abd", 0.98), [("abc", 0.8), ("abc", 0.82)], 1, None),  # unless it is much surer.
        (("abd", 0.8), [("abc", 0.9)], 1, 0),
        (("abd", 0.8), [("abc", 0.9)], 0.15, None),
        (("abcdef", 0.85), [("abcd", 1)], 1, None),  # What was sure is not dropped.
        (("abc", 0.2), [("def", 0.4)], 1, None),  # Junk does not replace junk.
        (("", 0), [("abc", 0.9)], 1, 0),
        ((REPLACEMENT * 5, 1), [("abcde", 0.65)], 1, None),  # Another script is not passed off as ours,
        ((REPLACEMENT * 5, 1), [("abcde", 0.98)], 0.15, 0),  # but text on its head is put right.
    ],
)
def test_the_one_rule(current, others, prior, expected):
    assert select(reading(*current), [reading(*other) for other in others], [prior] * len(others)) == expected


@pytest.mark.parametrize("seed", range(10))
def test_each_image_has_its_own_budget_of_its_most_doubtful_lines(seed):
    rng = np.random.default_rng(seed)
    images, doubts = rng.integers(0, 4, 30), rng.normal(0, 1, 30)
    chosen = within_budget(replace(read_lines(*"a" * 30), image_ids=images), doubts, 3)
    for image in range(4):
        own = np.sort(doubts[(images == image) & (doubts > 0)])
        assert np.sort(doubts[chosen[images[chosen] == image]]).tolist() == own[-3:].tolist()


@pytest.mark.parametrize("seed", range(10))
def test_a_view_keeps_the_line_in_the_middle_of_its_window(seed):
    rng = np.random.default_rng(seed)
    curves, view = bezier.from_box(np.array([0, 0, rng.uniform(100, 400), 30]))[None], View(*rng.uniform(0.7, 1.5, 2))
    (usual,), _ = crop_windows(curves)
    (window,), (width,) = crop_windows(curves, view=view)
    assert window[:2] + window[2:] == pytest.approx([1, 1])
    assert window[3] - window[1] == pytest.approx(view.height * (usual[3] - usual[1]))
    assert (width - crop_windows(curves, view=view._replace(stretch=1))[1][0]) * (view.stretch - 1) >= 0


def test_the_principal_grey_of_a_grey_or_flat_crop_is_itself():
    grey = np.random.default_rng(0).integers(0, 256, (32, 48), np.uint8)
    assert np.array_equal(principal_grey(np.dstack([grey] * 3)), grey)
    assert np.array_equal(principal_grey(np.full((32, 48, 3), 90, np.uint8)), np.full((32, 48), 90))


@pytest.mark.parametrize("others", [0, 29, 31, 80])
@pytest.mark.parametrize(("ink", "ground"), [((220, 40, 40), (20, 140, 50)), ((40, 90, 250), (130, 85, 20))])
def test_the_shipped_model_reads_lettering_as_bright_as_its_ground(spotter, ink, ground, others):
    image = Image.new("RGB", (600, 160 + 30 * others), "white")
    draw = ImageDraw.Draw(image)
    draw.rectangle((20, 20, 320, 110), ground)
    draw.text((60, 40), "HARBOUR", ink, ImageFont.load_default(44))
    for row in range(others):
        draw.text((30, 140 + 30 * row), f"The boat leaves from pier {row}", "black", ImageFont.load_default(20))
    assert spotter(image).lines[0].text == "HARBOUR"
