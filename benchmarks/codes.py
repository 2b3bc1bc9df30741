"""Codes, names and amounts in clean print, with and without the language model: python -m benchmarks.codes"""

import argparse
import os
from collections.abc import Callable
from pathlib import Path

from faker import Faker

import hts
from benchmarks.rendered import Renderer, line_crop
from hts.data.synth import patterns

CODES = "A99999|9999A|AA99 9AA|XXXXXX|XXXX-XXXX|AAA999|9AAA999|AAAAAA".split("|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="default: the shipped one")
    parser.add_argument("--count", type=int, default=2000, help="in all")
    args = parser.parse_args()
    renderer = Renderer(Path(os.environ.get("DETECTRON2_DATASETS", "datasets"), "synth"))
    rng, faker = renderer.rng, Faker(["de_AT", "de_CH", "nl_BE", "en_NZ", "sv_SE"])  # Locales that training lacks.
    Faker.seed(0)
    kinds: dict[str, Callable[[], str]] = {
        "Codes": lambda: patterns.fill_in(rng, rng.choice(CODES)),
        "Names": lambda: rng.choice([faker.last_name, faker.city])(),
        "Amounts": lambda: patterns.amount(rng),
    }
    spotters = [hts.Spotter(args.model, spelling=spelling) for spelling in (False, True)]
    print("| | Samples | Right without | Right with | Put right | Spoilt |\n|---|---|---|---|---|---|")
    for name, draw in kinds.items():
        texts = [draw() for _ in range(-(-args.count // len(kinds)))]
        crops = [line_crop(text, renderer.font(renderer.english), rng.randint(14, 36)) for text in texts]
        without, with_it = ({i for i, line in enumerate(x.read(crops)) if line.text == texts[i]} for x in spotters)
        cells = len(texts), len(without), len(with_it), len(with_it - without), len(without - with_it)
        print(f"| {name} | {' | '.join(map(str, cells))} |")


if __name__ == "__main__":
    main()
