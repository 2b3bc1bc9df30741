import numpy as np
import pytest

from hts.geometry import bezier
from hts.spotting.layout import paragraphs as layout
from hts.spotting.layout.order import reading_order


def lines(*boxes):
    return np.stack([bezier.from_box(np.array(box, float)) for box in boxes])


def rotated(curves, degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return curves @ np.array([[cos, sin], [-sin, cos]])


def shuffled_order(curves, paragraphs, seed=0):
    rng = np.random.default_rng(seed)
    return reading_order(curves, [rng.permutation(paragraphs[i]).tolist() for i in rng.permutation(len(paragraphs))])


@pytest.mark.parametrize("degrees", [0, 4, -15, 90, 180, 270])
def test_a_heading_then_each_column_to_its_end(degrees):
    columns = [(x, y, x + 190, y + 12) for x in (0, 200, 400) for y in (50, 66, 100, 116)]
    curves = lines((0, 0, 590, 24), *columns, (0, 160, 590, 172))
    paragraphs = [[0], *([i, i + 1] for i in range(1, 13, 2)), [13]]
    assert shuffled_order(rotated(curves, degrees), paragraphs) == paragraphs


def test_a_receipt_is_read_row_by_row():
    curves = lines(*[(x, y, x + width, y + 12) for y in (0, 20, 40) for x, width in ((0, 150), (250, 40))])
    paragraphs = [[i] for i in range(6)]
    assert shuffled_order(curves, paragraphs) == paragraphs


@pytest.mark.parametrize("seed", range(10))
def test_order_loses_no_line(seed):
    corners = np.random.default_rng(seed).uniform(0, 300, (40, 2))
    order = shuffled_order(lines(*np.hstack([corners, corners + (60, 14)])), [[i, i + 1] for i in range(0, 40, 2)])
    assert sorted(i for paragraph in order for i in paragraph) == list(range(40))


@pytest.mark.parametrize("seed", range(5))
def test_pair_geometry_ignores_scale_and_rotation(seed):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(0, 200, (30, 2))
    curves = lines(*np.hstack([corners, corners + rng.uniform((30, 10), (120, 20), (30, 2))]))
    for a, b in zip(layout.pair_geometry(curves), layout.pair_geometry(3 * rotated(curves, 50) + 7), strict=True):
        assert np.allclose(a, b, atol=1e-4)


def test_links_chain_into_paragraphs():
    nearest, _, linkable = layout.pair_geometry(lines(*[(0, y, 200, y + 12) for y in range(0, 100, 20)]))
    same = (nearest < 3) == (np.arange(5)[:, None] < 3)
    assert layout.linked_groups(nearest, np.where(same, 5.0, -5.0), linkable, 0.5) == [[0, 1, 2], [3, 4]]


def test_a_running_head_is_read_before_the_text_below_it():
    curves = lines((0, 0, 60, 12), (200, 0, 400, 12), (540, 0, 600, 12), (0, 40, 150, 52), (0, 56, 150, 68))
    assert shuffled_order(curves, [[0], [1], [2], [3, 4]]) == [[0], [1], [2], [3, 4]]
