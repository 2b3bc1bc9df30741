"""One row of the companion projects' tables: a trained recognizer's accuracy on crops, and its time in PyTorch.

Run it from the repository's root as `python -m benchmarks.recognizers CONFIG train.init_checkpoint=FILE`.
"""

import argparse
import os
import time
from pathlib import Path

import numpy as np
from detectron2.config import LazyConfig
from detectron2.utils.file_io import PathManager
from torch import Tensor, nn

from benchmarks.crops import labelled_crops
from benchmarks.rendered import Renderer
from hts.arrays import Array
from hts.evaluation import crops
from hts.io.images import load_image
from hts.loading import module_pipeline
from hts.modeling.weights import build_half, read_halves
from hts.spotting.layout.assembly import crop_page
from hts.spotting.settings import Settings
from hts.training.build import build_model
from hts.training.overrides import apply_overrides

SETS = {"IIIT5K": "iiit5k-test", "SVT": "svt-test", "SVTP": "svtp-test", "CUTE": "cute80-test"}
Labelled = list[tuple[Array, crops.CropText]]


def all_sets(root: Path) -> dict[str, Labelled]:
    words = (pair for name in ("totaltext-train", "ic15-train") for pair in labelled_crops(root / name))
    sets = {"Validation": [(image, crops.CropText(text, None)) for image, text in words]}
    for name, folder in SETS.items():
        truths = crops.read_crop_texts(root / folder / "labels.jsonl")
        sets[name] = [(load_image(root / folder / "images" / file), truth) for file, truth in truths.items()]
    renderer = Renderer(root / "synth")
    serials = (renderer.serial() for _ in range(1000))
    return sets | {"Serials": [(image, crops.CropText(text, None)) for image, text in serials]}


def keep_draft(_decoder: nn.Module, inputs: tuple[Tensor, ...], outputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    return inputs[1], *outputs[1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config")
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--draft", action="store_true", help="score L2C2W's CTC draft in place of its decoder")
    args = parser.parse_args()
    PathManager.set_logging(False)
    recognizer = build_model(apply_overrides(LazyConfig.load(args.config), args.overrides)).recognizer
    assert recognizer is not None, "the config has no recognizer"
    if args.draft:
        recognizer.get_submodule("decoder").register_forward_hook(keep_draft)
    unused = build_half("detector", read_halves(["shipped"]))
    pipeline, cells = module_pipeline(unused, recognizer.eval(), Settings(refine=False)), {}
    for name, labelled in all_sets(Path(os.environ.get("DETECTRON2_DATASETS", "datasets"))).items():
        start = time.process_time()
        lines = pipeline.read([image for image, _ in labelled])
        seconds = time.process_time() - start
        pairs = [
            (truth, crops.from_page(crop_page(line, *image.shape[1::-1])))
            for (image, truth), line in zip(labelled, lines, strict=True)
        ]
        scores = crops.score_crops(pairs)[crops.NAME]
        cells[name] = f"{100 * scores['Folded-Accuracy']:.1f}"
        if name == "IIIT5K":
            more = {"Box IoU": f"{scores.get('Char-IoU', np.nan):.2f}", "CPU ms": f"{1000 * seconds / len(lines):.1f}"}
    cells |= more | {"Parameters": f"{sum(p.numel() for p in recognizer.parameters()) / 1e6:.1f}M"}
    print("| " + " | ".join(cells) + " |\n| " + " | ".join(cells.values()) + " |")


if __name__ == "__main__":
    main()
