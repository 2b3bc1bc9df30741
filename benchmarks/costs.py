"""A cold start, peak memory, crowded pages, word crops and the output formats. Linux only.

Run it from the repository's root as `python -m benchmarks.costs`, with RapidOCR installed as for `speed.py`.
"""

import argparse
import io
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import hts
from benchmarks.peers import rapidocr
from benchmarks.speed import COMMAND, seconds
from hts.io.formats import FORMATS
from hts.io.images import expand, load_image
from hts.io.pdf.text_layer import Sheet

# Without this package's imports, which would count against the peer.
PEER = """
import os, sys
os.environ["CI"] = "true"
from rapidocr import EngineType, RapidOCR
engines = {f"{stage}.engine_type": EngineType.OPENVINO for stage in ("Det", "Cls", "Rec")}
RapidOCR(params={**engines, "Global.return_word_box": True, "Global.log_level": "error"})(sys.argv[1])
"""
# A child inherits its parent's peak, so a small process stands between.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)
"""


def median_ms(job: Callable[[], object], repeats: int = 3) -> float:
    return 1000 * statistics.median(seconds(job) for _ in range(repeats))


def peak(*command: str | Path) -> int:
    return int(subprocess.check_output([sys.executable, "-c", PEAK, *command]))


def typeset(count: int) -> Image.Image:
    """An A4 page at 200 dpi with `count` lines, of at most 100, in two columns."""
    page, rng = Image.new("L", (1654, 2339), "white"), Random(0)
    words = "the harbour market opens each morning and traders bring fresh bread from nearby farms".split()
    for index in range(count):
        place = 100 + 760 * (index // 50), 100 + 42 * (index % 50)
        ImageDraw.Draw(page).text(place, " ".join(rng.choices(words, k=6)), "black", ImageFont.load_default(28))
    return page


def processes(photo: str, folder: Path) -> None:
    commands: dict[str, list[str]] = {"HTS": COMMAND, "RapidOCR": [sys.executable, "-c", PEER]}
    Image.open(photo).resize((4000, 3000)).save(large := folder / "large.jpg", quality=90)
    for name, command in commands.items():
        cold = median_ms(partial(subprocess.run, [*command, photo], check=True, stdout=subprocess.DEVNULL), 5)
        print(f"{name}: {cold:.0f} ms cold on {Path(photo).name}, and {peak(*command, large)} MiB on it at 12 MP")
    page = typeset(10)
    for count in (20, 200):
        page.save(folder / "long.pdf", resolution=200, save_all=True, append_images=[page] * (count - 1))
        print(f"A PDF of {count} pages: {peak(*COMMAND, folder / 'long.pdf')} MiB", flush=True)


def crowding(spotter: hts.Spotter) -> None:
    for count in (10, 100):
        page = np.asarray(typeset(count).convert("RGB"))
        print(f"A page of {len(spotter(page).lines)} lines: {median_ms(partial(spotter, page)):.0f} ms")


def word_crops(spotter: hts.Spotter, folder: Path) -> None:
    peer, crops = rapidocr("openvino"), list(map(load_image, list(expand(folder))[::6]))
    peer(crops[0], use_det=False)  # Its recognizer loads on first use.
    from rapidocr.ch_ppocr_rec import TextRecInput

    for name, read in {"HTS": spotter.read, "RapidOCR": lambda images: peer.text_rec(TextRecInput(images))}.items():
        read(crops[:20])
        print(f"{name}: {1000 * seconds(read, crops) / len(crops):.2f} ms a crop, over {len(crops)}", flush=True)


def outputs(spotter: hts.Spotter, folder: Path) -> None:
    """PDF and drawing are timed without the encoding of their pictures."""
    images = list(map(load_image, list(expand(folder))[:8]))
    pages = list(map(spotter, images))
    jobs: dict[str, Callable[[], object]] = {name: partial(hts.write, pages, io.BytesIO(), name) for name in FORMATS}
    jobs["pdf"] = lambda: [Sheet(page, None).layer({" ": 1}) for page in pages]
    jobs["draw"] = lambda: list(map(hts.Page.draw, pages, images))
    spotting = median_ms(lambda: list(map(spotter, images)), 1)
    shares = ", ".join(f"{name} {median_ms(job) / spotting:.0%}" for name, job in jobs.items())
    print(f"{folder.parent.name}, as shares of the spotting time: {shares}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=Path, default=os.environ.get("DETECTRON2_DATASETS", "datasets"))
    root, spotter = parser.parse_args().datasets, hts.Spotter()
    with tempfile.TemporaryDirectory() as folder:
        processes(str(next(expand(root / "totaltext-test/images"))), Path(folder))
    crowding(spotter)
    word_crops(spotter, root / "iiit5k-test/images")
    for name in ("totaltext-test", "funsd-test", "pages-dev"):
        outputs(spotter, root / name / "images")


if __name__ == "__main__":
    main()
