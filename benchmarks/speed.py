"""Time HTS and RapidOCR on OpenVINO in one run. Needs `pip install rapidocr openvino` beside HTS."""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import hts
from hts.io.images import expand


def rapidocr() -> Callable[[str], object]:
    os.environ["CI"] = "true"  # Turns OpenVINO's telemetry off.
    from rapidocr import EngineType, RapidOCR

    engines = {f"{stage}.engine_type": EngineType.OPENVINO for stage in ("Det", "Cls", "Rec")}
    return RapidOCR(params={**engines, "Global.return_word_box": True, "Global.log_level": "error"})


def seconds_each(read: Callable[[str], object], files: list[str]) -> float:
    """With the model loaded and warm, and decoding included."""
    read(files[0])
    start = time.perf_counter()
    for file in files:
        read(file)
    return (time.perf_counter() - start) / len(files)


def command_seconds(files: list[str], model: str | None) -> float:
    """A whole `hts spot` process, from its start to its exit."""
    command = [str(Path(sys.executable).with_name("hts")), "spot", *files, "--format", "json"]
    start = time.perf_counter()
    subprocess.run(command + (["--model", model] if model else []), check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+", type=Path, help="folders that hold `images/`")
    parser.add_argument("--every", type=int, default=1, help="time only every n-th image")
    parser.add_argument("--model", help="a model folder; default: the shipped one")
    args = parser.parse_args()
    spotter, peer = hts.Spotter(args.model), rapidocr()
    print("| Set | Images | RapidOCR | `Spotter` | `hts spot` |\n|---|---|---|---|---|")
    for dataset in args.datasets:
        files = list(map(str, expand(dataset / "images")))[:: args.every]
        theirs = seconds_each(peer, files)
        ours = seconds_each(spotter, files), command_seconds(files, args.model) / len(files)
        cells = " | ".join(f"{1000 * seconds:.0f} ms ({theirs / seconds:.1f}×)" for seconds in ours)
        print(f"| {dataset.name} | {len(files)} | {1000 * theirs:.0f} ms | {cells} |", flush=True)
    cold = statistics.median(command_seconds(files[:1], args.model) for _ in range(3))
    print(f"\n`hts spot` on {Path(files[0]).name} alone: {cold:.2f} s")


if __name__ == "__main__":
    main()
