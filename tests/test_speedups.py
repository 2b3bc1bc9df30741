"""What makes HTS fast must not change what it reads."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
import torch
from conftest import SIGN, encoded, hts_command, render

import hts
from hts.export.quantize import QUANTIZED
from hts.io.images import load_image
from hts.modeling import engine
from hts.modeling.dynamic_batching import DynamicBatcher
from hts.runtime.model_folder import SHIPPED
from hts.runtime.onnx_engine import onnxruntime
from hts.spotting.detection import dense

CARDS = [np.asarray(render([(20, 30, f"Gate {11 * n}")], (256, 96))) for n in range(1, 9)]


def test_pages_read_side_by_side_equal_those_read_alone(spotter):
    images = [*CARDS, load_image(SIGN), *CARDS[:2]]
    assert list(hts.Spotter(threads=3).pages(images)) == list(map(spotter, images))


def test_an_unreadable_file_raises_in_its_turn():
    found = []
    with pytest.raises(hts.ImageError, match="empty"):
        found.extend(page.text for page in hts.Spotter(threads=2).pages([*CARDS[:4], b"", CARDS[4]]))
    assert found == ["Gate 11", "Gate 22", "Gate 33", "Gate 44"]


def test_a_generator_may_reuse_its_array():
    frame = np.empty_like(CARDS[0])

    def frames():
        for card in CARDS[:4]:
            frame[:] = card
            yield frame

    assert [page.text[-2:] for page in hts.Spotter(threads=2).pages(frames())] == ["11", "22", "33", "44"]
    assert [line.text[-2:] for line in hts.Spotter().read(x[30:72, 10:140] for x in frames())] == [
        "11",
        "22",
        "33",
        "44",
    ]


def test_calls_that_wait_together_share_a_batch_and_an_error():
    sizes, turn = [], threading.Lock()

    def forward(x):
        sizes.append(len(x))
        return [x.reshape(len(x), 2) * 2]

    batcher = DynamicBatcher(forward, turn)
    inputs = [torch.full((n, 2), n) for n in (1, 2, 3)] + [torch.ones(2, 5)] * 2
    with ThreadPoolExecutor(5) as pool, turn:
        futures = [pool.submit(batcher, x) for x in inputs]
        while sum(map(len, list(batcher._waiting.values()))) < 5:
            time.sleep(0.01)
    assert sorted(sizes) == [4, 6]
    assert all(torch.equal(future.result()[0], 2 * x) for future, x in zip(futures[:3], inputs, strict=False))
    assert all(isinstance(future.exception(), RuntimeError) for future in futures[3:])


def test_the_gpus_path_reads_the_same_on_a_cpu(spotter, monkeypatch):
    monkeypatch.setattr(engine, "is_accelerated", lambda module: True)
    accelerated = hts.Spotter(engine="torch")
    for page, expected in zip(accelerated.pages(CARDS[:4]), map(spotter, CARDS), strict=False):
        assert page.text == expected.text
        assert np.allclose(page.words[0].polygon, expected.words[0].polygon, atol=1)
    monkeypatch.setattr(dense, "TILE_SIDE", 128 + 2 * dense.TILE_OVERLAP)
    assert accelerated(render([(20, 30, "Tiled view")], (420, 200))).text == "Tiled view"


def test_int8_gives_the_same_with_and_without_vnni():
    """`x64quantprecision` makes any x86 CPU use sums that cannot overflow, as one with VNNI always does."""
    for name in QUANTIZED:
        stored = onnx.load(SHIPPED / f"{name}.onnx").graph.initializer
        weights = [onnx.numpy_helper.to_array(t) for t in stored if t.data_type == onnx.TensorProto.INT8]
        assert 0 < 2 * 255 * max(np.abs(w.astype(int)).max() for w in weights) < 2**15
    crops, outputs = np.stack([card[34:66, :, 0] for card in CARDS]), []
    for exact in "01":
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.x64quantprecision", exact)
        outputs.append(onnxruntime.InferenceSession(SHIPPED / "encoder.onnx", options).run(None, {"crops": crops})[1])
    assert np.allclose(np.exp(outputs[0]), np.exp(outputs[1]), atol=0.01)


def test_an_int8_export_reads_the_same_and_needs_enough_text(spotter, tmp_path, capsys):
    rows = [(20 + 300 * (n % 2), 20 + 50 * (n // 2), f"Platform {n} for the north") for n in range(16)]
    for name in "abcd":
        (tmp_path / f"{name}.png").write_bytes(encoded(render(rows, (640, 440), 18)))
    assert hts_command("export", "shipped", "-o", tmp_path / "model", "--int8", tmp_path / "a.png") == 1
    assert "at least 50 lines" in capsys.readouterr().err and not (tmp_path / "model").exists()
    assert hts_command("export", "shipped", "-o", tmp_path / "model", "--int8", tmp_path) == 0
    assert hts.Spotter(tmp_path / "model")(tmp_path / "a.png").text == spotter(tmp_path / "a.png").text


def test_small_print_is_found_in_one_whole_pass_with_its_heading(spotter, monkeypatch):
    rows = [(60, 200 + 22 * n, f"Order {100 + n} left the north depot on time") for n in range(30)]
    image = render(rows, (800, 1000), 10)
    image.paste(render([(0, 0, "Deliveries")], (500, 100), 72), (60, 50))
    scales, one_pass = [], dense.DenseDetector._one_pass
    monkeypatch.setattr(dense.DenseDetector, "_one_pass", lambda *a: scales.append((len(a[1]), a[2])) or one_pass(*a))
    page = spotter(image)
    assert (page.lines[0].text, len(page.lines)) == ("Deliveries", 31)
    (strip, first), *whole = scales
    assert strip < 200 and whole[0][1] > 1.3 * first
    assert sum(scale**2 for _, scale in whole[1:]) < 0.3 * whole[0][1] ** 2
