"""Exact word F on rendered pages of each language, in fonts never trained on: python -m benchmarks.languages"""

import argparse
import os
from collections import Counter
from pathlib import Path

import hts
from benchmarks.rendered import Renderer
from benchmarks.text_scores import bag_overlap, pooled
from hts.data.synth.languages import LANGUAGES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("languages", nargs="*", default=LANGUAGES, help="codes such as en, ru or el; default: all")
    parser.add_argument("--model", help="default: the shipped one")
    parser.add_argument("--pages", type=int, default=6, help="of each language, with about 170 words each")
    parser.add_argument("--errors", action="store_true", help="also list the words missed and those found in error")
    args = parser.parse_args()
    assets, spotter = Path(os.environ.get("DETECTRON2_DATASETS", "datasets"), "synth"), hts.Spotter(args.model)
    renderer = Renderer(assets)
    for code in args.languages:
        renderer.rng.seed(code)
        language = renderer.language(code)
        images, texts = zip(*(renderer.prose_page(language) for _ in range(args.pages)), strict=True)
        bags = [
            (Counter(text.split()), Counter(page.text.split()))
            for text, page in zip(texts, spotter.pages(images), strict=True)
        ]
        score = pooled([{"f": bag_overlap(true, found)} for true, found in bags])["f"]
        print(
            f"{LANGUAGES.get(code, [code])[0]}: {score:.1f} on {sum(true.total() for true, _ in bags)} words",
            flush=True,
        )
        for true, found in bags if args.errors else ():
            print("   ", *(true - found), "|", *(found - true))


if __name__ == "__main__":
    main()
