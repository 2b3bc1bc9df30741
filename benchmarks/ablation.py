"""What each refinement gains and costs: python -m benchmarks.ablation

Each is switched off in turn, on the validation split and on rendered pictures in fonts that are never trained on.
"""

import argparse
import os
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from benchmarks import rendered
from benchmarks.accuracy import score_records
from benchmarks.crops import validation_words
from benchmarks.text_scores import bag_overlap, folded, pooled, text_ratios
from hts.arrays import Array
from hts.data.dataset import Dataset
from hts.io.images import load_image
from hts.loading import load_pipeline
from hts.runtime.model_folder import SHIPPED, ModelFolder
from hts.spotting.pipeline import REFINEMENTS, Pipeline

Measure = Callable[[Pipeline], float]


def on_validation(folder: Path, measure: str) -> Measure:
    records = Dataset(folder, "val").records()
    images = [load_image(record["file_name"]) for record in records]
    return lambda pipeline: score_records(records, list(map(pipeline.spot, images)))[measure]


def on_crops(samples: list[tuple[Array, str]]) -> Measure:
    def accuracy(pipeline: Pipeline) -> float:
        pairs = zip(pipeline.read([image for image, _ in samples]), samples, strict=True)
        return 100 * sum(folded(line.text) == folded(text) for line, (_, text) in pairs) / len(samples)

    return accuracy


def on_pages(samples: list[tuple[Array, str]]) -> Measure:
    return lambda pipeline: pooled([text_ratios(text, pipeline.spot(image).text) for image, text in samples])["chars"]


def on_cards(samples: list[tuple[Array, str]]) -> Measure:
    """F over whole lines."""

    def score(pipeline: Pipeline) -> float:
        pairs = ((text.splitlines(), [line.text for line in pipeline.spot(image).lines]) for image, text in samples)
        return pooled([{"f": bag_overlap(Counter(true), Counter(found))} for true, found in pairs])["f"]

    return score


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("refinements", nargs="*", default=REFINEMENTS, help="default: all")
    parser.add_argument("--model", default=SHIPPED)
    args = parser.parse_args()
    root, whole = Path(os.environ.get("DETECTRON2_DATASETS", "datasets")), load_pipeline(ModelFolder.open(args.model))
    photos, renderer = [root / "totaltext-train", root / "ic15-train"], rendered.Renderer(root / "synth")
    measures = {
        "Total-Text": on_validation(photos[0], "word Folded-Fscore"),
        "ICDAR 2015": on_validation(photos[1], "word Folded-Fscore"),
        "Receipts": on_validation(root / "sroie-train", "page Bag-Fscore"),
        "Word crops": on_crops([word for folder in photos for word in validation_words(folder)]),
        "Pages": on_pages([renderer.columns_page() for _ in range(16)]),
        "Cards": on_cards([renderer.card() for _ in range(500)]),
    }
    print(f"| Without | {' | '.join(measures)} | CPU seconds |\n" + "|---" * (len(measures) + 2) + "|")
    for left_out in ("nothing", *args.refinements):
        pipeline = replace(whole, refinements=[name for name in REFINEMENTS if name != left_out])
        start, cells = time.process_time(), [f"{measure(pipeline):.1f}" for measure in measures.values()]
        print(f"| {left_out} | {' | '.join(cells)} | {time.process_time() - start:.0f} |", flush=True)


if __name__ == "__main__":
    main()
