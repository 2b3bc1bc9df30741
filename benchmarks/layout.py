"""Paragraphs, reading order and tables on rendered documents: python -m benchmarks.layout

Nothing is trained on these templates or fonts. It needs `pip install weasyprint`.
"""

import argparse
import os
import time
import timeit
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.documents import Document, render
from benchmarks.markup import KINDS
from benchmarks.rendered import Renderer
from benchmarks.text_scores import page_ratios, pooled
from hts.arrays import Array
from hts.evaluation.hiertext import score_pairs
from hts.io.hiertext import to_hiertext
from hts.loading import load_pipeline
from hts.page import Page
from hts.runtime.model_folder import SHIPPED, ModelFolder
from hts.spotting.layout.assembly import build_page
from hts.spotting.layout.lines import build_lines
from hts.spotting.pipeline import Pipeline
from hts.structures import TextLines

MEASURES = "paragraph F", "chars", "rows", "table_f"
COPIES = 10


def score(documents: Sequence[Document], pages: Sequence[Page]) -> dict[str, float]:
    pairs, ratios = [], []
    for document, page in zip(documents, pages, strict=True):
        size = {"image_width": page.width, "image_height": page.height}
        pairs.append(({"image_id": "", "paragraphs": document.paragraphs, **size}, to_hiertext(page, "")))
        ratios.append(page_ratios(document._asdict(), page))
    return pooled(ratios) | {"paragraph F": 100 * score_pairs(pairs, ["paragraph"])["paragraph"]["Det-Fscore"]}


def growth(pipeline: Pipeline, image: Array, lines: TextLines) -> float:
    """How many times as long layout takes on COPIES of a page, one below the other, as on one."""
    copies = TextLines.concatenate([replace(lines, curves=lines.curves + (0, n * len(image))) for n in range(COPIES)])
    jobs = partial(pipeline.group, lines, image), partial(pipeline.group, copies, np.tile(image, (COPIES, 1, 1)))
    one, many = (min(timeit.repeat(job, timer=time.thread_time, repeat=3, number=1)) for job in jobs)
    return many / one


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=SHIPPED)
    parser.add_argument("--pages", type=int, default=15, help="of each kind")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    renderer = Renderer(Path(os.environ.get("DETECTRON2_DATASETS", "datasets"), "synth"), args.seed)
    pipeline = load_pipeline(ModelFolder.open(args.model), threads=1)
    print(f"| Pages | {' | '.join(MEASURES)} | Layout's share of the time | At {COPIES} times the lines |")
    print("|---" * (len(MEASURES) + 3) + "|")
    for kind in KINDS:
        documents, pages, finding, grouping = [render(renderer, kind) for _ in range(args.pages)], [], 0.0, 0.0
        for document in documents:
            start, lines = time.thread_time(), pipeline.find(document.image)
            size = document.image.shape[1], document.image.shape[0]
            built = build_lines(lines, [size], pipeline.recognizer.alphabet, pipeline.settings)
            found = time.thread_time()
            pages.append(build_page(lines, built, size, pipeline.detector.group, document.image))
            finding, grouping = finding + found - start, grouping + time.thread_time() - found
        scores = score(documents, pages)
        cells = " | ".join(f"{scores[name]:.1f}" if name in scores else "" for name in MEASURES)
        share, ratio = grouping / (finding + grouping), growth(pipeline, document.image, lines)
        print(f"| {kind} | {cells} | {share:.1%} | {ratio:.1f}× |", flush=True)


if __name__ == "__main__":
    main()
