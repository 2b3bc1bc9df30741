"""Time HTS and its peers on whole sets, in one run: python -m benchmarks.speed FOLDER..."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import hts
from benchmarks.peers import rapidocr
from hts.io.images import expand
from hts.runtime.cores import available_cores

COMMAND = [sys.executable, "-m", "hts", "spot"]
PEERS = ["rapidocr", "tesseract"]
Job = Callable[[list[str]], object]


def tesseract(files: list[str]) -> None:
    """One process a core, each with one thread and its share of the files."""

    def read(share: list[str]) -> None:
        with tempfile.NamedTemporaryFile("w", suffix=".txt") as listed:
            print(*share, sep="\n", file=listed, flush=True)
            environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
            subprocess.run(["tesseract", listed.name, "-", "tsv"], env=environment, check=True, capture_output=True)

    count = min(available_cores(), len(files))
    with ThreadPoolExecutor(count) as pool:
        list(pool.map(read, (files[start::count] for start in range(count))))


def one_by_one(read: Callable[[str], object]) -> Job:
    return lambda files: [bool(read(file)) for file in files]


def seconds(job: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    job(*arguments)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+", type=Path, help="folders that hold `images/`")
    parser.add_argument("--every", type=int, default=1, help="time only every n-th image")
    parser.add_argument("--model", help="a model folder; default: the shipped one")
    parser.add_argument("--device", default="cpu", help="of HTS, such as cuda; the peers stay on the CPU")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS, help="default: both")
    args = parser.parse_args()
    spotter = hts.Spotter(args.model, args.device)
    options = ["--format=json", f"--device={args.device}", *[f"--model={args.model}"] * bool(args.model)]
    jobs: dict[str, Job] = {
        "`spotter(image)`": one_by_one(spotter),
        "`spotter.pages`": lambda files: sum(1 for _ in spotter.pages(files)),
        "`hts spot`": lambda files: subprocess.run([*COMMAND, *files, *options], check=True, stdout=subprocess.DEVNULL),
    }
    if "rapidocr" in args.peers:
        jobs |= {f"RapidOCR, {name}": one_by_one(rapidocr(name.lower())) for name in ("OpenVINO", "ONNXRuntime")}
    if "tesseract" in args.peers:
        jobs["Tesseract"] = tesseract
    print("| Milliseconds an image | Images |", " | ".join(jobs), "|\n" + "|---" * (len(jobs) + 2) + "|")
    for number, dataset in enumerate(args.datasets):
        files = list(map(str, expand(dataset / "images")))[:: args.every]
        for job in jobs.values() if number == 0 else ():
            job(files[:2])  # Warm.
        cells = " | ".join(f"{1000 * seconds(job, files) / len(files):.0f}" for job in jobs.values())
        print(f"| {dataset.name} | {len(files)} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
