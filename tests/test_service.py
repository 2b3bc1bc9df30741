"""HTS as a guest in a long-lived process, and as a command among others."""

import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import ROOT, SIGN, encoded, render

import hts
from hts.runtime.cores import available_cores
from hts.runtime.model_folder import SHIPPED

COMMAND = [sys.executable, "-m", "hts", "spot"]


def test_eight_threads_get_what_one_does(spotter):
    pictures = [render([(20, 20, f"Gate {n}\nopens at {n}:30")], (300 + 37 * n, 160)) for n in range(8)]
    sources = [SIGN, *pictures, *(encoded(picture, "PDF", resolution=200) for picture in pictures)] * 2
    alone = hts.Spotter(threads=1)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(spotter, sources)) == list(map(alone, sources))


def test_importing_and_calling_leave_no_trace(tmp_path):
    render([(20, 20, "Gate")]).save(tmp_path / "a.pdf")
    program = f"""
import logging, os, sys, warnings
import numpy, PIL.Image
sys.addaudithook(lambda event, _: event.startswith("socket.") and os._exit(9))
def state():
    return logging.root.level, logging.root.handlers[:], logging.root.manager.disable, PIL.Image.MAX_IMAGE_PIXELS
before = state()
import hts
pages = list(hts.Spotter().pages([{str(SIGN)!r}, "a.pdf"]))
pages[0].draw()
hts.write(pages, "out.pdf")
assert state() == before and all(page.words for page in pages)
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_quietly_and_keeps_the_earlier_result(tmp_path, sent):
    (result := tmp_path / "out.txt").write_text("earlier")
    process = subprocess.Popen(
        [*COMMAND, *[SIGN] * 500, "-o", result],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while process.poll() is None and len(list(tmp_path.iterdir())) < 2:
        time.sleep(0.01)
    process.send_signal(sent)
    assert (process.communicate()[1], process.returncode) == (b"", 128 + sent)
    assert list(tmp_path.iterdir()) == [result] and result.read_text() == "earlier"


def test_a_closed_pipe_ends_quietly():
    process = subprocess.Popen([*COMMAND, *[SIGN] * 500], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert process.stdout.readline() == b"HARBOUR BAKERY\n"
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.parametrize("options", [{}, {"compression": "tiff_lzw"}])
def test_a_corrupt_file_gives_one_line_and_replaces_nothing(tmp_path, options):
    content = encoded(render([(20, 20, "Gate")]), "TIFF", **options)
    (file := tmp_path / "a.tif").write_bytes(content[: len(content) // 2])
    (result := tmp_path / "out.txt").write_text("earlier")
    done = subprocess.run([*COMMAND, file, "-o", result], capture_output=True, text=True)
    assert done.returncode == 1 and done.stderr.startswith(f"hts: {file}: ") and done.stderr.count("\n") == 1
    assert result.read_text() == "earlier"


def test_a_child_forked_after_a_call_reads_and_exits():
    program = f"""
import os, sys, hts
spotter = hts.Spotter(threads=2)
def read():
    return [*spotter.pages([{str(SIGN)!r}] * 3), hts.spot({str(SIGN)!r})]
before = read()
for reads in (True, False):
    if not (child := os.fork()):
        sys.exit(reads and read() != before)
    assert os.waitpid(child, 0)[1] == 0
"""
    assert subprocess.run([sys.executable, "-W", "ignore", "-c", program], timeout=120).returncode == 0


@pytest.mark.parametrize("engine", ["onnx", "torch"])
def test_a_folder_of_links_loads_and_is_never_needed_again_even_by_a_pickle(tmp_path, engine):
    blobs = shutil.copytree(SHIPPED, tmp_path / "blobs")
    (model := tmp_path / "model").mkdir()
    for file in blobs.iterdir():
        (model / file.name).symlink_to(file)
    spotter = hts.Spotter(model, engine=engine, threads=2)
    shutil.rmtree(blobs)
    pages = list(spotter.pages([SIGN] * 3))
    assert pages[0].lines[0].text == "HARBOUR BAKERY"
    assert pages == [pickle.loads(pickle.dumps(spotter))(SIGN)] * 3


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({"cpu.max": "max 100000"}, 8),
        ({"cpu.max": "150000 100000"}, 2),
        ({"pod/cpu.max": "50000 100000", "pod/app/cpu.max": "max 100000"}, 1),
        ({"cpu/cpu.cfs_quota_us": "300000", "cpu/cpu.cfs_period_us": "100000"}, 3),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
    ],
)
def test_the_default_threads_honour_a_cpu_quota(tmp_path, monkeypatch, files, cores):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(8), raising=False)
    for name, content in (files | {"own": "0::/pod/app"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content + "\n")
    assert available_cores(tmp_path, tmp_path / "own") == cores


def test_the_ray_example_on_a_local_cluster_of_two_workers(tmp_path):
    (tmp_path / "in").mkdir()
    for number in range(6):
        render([(20, 20, f"Gate {number + 1}0")]).save(tmp_path / f"in/{number}.png")
    (tmp_path / "in/bad.png").write_text("no picture")
    program = f"""
import ray
from examples.ray_data import spot_all
ray.init(address="local", num_cpus=3, include_dashboard=False, object_store_memory=10**8, _node_ip_address="127.0.0.1")
spot_all({str(tmp_path / "in")!r}, {str(tmp_path / "out")!r}, workers=2)
"""
    environment = os.environ | {"RAY_USAGE_STATS_ENABLED": "0", "PYTHONPATH": str(ROOT)}
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True, timeout=240)
    assert done.returncode == 0, done.stderr[-2000:]
    rows = [json.loads(row) for file in (tmp_path / "out").iterdir() for row in file.read_text().splitlines()]
    assert sorted(row["text"] for row in rows) == ["", *(f"Gate {number + 1}0" for number in range(6))]
    assert [row["error"] for row in rows if row["path"].endswith("bad.png")] == [
        "<bytes>: not an image in a known format"
    ]
    assert all(hts.Page.from_dict(json.loads(row["page"])).text == row["text"] for row in rows if row["text"])
