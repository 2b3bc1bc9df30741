"""`train_net.py`, run as users run it, on synthetic stand-ins for the real sets."""

import os
import subprocess
import sys
from collections import Counter
from random import Random

import numpy as np
import pytest
import safetensors.numpy
import torch
from conftest import ROOT, SIGN, SMALL_CROPS, SMALL_SCENES

import hts
from hts.cli import main
from hts.data.batches import CropBatch
from hts.data.crop_batches import CropBatches
from hts.data.mix import Source
from hts.data.scene_batches import SceneBatches
from hts.data.synth.lines import PrintLines, SignLines
from hts.data.synth.pages import Pages
from hts.data.synth.scenes import Scenes
from hts.modeling.l2c2w.losses import WEIGHTS as RECOGNIZER_LOSSES
from hts.modeling.udp.losses import WEIGHTS as DETECTOR_LOSSES
from hts.modeling.weights import build_halves, read_halves
from hts.runtime.model_folder import SHIPPED, WEIGHTS
from hts.training.checkpoints import Description
from hts.training.meta_arch import HTS
from hts.training.optimizer import orthogonalise
from hts.training.reuse import reused


@torch.no_grad()
def losses_of(checkpoint, batches):
    model = HTS(*build_halves(read_halves([checkpoint]))).train()
    torch.manual_seed(0)
    steps = [model(batch) for batch in batches]
    return {name: float(sum(step[name] for step in steps)) for name in steps[0]}


def test_a_short_run_lowers_every_loss_resumes_and_exports(train_net, assets, tmp_path):
    # A new model's decoders have no drafts or proposals to get wrong yet, so the run starts from spoilt weights.
    model = HTS(*build_halves(read_halves(["shipped"])))
    torch.manual_seed(0)
    for parameter in model.parameters():
        if parameter.requires_grad and parameter.ndim > 1:
            parameter.data += 0.6 * parameter.data.std() * torch.randn_like(parameter)
    # Noise alone leaves these heads about as good as a short run makes them.
    queries, decoder = model.detector.queries, model.recognizer.decoder
    for head in (queries.classify, queries.location_head, queries.shape_head, decoder.box_head, decoder.margin_head):
        head[-1].bias.data += 3
    spoilt = tmp_path / "spoilt.pth"
    torch.save({"model": model.state_dict(), "description": Description(model).state_dict()}, spoilt)

    options = [*SMALL_SCENES, *SMALL_CROPS, f"train.init_checkpoint={spoilt}", "train.max_iter=80"]
    assert "Stopping at the time limit" in train_net("default/hts", *options, "train.minutes=0.02")
    stopped = torch.load(tmp_path / "run" / (tmp_path / "run/last_checkpoint").read_text())["iteration"]
    files = {file: file.read_bytes() for file in (tmp_path / "run").iterdir()}
    assert "pass --resume" in train_net("default/hts", *options, "optimizer.lr=1", fails=True)
    assert {file: file.read_bytes() for file in (tmp_path / "run").iterdir()} == files
    log = train_net("default/hts", "--resume", *options)
    assert f"Starting training from iteration {stopped + 1}" in log
    assert "H_PQ" in log
    assert list(tmp_path.glob("run/events.out.tfevents.*"))

    scenes = SceneBatches(
        [Source(Scenes(assets, 256), crops_per_picture=2), Source(Pages(assets, 256), crops_per_picture=2)], 12, 128
    )(Random(0))
    crops = CropBatches([Source(SignLines(assets)), Source(PrintLines(assets))], 2, 1024)(Random(0))
    batches = [next(scenes) + next(crops) for _ in range(8)]
    before, after = losses_of(spoilt, batches), losses_of(tmp_path / "run/model_final.pth", batches)
    assert set(before) == set(DETECTOR_LOSSES | RECOGNIZER_LOSSES)
    assert [name for name in before if after[name] >= before[name]] == []

    assert main(["export", str(tmp_path / "run/model_final.pth"), "-o", str(tmp_path / "model")]) == 0
    onnx, pytorch = (hts.Spotter(tmp_path / "model", engine=engine) for engine in ("onnx", "torch"))
    assert onnx(SIGN).text == pytorch(SIGN).text


@pytest.mark.parametrize(("half", "small"), [("detector", SMALL_SCENES), ("recognizer", SMALL_CROPS)])
def test_each_half_trains_alone_from_the_shipped_weights_in_mixed_precision(train_net, tmp_path, half, small):
    log = train_net(f"default/{half}", *small, "train.max_iter=2", "train.precision=bfloat16", "optimizer.lr=1e-3")
    assert "in torch.bfloat16" in log and "H_PQ" in log
    assert main(["export", str(tmp_path / "run/model_final.pth"), "-o", str(tmp_path / "model")]) == 1
    assert main(["export", "shipped", str(tmp_path / "run/model_final.pth"), "-o", str(tmp_path / "model")]) == 0
    before, after = (safetensors.numpy.load_file(folder / WEIGHTS) for folder in (SHIPPED, tmp_path / "model"))
    assert {key.split(".")[0] for key in before if not np.array_equal(before[key], after[key])} == {half}
    assert "HARBOUR" in hts.Spotter(tmp_path / "model")(SIGN).text


def test_eval_only_scores_the_shipped_weights(train_net):
    *_, names, values = (
        row.split("copypaste: ")[1]
        for row in train_net("default/hts", "--eval-only", "dataloader.test.dataset.split=all").splitlines()
        if "copypaste: " in row
    )
    assert dict(zip(names.split(","), map(float, values.split(",")), strict=True))["Bag_Fscore"] > 20


@pytest.mark.parametrize("shape", [(16, 64), (64, 16)])
def test_orthogonalise_evens_out_singular_values(shape):
    values = torch.linalg.svdvals(orthogonalise(torch.randn(3, *shape, generator=torch.Generator().manual_seed(0))))
    assert values.min() > 0.6 and values.max() < 1.3


def test_the_large_networks_take_steps_and_export(train_net, tmp_path):
    options = [*SMALL_SCENES, *SMALL_CROPS, "dataloader.train.num_workers=0", "model.detector.pretrained=False"]
    assert "loss_ctc" in train_net(
        "default/large", *options, "train.max_iter=3", "train.export=True", "dataloader.test=null"
    )
    assert sum(file.stat().st_size for file in (tmp_path / "run/model").iterdir()) < 60e6
    assert hts.Spotter(tmp_path / "run/model")(SIGN).width == 1100


def test_reused_batches_come_as_often_as_asked_and_their_boxes_follow_the_ink():
    def step(number):
        crops = torch.zeros(16, 32, 64, dtype=torch.uint8)
        crops[:, 8:24, 20:36] = 255
        boxes = torch.tensor([20.0, 8, 36, 24]).expand(16, 1, 4) / 32
        return [CropBatch(crops, torch.tensor([[number]]), torch.zeros(1), torch.zeros(1), boxes, boxes)]

    torch.manual_seed(0)
    batches = [batch for [batch] in reused(map(step, range(200)), 3, torch.device("cpu"))]
    assert Counter(Counter(int(batch.labels) for batch in batches).values()).most_common(1)[0][0] == 3
    assert len({batch.crops.numpy().tobytes() for batch in batches}) == len(batches) - 199
    for crop, box in zip(batches[-1].crops, 32 * batches[-1].chars[:, 0], strict=True):
        y, x = (crop > 127).nonzero().float().mean(0) + 0.5
        assert abs(x - box[::2].mean()) < 0.6 and abs(y - box[1::2].mean()) < 0.6


def test_a_step_of_the_gpus_config_waits_for_the_device_three_times(data_root):
    command = [sys.executable, "-m", "benchmarks.step", "--steps=1", "configs/default/gpu.py", *SMALL_SCENES]
    command += [*SMALL_CROPS, "dataloader.train.scenes.matched=2"]
    printed = subprocess.check_output(command, cwd=ROOT, env=os.environ | {"DETECTRON2_DATASETS": str(data_root)})
    assert b"Waits a step: {'hts.modeling.transfer.fetch': 3.0}" in printed
