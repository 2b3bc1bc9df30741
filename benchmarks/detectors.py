"""One row of TextBPN's table: a trained detector's lines on Total-Text, alone and with the shipped recognizer.

Run it from the repository's root as `python -m benchmarks.detectors CONFIG train.init_checkpoint=FILE`.
"""

import argparse
import os
import time
from pathlib import Path

from detectron2.config import LazyConfig
from detectron2.utils.file_io import PathManager

from hts.arrays import Array
from hts.data.dataset import Dataset
from hts.evaluation.entries import word_entry
from hts.evaluation.hiertext import score_pairs
from hts.geometry import bezier
from hts.io.hiertext import to_hiertext
from hts.io.images import load_image
from hts.modeling.pipeline import ModulePipeline
from hts.modeling.weights import build_halves, read_halves
from hts.spotting.detection import Lines
from hts.training.overrides import apply_overrides
from hts.training.run import build_model


class Watched(ModulePipeline):
    calls: list[tuple[Lines, float]]  # What each detection found, and its CPU seconds.

    def detect(self, image: Array) -> Lines:
        start, lines = time.process_time(), super().detect(image)
        self.calls.append((lines, time.process_time() - start))
        return lines


def measure(pipeline: Watched, dataset: Dataset) -> dict[str, float]:
    alone, read, seconds = [], [], 0.0
    for record in dataset.records():
        pipeline.calls, name = [], record["image_id"]
        read.append((record, to_hiertext(pipeline.spot(load_image(record["file_name"])), name)))
        lines, spent = pipeline.calls[0]
        outlines = bezier.outline(bezier.sample(lines.curves[lines.chances[:, 0] > 0.5], 10)).round().tolist()
        alone.append((record, word_entry(name, [{"vertices": outline, "text": ""} for outline in outlines])))
        seconds += spent
    own, whole = score_pairs(alone, ["line"])["line"], score_pairs(read, ["word", "line"])
    return {
        "Line F": 100 * own["Det-Fscore"],
        "Tightness": 100 * own["Det-Tightness"],
        "Line F after reading": 100 * whole["line"]["Det-Fscore"],
        "Word folded F": 100 * whole["word"]["Folded-Fscore"],
        "CPU ms": 1000 * seconds / len(read),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config")
    parser.add_argument("overrides", nargs="*")
    args = parser.parse_args()
    PathManager.set_logging(False)
    model = build_model(apply_overrides(LazyConfig.load(args.config), args.overrides)).eval()
    assert model.detector is not None, "the config has no detector"
    pipeline = Watched(model.detector, build_halves(read_halves(["shipped"]))[1].eval(), model.pipeline_settings)
    root = Path(os.environ.get("DETECTRON2_DATASETS", "datasets"))
    validation = measure(pipeline, Dataset(root / "totaltext-train", "val"))
    cells = {f"Validation {key}": validation[key] for key in ("Line F", "Word folded F")}
    cells |= measure(pipeline, Dataset(root / "totaltext-test"))
    print("| " + " | ".join(cells) + " |\n| " + " | ".join(f"{x:.1f}" for x in cells.values()) + " |")


if __name__ == "__main__":
    main()
