"""The paper's configuration."""

import json
import math
import subprocess
import sys
from dataclasses import replace
from random import Random

import numpy as np
import pytest
import torch
from conftest import ROOT, hts_command
from detectron2.config import LazyConfig, instantiate
from fakes import box, lines_at

import hts
from hts.alphabet import BLANK
from hts.data.labels import ImageLabel
from hts.data.mix import Source
from hts.data.synth.scenes import Scenes
from hts.data.whole_scenes import WholeScenes
from hts.evaluation import evaluate_hiertext
from hts.geometry import bezier
from hts.modeling.l2c2w.stepwise import StepwiseRecognizer
from hts.modeling.udp import unified_losses as losses
from hts.modeling.udp.unified_lines import UnifiedLineDetector, around_mask
from hts.modeling.udp.unified_outputs import BACKGROUND_CLASS, TEXT
from hts.runtime.model_folder import ModelFolder
from hts.spotting.settings import PAPER_SETTINGS
from hts.training.overrides import apply_overrides


def test_dice_by_hand():
    overlap = losses.dice(torch.tensor([[1, 0.5, 0], [0, 0.5, 1]]), torch.tensor([0, 0, 1]), 2)
    assert torch.allclose(overlap, torch.tensor([[3 / 3.25, 0], [1 / 3.25, 2 / 2.25]]))


def test_matching_is_optimal_and_the_pq_loss_by_hand():
    probs = torch.tensor([[0.2, 0.4, 0.4], [0.2, 0.4, 0.4], [0.8, 0.1, 0.1]])
    overlap = torch.tensor([[0.9, 0.8], [0.7, 0.1], [0, 0]])  # Taking the best pair first would give 1.0, not 1.5.
    loss, queries, truths = losses.pq_loss(probs.log(), overlap, torch.tensor([TEXT, BACKGROUND_CLASS]))
    assert (queries.tolist(), truths.tolist()) == ([0, 1], [1, 0])
    assert loss.item() == pytest.approx((0.75 * -1.5 * (0.4 + math.log(0.4)) - 0.25 * math.log(0.8)) / 3)


def test_the_instance_and_affinity_losses_by_hand():
    miss = math.log(1 + math.exp(-1 / 0.3))
    assert losses.instance_loss(torch.eye(2), torch.arange(2), 2).item() == pytest.approx(miss, rel=1e-4)
    loss = losses.affinity_loss(torch.tensor([1.0, 1, 1, 0]), torch.tensor([True, True, True, False]))
    assert loss.item() == pytest.approx(0.25 * miss + 0.75 * math.log(2))


def test_lines_are_joined_above_a_raw_cosine_of_one_half():
    angles = np.radians([0, 55, 120])
    lines = lines_at(*[box(0, 0, 9, 9)] * 3, embeddings=np.c_[np.cos(angles), np.sin(angles)])
    assert UnifiedLineDetector(None, 0, PAPER_SETTINGS).group(lines) == [[0, 1], [2]]


def test_a_mask_gives_the_rectangle_round_it():
    mask = np.zeros((20, 40), bool)
    mask[5:10, 4:35] = True
    assert bezier.size(around_mask(mask)) == pytest.approx((120, 16))


def test_stepwise_decoding_follows_its_own_output_and_stops():
    torch.manual_seed(0)
    model = StepwiseRecognizer("abc", blocks=1, filters=8, width=16, encoder_layers=1).eval()
    crops = np.random.default_rng(0).integers(0, 255, (3, 40, 60), np.uint8)
    model.class_head.bias.data[BLANK] = -9
    for crop, classes in zip(crops, (found.classes for found in model.recognize(crops)), strict=True):
        forced = model(model.encode(torch.tensor(crop[None])), torch.tensor([[BLANK, *classes[:-1]]]))[0]
        assert len(classes) == 15 and forced[0].argmax(-1).tolist() == classes.tolist()
    model.class_head.bias.data[BLANK] = 9
    assert [len(found.classes) for found in model.recognize(crops)] == [0] * 3


@pytest.mark.parametrize(
    ("outline", "unit", "expected"),
    [("lsdm", "line", 8), ("direct", "line", 6), ("mask", "line", 5), ("lsdm", "word", 8)],
)
def test_each_ablation_trains_every_parameter_with_text_or_without(assets, outline, unit, expected):
    cfg = LazyConfig.load(str(ROOT / "configs/paper/overfit.py"))
    model = instantiate(apply_overrides(cfg, [f"model.detector.outline={outline}"]).model)
    image, label = Scenes(assets, 224)(Random(3))
    for truth in (label, ImageLabel([])):
        [batch] = next(WholeScenes([Source(lambda _, t=truth: (image, t))], 2, 224, (1, 1), 1, unit=unit)(Random(0)))
        assert len(batch.lines[0].curves) == sum(len(x.words) if unit == "word" else 1 for x in truth.lines)
        model.zero_grad()
        sum((found := model.detector_criterion(model.detector, batch)).values()).backward()
        assert len(found) == expected
        assert all(parameter.grad.isfinite().all() for parameter in model.detector.parameters())
    model.detector.class_head[-1].bias.data[TEXT] = 9
    model.detector.mask_head[-1].weight.data *= 50
    assert model.eval()([{"image": image}])[0]["page"].width == 224


def test_the_reduced_copy_learns_and_exports(train_net, data_root, tmp_path):
    options = [f"dataloader.folder={data_root / 'totaltext-train'}", "model.detector.size=128", "train.log_period=20"]
    assert "H_PQ" in train_net("paper/overfit", *options, "train.max_iter=200")
    first, *_, last = (row for row in map(json.loads, (tmp_path / "run/metrics.json").open()) if "loss_pq" in row)
    assert [name for name in first if name.startswith("loss_") and last[name] >= first[name]] == []

    # Exported, it takes nothing from the shipped model, and reads without detectron2 what it read in train_net.py.
    assert hts_command("export", "shipped", tmp_path / "run/model_final.pth", "-o", tmp_path / "model") == 0
    folder = ModelFolder.open(tmp_path / "model")
    assert replace(folder.settings, calibration=tuple(folder.settings.calibration)) == PAPER_SETTINGS
    assert list(folder.files) == ["weights.safetensors"]
    config = (tmp_path / "run/config.yaml").read_bytes()
    train_net("paper/overfit", "--eval-only", "--resume", *options)
    assert (tmp_path / "run/config.yaml").read_bytes() == config
    program = "import sys, hts.cli; sys.modules['detectron2'] = None; sys.exit(hts.cli.main())"
    command = ["spot", data_root / "totaltext-train/images", "--model", tmp_path / "model", "--format=hiertext"]
    subprocess.run([sys.executable, "-c", program, *command, "-o", tmp_path / "spotted.json"], check=True)
    truth, logged = data_root / "totaltext-train/gt.json.gz", json.loads((tmp_path / "run/scores.json").read_bytes())
    for name, slack in (("run/predictions.json", 1e-6), ("spotted.json", 5)):  # Exported matrices are rounded.
        score = 100 * evaluate_hiertext(truth, tmp_path / name)["line"]["Det-Fscore"]
        assert score == pytest.approx(logged["line"]["Det_Fscore"], abs=slack)
    with pytest.raises(hts.ModelError, match="no ONNX graphs"):
        hts.Spotter(tmp_path / "model", engine="onnx")


def test_the_full_networks_take_a_step_on_a_smaller_picture(train_net, hiertext):
    options = ["model.detector.size=256", "dataloader.train.crops.columns=320", "dataloader.train.num_workers=0"]
    assert "loss_giou" in train_net(
        "paper/hts", *options, "train.init_checkpoint=''", "train.max_iter=1", "dataloader.test=null"
    )
