import numpy as np
import pytest
import torch

from hts.data.batches import BACKGROUND, IGNORED, SceneBatch
from hts.data.labels import ImageLabel, LineLabel
from hts.data.targets import build_targets
from hts.geometry import bezier
from hts.modeling.udp.detector import Detector
from hts.modeling.udp.losses import detector_losses
from hts.modeling.udp.matching import jitter, match
from hts.modeling.udp.queries import QueryDecoder


def line(*box, **fields):
    return LineLabel("text", bezier.from_box(np.array(box, float)), [], **fields)


def batch_of(label):
    core, fields, lines = build_targets(label, np.eye(2, 3), 96)
    images = torch.randint(255, (1, 96, 96, 3), dtype=torch.uint8)
    return SceneBatch(images, torch.tensor(core[None]), torch.tensor(fields[None]), [lines])


@pytest.mark.parametrize("length", [40, 1500])
def test_lsdm_starts_at_no_correction_and_corrects_in_line_heights(length):
    decoder = QueryDecoder(4, 4, 16, 1)
    proposals = torch.tensor(line(10, 30, 10 + length, 50).curves[None], dtype=torch.float32)
    sampled = decoder.sample(torch.randn(1, 4, 16, 16), torch.randn(1, 4, 4, 4), proposals)
    assert torch.allclose(decoder(sampled, proposals).curves, proposals, atol=1e-2)
    decoder.location_head[-1].bias.data[2] = 2
    assert decoder(sampled, proposals).curves[..., 0].max().item() == pytest.approx(10 + length + 10, abs=0.05)


def test_illegible_regions_and_tiny_lines_give_no_loss():
    label = ImageLabel(
        [line(8, 8, 80, 24), line(8, 80.5, 80, 83.5)], [np.array([[8, 40], [80, 40], [80, 60], [8, 60.0]])]
    )
    core, _, lines = build_targets(label, np.eye(2, 3), 96)
    assert (core[8, 20], core[25, 20], core[41, 20], core[35, 20]) == (1, -1, -1, 0)
    assert (lines.owner[4, 10], lines.owner[12, 10], lines.owner[17, 10]) == (0, IGNORED, BACKGROUND)
    assert len(lines.curves) == 1


def test_proposals_are_matched_with_the_line_under_them():
    upside_down = LineLabel("text", bezier.turn(line(8, 50, 80, 66).curves), [])
    core, fields, lines = build_targets(ImageLabel([line(8, 8, 80, 24), upside_down]), np.eye(2, 3), 96)
    found = match(core, fields[:3], lines.curves, lines.owner, np.random.default_rng(0))
    assert sorted(found.line[2:]) == [0, 1]
    assert found.turned.tolist() == (found.line == 1).tolist()
    assert found.overlap[2:].min() > 0.8


def test_jitter_is_in_line_heights():
    curves = np.repeat(line(0, 0, 1500, 20).curves[None], 200, 0)
    assert 0.5 < np.abs(jitter(curves, np.random.default_rng(0)) - curves).mean() < 4


@pytest.mark.parametrize(("paragraph", "learns"), [(-1, False), (0, True)])
def test_affinity_is_learnt_only_where_paragraphs_are_labelled(paragraph, learns):
    label = ImageLabel([line(8, y, 80, y + 16, paragraph=paragraph) for y in (8, 30)])
    assert (detector_losses(Detector(), batch_of(label))["loss_affinity"] > 0) == learns


def test_a_picture_without_text_reaches_every_parameter():
    detector = Detector()
    sum(detector_losses(detector, batch_of(ImageLabel([]))).values()).backward()
    assert all(p.grad.isfinite().all() for p in detector.parameters() if p.requires_grad)
