"""Model folders, checkpoints and results that commit 4ece2c2 wrote, at format version 1.

`released/version-1.tar.xz` holds what that commit's code saved for very small networks, and what they gave.
"""

import io
import json
import subprocess
import tarfile

import numpy as np
import pytest
import torch
from conftest import ROOT, SIGN, hts_command

import hts
from hts.modeling.weights import build_halves, read_halves
from hts.runtime.model_folder import ModelFolder
from hts.runtime.onnx_engine import OnnxEngine


@pytest.fixture
def released(tmp_path):
    with tarfile.open(ROOT / "tests/released/version-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def test_a_model_folder_gives_what_it_gave_on_both_engines_and_once_exported_again(released):
    folder, expected = ModelFolder.open(released / "model"), np.load(released / "expected.npz")
    assert (folder.settings.first_pass_side, folder.settings.min_affinity, folder.settings.calibration[0]) == (
        576,
        0.4,
        -2.258,
    )
    assert len(folder.language_model().tables["LATIN"].known) == 5
    assert hts_command("export", released / "model", "-o", released / "again") == 0
    assert ModelFolder.open(released / "again").settings == folder.settings
    recognizer = build_halves(read_halves([released / "model"]))[1].as_recognizer(None)
    for engine in (OnnxEngine(folder, 1), OnnxEngine(ModelFolder.open(released / "again"), 1), recognizer.engine):
        features, log_probs = engine.run("encoder", expected["crops"])
        frames = np.array([[1, 5, 9]])
        found = engine.run("decoder", features, log_probs[:, frames[0]], frames, frames % 5)[0]
        assert np.allclose(found, expected["decoded"], atol=1e-3)


def test_a_model_with_the_first_releases_calibration_opens(released):
    description = json.loads((file := released / "model/model.json").read_bytes())
    description["settings"]["calibration"] = [0, 1, 0, 0, 0]
    file.write_text(json.dumps(description))
    assert list(ModelFolder.open(file.parent).settings.calibration) == [0, 1, 0, 0, 0, 0, 0]


def test_the_model_that_was_shipped_reads_the_example(tmp_path):
    done = subprocess.run(["git", "archive", "4ece2c2:hts/weights"], cwd=ROOT, capture_output=True)
    if done.returncode:
        pytest.skip("the project's history is absent")
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
        archive.extractall(tmp_path, filter="data")
    for engine in ("onnx", "torch"):
        assert hts.Spotter(tmp_path, engine=engine)(SIGN).text.startswith("HARBOUR BAKERY\n\nFresh bread and coffee\n")


def test_a_checkpoint_exports_whole(released):
    assert hts_command("export", released / "run/model_final.pth", "-o", released / "paper") == 0
    saved, halves = torch.load(released / "run/model_final.pth")["model"], read_halves([released / "paper"])
    assert halves["detector"].settings["size"] == 64
    assert sum(len(half.state) for half in halves.values()) == len(saved)
    before, after = (
        saved["recognizer.layers.0.look.key.weight"],
        halves["recognizer"].state["layers.0.cross_attention.key.weight"],
    )
    assert torch.equal(before.half(), after)
    assert hts.Spotter(released / "paper")(SIGN).width == 1100


def test_a_run_resumes(released, train_net, data_root):
    options = [*(released / "run/overrides.txt").read_text().split(), f"dataloader.folder={data_root / 'ic15-train'}"]
    assert "Starting training from iteration 2" in train_net("paper/overfit", "--resume", *options, "train.max_iter=3")


def test_a_result_opens_whole_and_its_vertical_lines_are_known(released):
    saved = json.loads((released / "result.json").read_bytes())
    page = hts.Page.from_dict(saved)
    assert [(line.text, line.vertical) for line in page.lines] == [("HOTEL", True), ("Main gate", False)]
    added = "vertical", "unread", "dpi", "tables"
    written = json.dumps(page.to_dict())
    assert json.loads(written, object_hook=lambda x: {k: v for k, v in x.items() if k not in added}) == saved


def test_a_later_format_is_refused_by_name(released):
    file = released / "model/model.json"
    file.write_text(json.dumps(json.loads(file.read_bytes()) | {"format_version": 99}))
    with pytest.raises(hts.ModelError, match="format 99"):
        hts.Spotter(file.parent)
