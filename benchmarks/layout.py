"""Paragraphs, reading order and tables on rendered documents: python -m benchmarks.layout

Nothing is trained on these templates or fonts. It needs `pip install weasyprint`.
"""

import argparse
import os
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.documents import Document, render
from benchmarks.markup import KINDS
from benchmarks.rendered import Renderer
from benchmarks.text_scores import page_ratios, pooled
from hts.evaluation.hiertext import score_pairs
from hts.io.hiertext import to_hiertext
from hts.loading import load_pipeline
from hts.page import Page
from hts.runtime.model_folder import SHIPPED, ModelFolder

MEASURES = "paragraph F", "chars", "rows", "table_f"


def score(documents: Sequence[Document], pages: Sequence[Page]) -> dict[str, float]:
    pairs, ratios = [], []
    for document, page in zip(documents, pages, strict=True):
        size = {"image_width": page.width, "image_height": page.height}
        pairs.append(({"image_id": "", "paragraphs": document.paragraphs, **size}, to_hiertext(page, "")))
        ratios.append(page_ratios(document._asdict(), page))
    return pooled(ratios) | {"paragraph F": 100 * score_pairs(pairs, ["paragraph"])["paragraph"]["Det-Fscore"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=SHIPPED)
    parser.add_argument("--pages", type=int, default=15, help="of each kind")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    renderer = Renderer(Path(os.environ.get("DETECTRON2_DATASETS", "datasets"), "synth"), args.seed)
    pipeline = load_pipeline(ModelFolder.open(args.model), threads=1)
    print(f"| Pages | {' | '.join(MEASURES)} | Layout's share of the time |\n" + "|---" * (len(MEASURES) + 2) + "|")
    for kind in KINDS:
        documents, pages, finding, grouping = [render(renderer, kind) for _ in range(args.pages)], [], 0.0, 0.0
        for document in documents:
            start, lines = time.thread_time(), pipeline.find(document.image)
            found = time.thread_time()
            pages.append(pipeline.group(lines, document.image))
            finding, grouping = finding + found - start, grouping + time.thread_time() - found
        scores = score(documents, pages)
        cells = " | ".join(f"{scores[name]:.1f}" if name in scores else "" for name in MEASURES)
        print(f"| {kind} | {cells} | {grouping / (finding + grouping):.0%} |", flush=True)


if __name__ == "__main__":
    main()
