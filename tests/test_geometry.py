import cv2
import numpy as np
import pytest
import shapely

from hts.data.labels import ImageLabel, LineLabel
from hts.data.targets import build_targets
from hts.geometry import align, bezier, polygons
from hts.spotting.detection.proposals import propose

SEEDS = range(20)


def arc(rng, most_turn=2.6, centre=(256, 256)):
    """Sides of a random line along a circle, at any angle."""
    length, height = rng.uniform(120, 300), rng.uniform(14, 32)
    angles = rng.uniform(-np.pi, np.pi) + rng.uniform(-most_turn, most_turn) * np.linspace(-0.5, 0.5, 16)
    heading = np.stack([np.cos(angles), np.sin(angles)], -1)
    points = np.cumsum(np.vstack([[0, 0], (heading[1:] + heading[:-1]) / 2]), 0) * length / 15
    return bezier.around_centre(points - points.mean(0) + centre, heading, np.full(16, height)), length, height


def iou(a, b):
    a, b = (shapely.Polygon(bezier.outline(bezier.sample(curves, 16))) for curves in (a, b))
    return a.intersection(b).area / a.union(b).area


@pytest.mark.parametrize("seed", SEEDS)
def test_fitted_curves_keep_size_and_run_clockwise(seed):
    sides, length, height = arc(np.random.default_rng(seed))
    curves = bezier.fit(sides)
    assert bezier.size(curves) == pytest.approx((length, height), rel=0.03)
    assert np.allclose(bezier.fit(bezier.sample(curves, 9)), curves)
    for way in (curves, bezier.turn(curves)):
        assert polygons.signed_area(bezier.outline(bezier.sample(way, 9))) > 0


@pytest.mark.parametrize("seed", SEEDS)
def test_to_line_inverts_to_image(seed):
    rng = np.random.default_rng(seed)
    curves, points = bezier.fit(arc(rng)[0]), rng.uniform(-0.1, 1.1, (30, 2))
    assert np.allclose(align.to_line(curves, align.to_image(curves, points)), points, atol=1e-4)


@pytest.mark.parametrize("seed", SEEDS)
def test_crop_pixels_map_back_to_where_they_came_from(seed):
    curves = bezier.fit(arc(np.random.default_rng(seed))[0])
    where = np.stack(np.meshgrid(*[np.arange(512, dtype=np.float32) + 0.5] * 2), -1)
    [window], [width] = align.crop_windows(curves[None])
    crop = align.Pyramid(where).align(curves, window, width)
    cells = np.stack(np.meshgrid((np.arange(width) + 0.5) / width, (np.arange(32) + 0.5) / 32), -1).reshape(-1, 2)
    expected = align.to_image(curves, window[:2] + cells * (window[2:] - window[:2]))
    assert np.abs(crop.reshape(-1, 2) - expected).max() < 0.1


def test_shrinking_does_not_alias():
    stripes = np.tile(np.array([0, 255], np.uint8), (600, 600))
    crop = align.Pyramid(stripes).align(bezier.from_box(np.array([0, 0, 1200, 600.0])), np.array([0, 0, 1, 1]), 67)
    assert np.abs(crop - 127.5).max() < 2


def test_align_reaches_past_the_limit_of_remap():
    image = np.zeros((32, 40_000), np.uint8)
    image[:, 39_000:] = 255
    curves = bezier.from_box(np.array([0, 0, 40_000, 32.0]))
    assert np.array_equal(align.Pyramid(image).align(curves, np.array([0, 0, 1, 1]), 40_000), image)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_line_is_recovered_from_its_words_whichever_way_they_were_drawn(seed):
    sides = arc(np.random.default_rng(seed), 2)[0]
    words = [polygons.polygon_sides(bezier.outline(sides[:, part])) for part in np.s_[0:5, 6:10, 11:16]]
    words[1] = bezier.turn(words[1])
    assert iou(polygons.fit_line(polygons.face_forwards(words)), bezier.fit(sides)) > 0.75


def test_a_ring_of_words_is_split():
    angles = np.linspace(0, 1.8 * np.pi, 48)
    heading = np.stack([np.cos(angles), np.sin(angles)], -1)
    ring = bezier.around_centre(100 * heading[:, ::-1] * (1, -1), heading, np.full(48, 20))
    parts = polygons.split_at_half_circle(np.split(ring, 6, axis=1))
    assert parts == [slice(0, 3), slice(3, 6)]


@pytest.mark.parametrize("seed", SEEDS)
def test_proposals_recover_the_line_from_its_own_targets(seed):
    curves = bezier.fit(arc(np.random.default_rng(seed), 3)[0])
    core, fields, _ = build_targets(ImageLabel([LineLabel("x", curves, [])]), np.eye(2, 3), 512)
    [found], _ = propose(core, fields[:3], 0.5)
    assert iou(found, curves) > 0.75
    assert bezier.chord(found)[0] >= 0


def test_proposals_have_no_cap():
    core = np.zeros((600, 600), np.float32)
    for y in range(4, 600, 10):
        for x in range(0, 600, 20):
            cv2.rectangle(core, (x, y), (x + 12, y + 2), 1.0, -1)
    fields = np.broadcast_to(np.array([1, 0, np.log(12)])[:, None, None], (3, 300, 300))
    assert len(propose(core, fields, 0.5)[0]) == 1800
