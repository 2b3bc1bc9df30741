"""HierText's layout and oddities, fine-tuning, and runs that are killed, misconfigured or spread over processes."""

import argparse
import json
import pickle
import time
from multiprocessing.reduction import ForkingPickler
from random import Random

import numpy as np
import pytest
import torch
from conftest import ROOT, SIGN, SMALL_CROPS, SMALL_SCENES, box, hts_command, render
from detectron2.config import LazyConfig
from detectron2.data import DatasetCatalog, MetadataCatalog
from detectron2.utils import comm
from hiertext_like import line, paragraph

import hts
from hts.data.crop_batches import CropBatches
from hts.data.crops import Crop
from hts.data.dataset import Dataset
from hts.data.hiertext import parse
from hts.data.labels import ImageLabel, LineLabel
from hts.data.mix import Source
from hts.data.scene_batches import RealScenes, SceneBatches
from hts.geometry import bezier
from hts.modeling.l2c2w.recognizer import Recognizer
from hts.modeling.udp.detector import Detector
from hts.modeling.weights import load_half, read_checkpoint, read_halves
from hts.training.catalog import register_hiertext
from hts.training.checkpoints import WholeCheckpointer
from hts.training.launch import launch
from hts.training.meta_arch import HTS
from hts.training.optimizer import Muon
from hts.training.overrides import apply_overrides
from hts.training.trainer import Trainer


def test_hiertexts_oddities_become_lines_or_ignored_regions(hiertext):
    label = parse(hiertext.records()[0])
    found = {x.text: (x.paragraph, x.stacked, *(bezier.chord(x.curves) > 40).tolist()) for x in label.lines}
    assert found == {
        "second": (0, False, True, False),
        "first row": (0, False, True, False),
        "arch": (3, False, True, False),
        "HOTEL": (4, True, False, True),
        "B A R": (5, True, False, True),
        "turned": (6, False, False, True),
    }
    assert all(15 < bezier.size(x.curves)[1] < 24 for x in label.lines)
    assert len(label.ignored) == 4


def test_hiertext_is_registered_and_workers_share_its_labels(hiertext, data_root):
    for name in [name for name in DatasetCatalog if name.startswith("hiertext_")]:
        DatasetCatalog.remove(name)
        MetadataCatalog.remove(name)
    register_hiertext(data_root)
    assert [record["height"] for record in DatasetCatalog.get("hiertext_validation")] == [300] * 3
    scenes = RealScenes(hiertext)
    assert pickle.loads(ForkingPickler.dumps(scenes))._records[0].ctypes.data == scenes._records[0].ctypes.data


def test_hiertext_trains_in_two_processes_and_each_image_is_scored_once(hiertext, train_net):
    log = train_net("default/hiertext", "--num-gpus=2", *SMALL_SCENES, *SMALL_CROPS, "train.max_iter=2")
    assert "World size: 2" in log and log.count("Scores on") == 1 and "Scores on 3 images" in log


def test_bad_labels_name_the_file_and_the_image(tmp_path):
    entry = {"image_id": "x", "image_width": 9, "image_height": 9, "paragraphs": [paragraph(line(("a", [[0, 0]])))]}
    (tmp_path / "gt.json").write_text(json.dumps({"annotations": [entry]}))
    with pytest.raises(hts.LabelError, match=r"gt\.json: image x: .*fewer than three"):
        Dataset(tmp_path).records()


def replica(args):
    """The second process sees nothing legible."""
    rank = comm.get_rank()
    torch.manual_seed(rank)
    model = HTS(Detector(), Recognizer(channels=(8, 8, 8), width=16, encoder_layers=1))
    lines = [LineLabel("ab", bezier.from_box(np.array([5, y, 60, y + 14.0])), [], 0) for y in (10, 30)]
    picture = (
        np.asarray(render([(5, 8, "ab\nab")], (64, 64), 14)),
        ImageLabel(lines * (1 - rank), [np.array(box(0, 0, 9, 9))]),
    )
    text = "" if rank else "ab"
    crop = Crop(np.eye(32, 64, dtype=np.uint8), text, np.ones((len(text), 4)), np.ones((1 - rank, 4)))
    scenes = SceneBatches([Source(lambda _: picture)], 2, 64)(Random(rank))
    steps = (next(scenes) + [CropBatches([], 1, 64).collate([crop] * 2)] for _ in range(3))
    wrapped = torch.nn.parallel.DistributedDataParallel(model, broadcast_buffers=False)
    Trainer(wrapped, steps, Muon(model, 1e-2, 0.1), "float32", 5).train(0, 3)
    torch.save(model.state_dict(), args.folder / f"{rank}.pth")


def test_replicas_stay_equal_when_one_has_no_legible_text(tmp_path):
    launch(replica, argparse.Namespace(num_gpus=2, num_machines=1, machine_rank=0, folder=tmp_path), "cpu")
    first, second = (torch.load(tmp_path / f"{rank}.pth") for rank in range(2))
    assert all(torch.equal(first[key], second[key]) and first[key].isfinite().all() for key in first)


def test_a_killed_run_resumes_from_a_whole_checkpoint(train_net, tmp_path):
    options = [*SMALL_CROPS, "dataloader.test=null", "train.checkpointer={period:1,max_to_keep:1}"]
    process, pointer = train_net("default/recognizer", *options, wait=False), tmp_path / "run/last_checkpoint"
    while process.poll() is None and not (pointer.exists() and any(pointer.parent.glob(".*.partial"))):
        time.sleep(0.002)
    process.kill()
    process.wait()
    step = torch.load(pointer.with_name(pointer.read_text()))["iteration"] + 1
    log = train_net("default/recognizer", "--resume", *options, f"train.max_iter={step + 1}")
    assert f"Starting training from iteration {step}" in log
    assert not any(pointer.parent.glob(".*.partial"))


def test_a_failed_save_leaves_the_last_checkpoint(tmp_path):
    checkpointer = WholeCheckpointer(HTS(None, Recognizer()), str(tmp_path))
    checkpointer.save("model")
    with pytest.raises((pickle.PicklingError, AttributeError)):
        checkpointer.save("model", unsaveable=lambda: None)
    assert list(read_checkpoint(tmp_path / "model.pth")) == ["recognizer"]


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("train.max_itr=5", r"did you mean train\.max_iter"),
        ("trian.max_iter=5", r"did you mean train\.max_iter"),
        ("model.recognizer.widht=64", r"did you mean model\.recognizer\.width"),
        ("train.checkpointer={perod:1}", "has no perod"),
        ("train.max_iter=10k", "expected a number"),
        ("--resume", "flags go before"),
    ],
)
def test_a_misspelt_override_is_an_error(override, message):
    with pytest.raises(hts.Error, match=message):
        apply_overrides(LazyConfig.load(str(ROOT / "configs/default/hts.py")), [override])


def test_overrides_take_unlisted_arguments_and_any_letters():
    overrides = ["model.recognizer.width=64", "train.add_characters=жЖ№", "train.init_checkpoint=[shipped,a.pth]"]
    cfg = apply_overrides(LazyConfig.load(str(ROOT / "configs/default/hts.py")), overrides)
    assert (cfg.model.recognizer.width, cfg.train.add_characters, cfg.train.init_checkpoint[1]) == (64, "жЖ№", "a.pth")


def test_a_grown_alphabet_reads_as_before():
    saved = read_halves(["shipped"])["recognizer"]
    old, new = (Recognizer(**saved.settings | {"characters": saved.settings["characters"] + s}) for s in ("", "աբգ"))
    crop = torch.tensor(np.asarray(render([(4, 0, "Market 12")], (128, 32), 26).convert("L"))[None])
    for model in (old, new):
        load_half(model.eval(), "recognizer", saved)
    before, after = (model.encoder(crop)[1].exp() for model in (old, new))
    assert torch.allclose(before, after[..., :-3], atol=0.01)


@pytest.mark.parametrize("kind", ["icdar", "crops"])
def test_fine_tuning_takes_two_paths_and_grows_the_alphabet(train_net, tmp_path, kind):
    (own := tmp_path / "mes données").mkdir()
    for index in range(10):
        render([(10, 4, "Room 12")], (150, 48)).save(own / f"{index}.png")
        if kind == "icdar":
            (own / f"gt_{index}.txt").write_text("8,8,100,8,100,40,8,40,Room\n104,8,144,8,144,40,104,40,₿12")
    (tmp_path / "list.txt").write_text("\n".join(f"{index}.png\tRoom ₿12" for index in range(10)))
    labels = own if kind == "icdar" else tmp_path / "list.txt"
    assert hts_command("convert", kind, labels, "--images", own, "-o", tmp_path / "my set") == 0
    options = [f"dataloader.folder={tmp_path / 'my set'}", *SMALL_SCENES, *SMALL_CROPS, "train.max_iter=2"]
    log = train_net("default/finetune", *options, root=tmp_path / "nothing")
    assert {"icdar": "HierText protocol", "crops": "Word crops, %"}[kind] in log
    assert json.loads((tmp_path / "run/model/model.json").read_bytes())["recognizer"]["characters"].endswith("₿")
    assert "HARBOUR" in hts.Spotter(tmp_path / "run/model")(SIGN).text


def test_every_protocol_has_an_evaluator_whose_metrics_reach_the_log(train_net, data_root, tmp_path):
    log = train_net("eval/totaltext", "--eval-only", f"dataloader.folder={data_root / 'ic15-train'}")
    assert "copypaste: Task: Total-Text word-spotting, full lexicon" in log and "E2E_Fscore" in log
    render([(6, 0, "Exit")], (70, 40)).save(tmp_path / "a.png")
    (tmp_path / "labels.jsonl").write_text('{"image": "a.png", "text": "Exit"}')
    assert "copypaste: 100.0000,100.0000" in train_net("eval/crops", "--eval-only", f"dataloader.folder={tmp_path}")
