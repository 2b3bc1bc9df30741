"""Exact word accuracy in fonts that are never trained on, for one of the synthesiser's word lists."""

import argparse
import os
from pathlib import Path
from random import Random

from PIL import Image, ImageDraw, ImageFont

import hts
from hts.data.synth.font_library import FontLibrary


def render(text: str, path: Path, size: int) -> Image.Image:
    """Laid out by Pillow, with the kerning that the synthesiser lacks."""
    font = ImageFont.truetype(path, size)
    left, top, right, bottom = map(int, font.getbbox(text))
    margin = size // 8
    image = Image.new("RGB", (right - left + 2 * margin, bottom - top + 2 * margin), "white")
    ImageDraw.Draw(image).text((margin - left, margin - top), text, "black", font)
    return image


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("languages", nargs="+", help="such as en, ru or el")
    parser.add_argument("--model", help="default: the shipped one")
    parser.add_argument("--count", type=int, default=2000)
    args = parser.parse_args()
    assets = Path(os.environ.get("DETECTRON2_DATASETS", "datasets"), "synth")
    spotter, fonts = hts.Spotter(args.model), FontLibrary(assets / "fonts").roles["heldout"]
    for language in args.languages:
        rng, texts, crops, used = Random(0), [], [], set()
        words = (assets / f"text/words-{language}.txt").read_text(encoding="utf-8").splitlines()
        for word in rng.sample(words, args.count):
            text = rng.choice([word, word, word.capitalize(), word.upper()])
            files = [{font.files.get(c) for c in text} for font in fonts]
            if paths := [path for found in files if len(found) == 1 for path in found if path]:
                used.add(path := rng.choice(paths))
                texts.append(text)
                crops.append(render(text, path, rng.randint(16, 48)))
        right = sum(line.text == text for line, text in zip(spotter.read(crops), texts, strict=True))
        print(f"{language}: {100 * right / len(texts):.1f}% of {len(texts)} words in {len(used)} fonts")


if __name__ == "__main__":
    main()
