import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from hts.geometry import bezier
from hts.geometry.align import View, crop_windows, plainest_grey
from hts.spotting.looks import agreed
from hts.spotting.recognition import Reading


def reading(classes, score):
    boxes = np.zeros((len(classes), 4))
    return Reading(np.zeros((2, 4, 2)), np.array(classes), np.full(len(classes), score), boxes, boxes, 0)


def test_two_readings_outvote_one_unless_it_is_much_surer():
    pair = reading([5, 6, 7], 0.8), reading([5, 6, 7], 0.82)
    assert agreed([reading([5, 6, 8], 0.85), *pair]) is pair[1]
    assert agreed([sure := reading([5, 6, 8], 0.98), *pair]) is sure


@pytest.mark.parametrize("seed", range(10))
def test_a_view_keeps_the_line_in_the_middle_of_its_window(seed):
    rng = np.random.default_rng(seed)
    curves, view = bezier.from_box(np.array([0, 0, rng.uniform(100, 400), 30]))[None], View(*rng.uniform(0.7, 1.5, 2))
    (usual,), _ = crop_windows(curves)
    (window,), (width,) = crop_windows(curves, view=view)
    assert window[:2] + window[2:] == pytest.approx([1, 1])
    assert window[3] - window[1] == pytest.approx(view.height * (usual[3] - usual[1]))
    assert (width - crop_windows(curves, view=view._replace(stretch=1))[1][0]) * (view.stretch - 1) >= 0


def test_the_plainest_grey_of_a_grey_or_flat_crop_is_itself():
    grey = np.random.default_rng(0).integers(0, 256, (32, 48), np.uint8)
    assert np.array_equal(plainest_grey(np.dstack([grey] * 3)), grey)
    assert np.array_equal(plainest_grey(np.full((32, 48, 3), 90, np.uint8)), np.full((32, 48), 90))


@pytest.mark.parametrize(("ink", "ground"), [((220, 40, 40), (20, 140, 50)), ((40, 90, 250), (130, 85, 20))])
def test_lettering_as_bright_as_its_ground_is_read(spotter, ink, ground):
    image = Image.new("RGB", (190, 50), ground)
    ImageDraw.Draw(image).text((8, 2), "HARBOUR", ink, ImageFont.load_default(38))
    noise = np.random.default_rng(0).normal(0, 6, (50, 190, 1))
    assert spotter.read([(image + noise).clip(0, 255).astype(np.uint8)])[0].text == "HARBOUR"
