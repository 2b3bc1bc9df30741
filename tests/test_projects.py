"""The companion projects: their losses against values worked out by hand, and their configs through `train_net.py`."""

import math
from random import Random

import numpy as np
import pytest
import torch
from conftest import SMALL_CROPS, SMALL_SCENES, render

from hts.alphabet import BLANK
from hts.data.batches import SceneBatch
from hts.data.crop_batches import CropBatches
from hts.data.crops import Crop
from hts.data.labels import ImageLabel, LineLabel
from hts.data.mix import Source
from hts.data.targets import build_targets
from hts.geometry import bezier, polygons
from hts.loading import module_pipeline
from hts.modeling.l2c2w.recognizer import Recognizer
from hts.modeling.weights import build_halves, read_halves
from hts.spotting.settings import Settings
from projects.CRNN.crnn import CRNN, crnn_losses
from projects.CRNN.rare import RARE, rare_losses
from projects.CRNN.rectifier import Rectifier, spline_weights
from projects.RCLSTR import moco
from projects.RCLSTR.views import CropFolder, ViewBatches
from projects.SIGA import losses as siga
from projects.SIGA.siga import SigaRecognizer, gate, glyph_boxes
from projects.TextBPN import boundary, priors
from projects.TextBPN.detector import OUTLINES, BoundaryDetector, boundary_losses

T = torch.tensor
SMALL = {"channels": (8, 8, 8), "width": 16, "encoder_layers": 1}


def batch_of(text, width):
    crop = Crop(np.eye(32, width, dtype=np.uint8), text, np.full((len(text), 4), np.nan), np.full((1, 4), np.nan))
    return CropBatches([], 1, width, "ab").collate([crop] * 2)


def guessing(head):
    torch.nn.init.zeros_(head.weight)
    torch.nn.init.zeros_(head.bias)


def test_crnn_and_rare_losses_when_all_five_classes_are_equally_likely():
    crnn, rare = CRNN("ab", hidden=8), RARE("ab", hidden=8)
    guessing(crnn.ctc_head)
    guessing(rare.class_head)
    # Five paths of three frames spell "ab": aab, abb, _ab, a_b and ab_.
    assert crnn_losses(crnn, [batch_of("ab", 12)])["loss_ctc"].item() == pytest.approx(-math.log(5 / 125) / 2)
    assert rare_losses(rare, [batch_of("ab", 12)])["loss_char"].item() == pytest.approx(math.log(5))


def test_rare_decodes_what_it_would_be_forced_to():
    torch.manual_seed(0)
    model, crops = RARE("ab", hidden=8).eval(), np.random.default_rng(0).integers(0, 255, (1, 32, 48), np.uint8)
    model.class_head.bias.data[BLANK] = -9
    classes = model.recognize(crops)[0].classes
    assert model(T(crops), T([[BLANK, *classes[:-1]]]))[0].argmax(-1).tolist() == classes.tolist() != []


@pytest.mark.parametrize("seed", range(5))
def test_the_spline_meets_its_control_points_and_keeps_affine_maps(seed):
    torch.manual_seed(seed)
    anchors, points, matrix = Rectifier().anchors, 2 * torch.rand(30, 2) - 1, torch.randn(2, 2)
    assert torch.allclose(spline_weights(anchors, anchors), torch.eye(20), atol=1e-4)
    assert torch.allclose(spline_weights(points, anchors) @ (anchors @ matrix + 1), points @ matrix + 1, atol=1e-4)


def test_the_rectifier_starts_by_changing_nothing():
    crops = torch.rand(2, 1, 32, 48)
    assert torch.allclose(Rectifier()(crops), crops, atol=1e-3)


def test_two_means_finds_dark_and_pale_ink():
    crop = torch.full((32, 64), 200)
    crop[8:24, 10:20] = 40
    for mask in siga.text_mask(torch.stack([crop, 255 - crop])):
        assert mask[5:10, 4:12].all() and mask.sum() == 40


def test_sigas_alignment_losses_and_labels_by_hand():
    attention, valid = T([[[0.9, 0.1, 0], [0.5, 0.04, 0.1], [1, 1, 1]]]), T([[True, True, False]])
    ink = T([[[True], [False], [True]]])
    assert siga.orthogonality_loss(attention, valid).item() == pytest.approx((0.45 + 0.004) / 2)
    assert siga.saliency_loss(attention, valid, ink).item() == pytest.approx(-math.log(0.5 + 1 / (1 + math.e**7)) / 3)
    assert siga.glyph_labels(attention, valid, ink)[0, ..., 0].tolist() == [[0, 1, 0], [1, 0, 0], [1, 0, 1], [0, 0, 0]]


def test_sigas_glyph_loss_gate_and_boxes_by_hand():
    labels = T([[[[False], [True]], [[True], [False]]]])
    assert siga.glyph_loss(torch.zeros(1, 2, 2, 1), labels, T([[True]])).item() == pytest.approx(1 / 3 + math.log(2))
    assert gate(T(math.log(3)), T(1.0), T(-1.0)).item() == pytest.approx(0.5 * math.tanh(1))
    maps = torch.zeros(1, 2, 32, 16)
    maps[:, 0], maps[0, 1, 8:12, 4:12] = 5, 10
    assert glyph_boxes(maps).tolist() == [[[0.5, 0.25, 0.75, 0.75]]]


def test_siga_ignores_padding():
    torch.manual_seed(0)
    model = SigaRecognizer(**SMALL).eval()
    torch.nn.init.normal_(model.decoder.base.class_head.weight)
    features, log_probs = model.encoder(torch.randint(255, (1, 32, 64)))
    short, padded = (model.decoder(features, log_probs[:, f[0]], f, 0 * f)[0] for f in (T([[2, 7]]), T([[2, 7, 0, 1]])))
    assert torch.allclose(short, padded[:, :2], atol=1e-4)


def test_the_contrastive_losses_by_hand():
    query, key, queue = T([[1.0, 0]]), T([[0.07, 0]]), T([[0.0, 1], [0.04, 0]])
    assert moco.info_nce(query, key, queue).item() == pytest.approx(math.log(math.e + 1 + math.exp(4 / 7)) - 1)
    # The query resembles the queue by logits (0, 1), and a key at right angles to it by (0, 0).
    assert moco.relation(query, T([[0.0, 0]]), queue).item() == pytest.approx((1 / (1 + math.exp(-1)) - 0.5) / 2)


def test_rearranged_features_return_to_their_places():
    crops, order = torch.arange(4 * 8).reshape(4, 1, 8), T([[2, 0, 3, 1], [1, 0, 2, 3]])
    shuffled = moco.shuffle_patches(crops, order, 2)
    assert shuffled[0, 0].tolist() == [8, 9, 10, 11, 0, 1, 2, 3]
    assert torch.equal(moco.shuffle_patches(shuffled.transpose(1, 2), order.argsort(1), 1), crops.transpose(1, 2))


def test_a_step_queues_the_keys_and_draws_the_key_encoder_along(tmp_path):
    render([(4, 0, "Market")], (150, 40)).save(tmp_path / "a.png")
    model = moco.RCLSTR(Recognizer(**SMALL), queue=64, momentum=0.75)
    model.recognizer.encoder.norm.bias.data += 1
    before = model.branches.queues["subword"].clone()
    losses = model(next(ViewBatches([Source(CropFolder(tmp_path))], 2)(Random(0))))
    sum(losses.values()).backward()
    assert list(losses) == ["loss_frame", "loss_subword", "loss_word", "loss_consistency"]
    assert torch.equal(model.branches.queues["subword"][8:], before[:-8])
    assert torch.allclose(model.branches.key_encoder.norm.bias, T(0.25))
    assert all(p.grad is not None for p in model.parameters() if p.requires_grad)


def scene(*boxes):
    label = ImageLabel([LineLabel("text", bezier.from_box(np.array(box, float)), []) for box in boxes])
    core, fields, lines = build_targets(label, np.eye(2, 3), 96)
    return SceneBatch(torch.randint(255, (1, 96, 96, 3), dtype=torch.uint8), T(core[None]), T(fields[None]), [lines])


def test_prior_labels_point_to_the_nearest_edge_and_give_back_a_proposal():
    maps = priors.prior_labels(scene((11, 21, 81, 41)).lines[0]).maps
    assert maps[:4, 15, 23].tolist()[:2] == [1, 1] and not maps[:, 30].any()
    assert maps[1:4, 11, 23] == pytest.approx([2 / 6, 0, -1]) and maps[1:4, 15, 40] == pytest.approx([1 / 6, 1, 0])
    [found] = priors.propose_boundaries(T(maps[:4]).logit(1e-4))
    assert polygons.bounds(found) == pytest.approx([13, 23, 79, 39], abs=1) and polygons.signed_area(found) > 0


def test_textbpns_losses_by_hand():
    labels = T([[1, 0, -1], [1, 0, 0], [1, 0, 0], [0, 0, 0], [0.5, 0, 0]]).reshape(1, 5, 1, 3)
    predicted = T([[0.0, 0, 9], [0, 0, 9], [0, 9, 9], [2, 9, 9]]).reshape(1, 4, 1, 3)
    values = [x.item() for x in priors.prior_losses(predicted, labels).values()]
    assert values == pytest.approx([math.log(2), 3 * (0.25 + 0.25), 0.5 * (5 + 1)])
    square = T([[[0.0, 0], [9, 0], [9, 9], [0, 9]]])
    assert boundary.point_loss(square.roll(1, 1) + T([3, 0]), square).item() == pytest.approx(2.5 / 2)
    assert boundary.energy_loss(T([[4], [2], [3], [0.005]])).item() == pytest.approx((2 + 3 + 1) / 3)


def test_points_attend_along_their_own_boundary_only():
    torch.manual_seed(0)
    step, values, points = boundary.Deformation(4, 16, 1), torch.randn(2, 20, 4), torch.randn(2, 20, 2)
    torch.nn.init.normal_(step.move[-1].weight, std=0.1)
    changed = values.clone()
    changed[0, 0] += 3
    moved = (step(values, points) - step(changed, points)).abs().sum(2)
    assert moved[0, 19] > 0 and not moved[1].any()


@pytest.mark.parametrize("boxes", [[], [(8, 8, 80, 24), (8, 40, 60, 70)]])
def test_textbpn_trains_every_parameter_with_text_or_without(boxes):
    detector = BoundaryDetector()
    sum(boundary_losses(detector, scene(*boxes)).values()).backward()
    assert all(p.grad.isfinite().all() for p in detector.parameters() if p.requires_grad)


@pytest.mark.parametrize("outline", OUTLINES)
def test_each_outline_runs_in_the_pipeline(outline):
    shipped, recognizer = build_halves(read_halves(["shipped"]))
    detector = BoundaryDetector(outline).eval()
    detector.load_state_dict(shipped.state_dict(), strict=False)
    page = module_pipeline(detector, recognizer, Settings()).spot(np.asarray(render([(40, 40, "Main Street")])))
    assert page.text == ("" if outline == "textbpn" else "Main Street")  # Untrained priors propose nothing.


@pytest.mark.parametrize(
    ("config", "loss"),
    [
        ("CRNN/configs/crnn", "total_loss"),
        ("CRNN/configs/rare", "total_loss"),
        ("SIGA/configs/siga_no_boxes", "loss_glyph"),
        ("TextBPN/configs/textbpn", "loss_energy"),
        ("TextBPN/configs/one_head", "loss_shape"),
    ],
)
def test_the_configs_train(train_net, config, loss):
    options = [*SMALL_SCENES, "model.detector.pretrained=False"] if "TextBPN" in config else SMALL_CROPS
    assert loss in train_net(f"../projects/{config}", *options, "train.max_iter=2", "dataloader.test=null")


def test_a_pretrained_encoder_starts_a_recognizer_and_stays_frozen(train_net, data_root, tmp_path):
    options = [f"dataloader.folder={data_root / 'ic15-train/images'}", "dataloader.train.crops.batch_size=4"]
    train_net("../projects/RCLSTR/configs/own_crops", *options, "train.max_iter=2")
    start = (tmp_path / "run").rename(tmp_path / "pretrained") / "model_final.pth"
    train_net("../projects/RCLSTR/configs/frozen", *SMALL_CROPS, f"train.init_checkpoint={start}", "train.max_iter=2")
    before, after = (read_halves([path])["recognizer"].state for path in (start, tmp_path / "run/model_final.pth"))
    assert [
        torch.equal(before[key], after[key]) for key in ("encoder.project.0.weight", "encoder.ctc_head.weight")
    ] == [True, False]
