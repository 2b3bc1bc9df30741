"""How near the pipeline is to its networks' limit: their FLOPs at the rate that the engine reaches on large inputs.

It needs PyTorch, to count the FLOPs. Images are decoded beforehand.
"""

import argparse
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from torch.utils.flop_counter import FlopCounterMode

from hts.arrays import Array
from hts.io.images import expand, load_image
from hts.modeling.engine import TorchEngine
from hts.modeling.weights import load_onto
from hts.runtime.cores import available_cores
from hts.runtime.model_folder import SHIPPED, ModelFolder
from hts.runtime.onnx_engine import OnnxEngine
from hts.spotting.detection.dense import DenseDetector
from hts.spotting.pipeline import Pipeline
from hts.spotting.recognition.decoding import DraftRecognizer


class Watched(OnnxEngine):
    calls: list[tuple[float, float, str, int]]  # Each one's start, end, network, and the size of its first input.

    def run(self, network: str, *inputs: Array) -> list[Array]:
        start, outputs = time.perf_counter(), super().run(network, *inputs)
        self.calls.append((start, time.perf_counter(), network, inputs[0].size))
        return outputs

    def busy(self) -> float:
        """The seconds during which any network was running."""
        starts, ends = np.array(sorted(call[:2] for call in self.calls)).T
        return float(np.diff(np.maximum.accumulate(ends), prepend=starts[0]).clip(max=ends - starts).sum())


def unit_costs(folder: ModelFolder, engine: Watched) -> dict[str, tuple[float, float]]:
    """FLOPs and seconds for each element of the first input, for the three networks that matter."""
    detector, recognizer = load_onto(folder, "cpu", None)
    counter = TorchEngine(detector.networks() | recognizer.networks())
    crops, frames = np.zeros((8, 32, 256), np.uint8), np.zeros((8, 22), int)
    features, log_probs = engine.run("encoder", crops)
    samples = {
        "dense": (np.zeros((1, 768, 1024, 3), np.uint8),),
        "encoder": (crops,),
        "decoder": (features, log_probs[:, :22], frames, frames),
    }
    costs = {}
    for name, inputs in samples.items():
        with FlopCounterMode(display=False) as flops:
            counter.run(name, *inputs)
        engine.run(name, *inputs)
        start = time.perf_counter()
        with ThreadPoolExecutor(1 if name == "dense" else engine.concurrency.batches) as pool:
            list(pool.map(lambda call: engine.run(call[0], *call[1:]), [(name, *inputs)] * 16))
        each = (time.perf_counter() - start) / 16
        print(f"{name}: {flops.get_total_flops() / each / 1e9:.0f} GFLOP/s")
        costs[name] = flops.get_total_flops() / inputs[0].size, each / inputs[0].size
    return costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+", type=Path, help="folders that hold `images/`")
    parser.add_argument("--every", type=int, default=1, help="time only every n-th image")
    args = parser.parse_args()
    engine = Watched(folder := ModelFolder.open(SHIPPED), available_cores())
    engine.calls = []
    halves = DenseDetector(engine, folder.settings), DraftRecognizer(engine, folder.alphabet(), folder.language_model())
    costs, pipeline = unit_costs(folder, engine), Pipeline(*halves, folder.settings, engine.concurrency)
    print("| Set | GFLOP an image | Limit, ms | Measured, ms | Outside the networks |\n|---|---|---|---|---|")
    for dataset in args.datasets:
        images = list(map(load_image, list(expand(dataset / "images"))[:: args.every]))
        engine.calls, start = [], time.perf_counter()
        for image in images:
            pipeline.spot(image)
        spent, sizes = time.perf_counter() - start, Counter[str]()
        for *_, name, size in engine.calls:
            sizes[name] += size
        flops, limit = sum(np.multiply(cost, sizes[name]) for name, cost in costs.items()) / np.full(2, len(images))
        cells = f"{flops / 1e9:.1f} | {1000 * limit:.0f} | {1000 * spent / len(images):.0f}"
        print(f"| {dataset.name} | {cells} | {1 - engine.busy() / spent:.0%} |", flush=True)


if __name__ == "__main__":
    main()
