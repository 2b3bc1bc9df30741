"""The share of the words that read when their line is cut out, that are also read in their page.

The pages are a seeded sweep of sizes and mixes of type. Run it as `python -m benchmarks.small_print`.
"""

import argparse
import os
from collections import Counter
from pathlib import Path

import hts
from benchmarks.rendered import Renderer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="default: the shipped one")
    parser.add_argument("--pages", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    renderer = Renderer(Path(os.environ.get("DETECTRON2_DATASETS", "datasets"), "synth"), args.seed)
    spotter, legible, found = hts.Spotter(args.model), 0, 0
    for number in range(args.pages):
        image, lines = renderer.mixed_sizes()
        cut_out = Counter(
            word.text for line in spotter.read([image.crop(box) for _, box in lines]) for word in line.words
        )
        wanted = cut_out & Counter(word for text, _ in lines for word in text.split())
        read = (wanted & Counter(word.text for word in spotter(image).words)).total()
        legible, found = legible + wanted.total(), found + read
        if read < 0.9 * wanted.total():
            print(f"Page {number}, {image.width}x{image.height}: {read} of {wanted.total()} words")
    print(f"{100 * found / legible:.1f}% of {legible} words")


if __name__ == "__main__":
    main()
