"""Resident memory over many images of mixed sizes, or time and peak memory as one image grows. Linux only."""

import argparse
import io
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random

from PIL import Image

import hts
from hts.io.images import expand

ONE_IMAGE = "import hts, sys; print(len(hts.spot(sys.argv[1]).words), open('/proc/self/status').read())"


def mebibytes(status: str, key: str) -> float:
    return int(status.split(f"{key}:")[1].split()[0]) / 1024


def over_many(files: list[str], count: int) -> None:
    """Each image is a file resized at random to between a half and one and a half times its size."""
    spotter, rng, samples = hts.Spotter(), Random(0), []
    print("| Images | Resident MiB, mean since the last row | Peak MiB |\n|---|---|---|")
    for done in range(1, count + 1):
        with Image.open(rng.choice(files)) as image:
            scale = rng.uniform(0.5, 1.5)
            resized = image.resize((round(scale * image.width), round(scale * image.height)), Image.Resampling.BILINEAR)
        resized.convert("RGB").save(buffer := io.BytesIO(), "JPEG")
        spotter(buffer.getvalue())
        samples.append(mebibytes(status := Path("/proc/self/status").read_text(), "VmRSS"))
        if done % (count // 5) == 0:
            print(f"| {done} | {sum(samples) / len(samples):.0f} | {mebibytes(status, 'VmHWM'):.0f} |", flush=True)
            samples = []


def by_size(file: str) -> None:
    print("| Megapixels | Words | Seconds | Peak MiB |\n|---|---|---|---|")
    with Image.open(file) as image, tempfile.TemporaryDirectory() as folder:
        for megapixels in (3, 12, 48, 200):
            scale = (1e6 * megapixels / image.width / image.height) ** 0.5
            size = round(scale * image.width), round(scale * image.height)
            image.resize(size, Image.Resampling.BILINEAR).convert("RGB").save(path := Path(folder, "large.jpg"))
            start = time.perf_counter()
            output = subprocess.check_output([sys.executable, "-c", ONE_IMAGE, path], text=True)
            seconds, peak = time.perf_counter() - start, mebibytes(output, "VmHWM")
            print(f"| {megapixels} | {output.split()[0]} | {seconds:.1f} | {peak:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", help="images, or folders of them")
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--by-size", action="store_true", help="enlarge the first image, with a process for each size")
    args = parser.parse_args()
    files = list(map(str, expand(args.paths)))
    by_size(files[0]) if args.by_size else over_many(files, args.count)


if __name__ == "__main__":
    main()
