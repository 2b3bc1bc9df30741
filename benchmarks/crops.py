"""Folded accuracy on word crops, of the CTC draft, the decoder and the language model: python -m benchmarks.crops"""

import argparse
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.rendered import Renderer, Sample
from hts.arrays import Array
from hts.data.dataset import Dataset
from hts.data.hiertext import parse
from hts.evaluation.hiertext import fold
from hts.geometry import bezier
from hts.geometry.align import Pyramid
from hts.geometry.polygons import bounds
from hts.io.documents import read_json_rows
from hts.io.images import load_image
from hts.loading import load_pipeline
from hts.runtime.cores import available_cores
from hts.runtime.model_folder import SHIPPED, ModelFolder
from hts.runtime.onnx_engine import OnnxEngine
from hts.spotting.recognition.decoding import DraftRecognizer


class DraftEngine(OnnxEngine):
    """Keeps the decoder's boxes but not its classes, which leaves the greedy CTC reading."""

    def run(self, network: str, *inputs: Array) -> list[Array]:
        outputs = super().run(network, *inputs)
        return [inputs[1], *outputs[1:]] if network == "decoder" else outputs


def validation_words(folder: Path) -> Iterator[Sample]:
    """The words of a training set's validation split, each cut as its upright box, as people cut them."""
    for record in Dataset(folder, "val").records():
        pyramid = Pyramid(load_image(record["file_name"]))
        for word in (word for line in parse(record).lines for word in line.words):
            box = bounds(bezier.outline(word.sides))
            width, height = (box[2:] - box[:2]).round().clip(4).astype(int).tolist()
            yield pyramid.align(bezier.from_box(box), np.array([0, 0, 1, 1]), width, height), word.text


def labelled_crops(folder: Path) -> list[Sample]:
    if not (folder / "labels.jsonl").exists():
        return list(validation_words(folder))
    return [(load_image(folder / row["image"]), row["text"]) for _, row in read_json_rows(folder / "labels.jsonl")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="*", type=Path, help="with `labels.jsonl`, or training sets")
    parser.add_argument("--serials", type=int, default=0, metavar="N", help="also this many rendered serial numbers")
    parser.add_argument("--model", default=SHIPPED)
    args = parser.parse_args()
    model = ModelFolder.open(args.model)
    plain = load_pipeline(model, spelling=False)
    draft = replace(plain, recognizer=DraftRecognizer(DraftEngine(model, available_cores()), model.alphabet()))
    sets = {folder.name: labelled_crops(folder) for folder in args.datasets}
    if args.serials:
        renderer = Renderer(Path(os.environ.get("DETECTRON2_DATASETS", "datasets"), "synth"))
        sets["Serials"] = [renderer.serial() for _ in range(args.serials)]
        sets["Degraded serials"] = [renderer.serial(degraded=True) for _ in range(args.serials)]
    print("| Set | Crops | CTC draft | Decoder | With the language model |\n|---|---|---|---|---|")
    for name, samples in sets.items():
        cells = []
        for pipeline in (draft, plain, load_pipeline(model)):
            pairs = zip(pipeline.read([image for image, _ in samples]), samples, strict=True)
            cells.append(f"{100 * np.mean([fold(line.text) == fold(text) for line, (_, text) in pairs]):.1f}")
        print(f"| {name} | {len(samples)} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
