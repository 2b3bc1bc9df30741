"""Word-crop accuracy of the CTC draft, the decoder and spelling, comparing only letters and digits, without case."""

import argparse
import json
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from hts.arrays import Array
from hts.data.dataset import Dataset
from hts.data.hiertext import parse
from hts.evaluation.hiertext import fold
from hts.geometry import bezier
from hts.geometry.align import Pyramid
from hts.io.images import load_image
from hts.spotting.model_folder import SHIPPED, ModelFolder
from hts.spotting.onnx_engine import OnnxEngine
from hts.spotting.pipeline import Pipeline


class DraftEngine(OnnxEngine):
    """Keeps the decoder's boxes but not its classes, which leaves the greedy CTC reading."""

    def run(self, network: str, *inputs: Array) -> list[Array]:
        outputs = super().run(network, *inputs)
        return [inputs[1], *outputs[1:]] if network == "decoder" else outputs


def labelled_crops(folder: Path) -> Iterator[tuple[Array, str]]:
    """From `labels.jsonl`, or else the words of a training set's validation split, straightened."""
    if (folder / "labels.jsonl").exists():
        for row in map(json.loads, (folder / "labels.jsonl").read_text(encoding="utf-8").splitlines()):
            yield load_image(folder / row["image"]), row["text"]
        return
    for record in Dataset(folder, "val").records():
        pyramid = Pyramid(load_image(record["file_name"]))
        for line in parse(record).lines:
            for text, curves in [(word.text, bezier.fit(word.sides)) for word in line.words] or [
                (line.text, line.curves)
            ]:
                length, height = bezier.size(curves)
                yield pyramid.align(curves, np.array([0, 0, 1, 1]), max(8, round(float(32 * length / height)))), text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+", type=Path)
    parser.add_argument("--model", default=SHIPPED)
    args = parser.parse_args()
    model = ModelFolder.open(args.model)
    pipelines = [Pipeline(kind(model, None), model.alphabet, model.settings) for kind in (DraftEngine, OnnxEngine)]
    pipelines.append(Pipeline(pipelines[1].engine, model.alphabet, model.settings, model.spelling()))
    print("| Set | Crops | CTC draft | Decoder | With spelling | Time a crop |\n|---|---|---|---|---|---|")
    for folder in args.datasets:
        crops, texts = zip(*labelled_crops(folder), strict=True)
        cells = []
        for pipeline in pipelines:
            start = time.perf_counter()
            lines = pipeline.read(list(crops))
            each = (time.perf_counter() - start) / len(crops)
            cells.append(f"{100 * np.mean([fold(a.text) == fold(b) for a, b in zip(lines, texts, strict=True)]):.1f}")
        print(f"| {folder.name} | {len(crops)} | {' | '.join(cells)} | {1000 * each:.1f} ms |", flush=True)


if __name__ == "__main__":
    main()
