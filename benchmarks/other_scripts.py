"""Whether scripts that the alphabet lacks are passed off as ours: python -m benchmarks.other_scripts

Real words are set in the synthesiser's fonts for those scripts, alone and between digits and English.
"""

import argparse
import os
from collections import Counter
from pathlib import Path

import wordfreq
from faker import Faker
from PIL import Image, ImageDraw, ImageFont

import hts
from benchmarks.rendered import Renderer, write
from hts.alphabet import REPLACEMENT

SUBSETS = {"zh": "chinese", "ja": "japanese", "ar": "arabic", "he": "hebrew", "th": "thai", "hi": "devanagari"}
MIN_TRUSTED_SCORE = 0.5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="default: the shipped one")
    parser.add_argument("--pages", type=int, default=8, help="of each script")
    args = parser.parse_args()
    assets, spotter = Path(os.environ.get("DETECTRON2_DATASETS", "datasets"), "synth"), hts.Spotter(args.model)
    renderer, totals = Renderer(assets), Counter[str]()
    rng = renderer.rng
    Faker.seed(0)
    for code, subset in SUBSETS.items():
        listed = Faker("th_TH").words(500) if code == "th" else wordfreq.top_n_list(code, 3000)
        words, counts = [word for word in listed if min(word) > "\u0500"], Counter[str]()
        for number in range(args.pages):
            size, latin = rng.randint(20, 40), renderer.font(renderer.english)
            face = ImageFont.truetype(rng.choice(sorted(assets.glob(f"fonts/foreign/*-{subset}-*"))), size)
            image, legible = Image.new("RGB", (1100, 20 * size), "white"), set()
            for baseline in range(2 * size, 19 * size, 2 * size):
                x = 40.0
                while x < 800:
                    if number % 2 and rng.random() < 0.4:
                        legible.add(text := rng.choice([str(rng.randrange(3000)), renderer.english.word(rng, 0.3)]))
                        write(image, x, baseline, text, latin, size)
                        x += ImageFont.truetype(latin.path, size).getlength(text) + 0.4 * size
                    else:
                        ImageDraw.Draw(image).text((x, baseline), text := rng.choice(words), "black", face, anchor="ls")
                        x += face.getlength(text) + 0.4 * size * (code not in ("zh", "ja", "th"))
            page = spotter(image)
            trusted = [word.text for word in page.words if word.score > MIN_TRUSTED_SCORE]
            wrong = sum(text not in legible and REPLACEMENT not in text for text in trusted)
            counts.update(trusted=len(trusted), wrong=wrong, unread=len(page.unread))
        print(
            f"{subset.title()}: {counts['wrong']} of {counts['trusted']} words wrong, {counts['unread']} parts unread"
        )
        totals += counts
    print(f"In all, {100 * totals['wrong'] / totals['trusted']:.1f}% of {totals['trusted']} trusted words")


if __name__ == "__main__":
    main()
