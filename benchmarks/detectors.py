"""One row of TextBPN's table: a trained detector's lines on Total-Text, alone and with the shipped recognizer.

Run it from the repository's root as `python -m benchmarks.detectors CONFIG train.init_checkpoint=FILE`.
"""

import argparse
import os
import time
from pathlib import Path

from detectron2.config import LazyConfig
from detectron2.utils.file_io import PathManager

from hts.data.dataset import Dataset
from hts.evaluation.entries import word_entry
from hts.evaluation.hiertext import score_pairs
from hts.geometry import bezier
from hts.io.hiertext import to_hiertext
from hts.io.images import load_image
from hts.loading import module_pipeline
from hts.modeling.weights import build_half, read_halves
from hts.spotting.pipeline import Pipeline
from hts.training.build import build_model
from hts.training.overrides import apply_overrides


def measure(pipeline: Pipeline, dataset: Dataset) -> dict[str, float]:
    alone, read, seconds = [], [], 0.0
    for record in dataset.records():
        image, name = load_image(record["file_name"]), record["image_id"]
        read.append((record, to_hiertext(pipeline.spot(image), name)))
        start, lines = time.process_time(), pipeline.detect(image)
        spent = time.process_time() - start
        outlines = bezier.outline(bezier.sample(lines.curves[lines.scores > 0.5], 10)).round().tolist()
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
    pipeline = module_pipeline(
        model.detector, build_half("recognizer", read_halves(["shipped"])), model.pipeline_settings
    )
    root = Path(os.environ.get("DETECTRON2_DATASETS", "datasets"))
    validation = measure(pipeline, Dataset(root / "totaltext-train", "val"))
    cells = {f"Validation {key}": validation[key] for key in ("Line F", "Word folded F")}
    cells |= measure(pipeline, Dataset(root / "totaltext-test"))
    print("| " + " | ".join(cells) + " |\n| " + " | ".join(f"{x:.1f}" for x in cells.values()) + " |")


if __name__ == "__main__":
    main()
