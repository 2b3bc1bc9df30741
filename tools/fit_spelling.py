"""Fit a model's language model to the synthesiser's text and the training sets' labels, and save it in its folder."""

import argparse
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hts.arrays import Array
from hts.data.dataset import Dataset
from hts.data.hiertext import parse
from hts.runtime.model_folder import LANGUAGE_MODEL, ModelFolder
from hts.spotting.recognition import language_model as lm

ENGLISH, OTHER_LANGUAGES, PHRASES, LABELS = 0.5, 0.3, 0.04, 0.16  # Each source's share of the known words' probability.
OTHER_NGRAM_WEIGHT = 0.2  # Of a word that only another language has: those are many, and would drown English.
UNSEEN = 0.4  # The probability left for words that no source has, beside 1 for those known.
FLATTEN = 50  # The commonest words count as if they ranked this much lower: signs and forms have few of them.
SMOOTHING = 3  # How many sightings go to the shorter context, for each different letter seen after a longer one.
MIN_LIST_SHARE = 0.5  # Of a list's words that are in a script, for the list to count towards that script.

Word = tuple[int, ...]
_symbol = cache(lm.symbol)


class Source(NamedTuple):
    share: float
    counts: Mapping[Word, float]
    ngram_weight: float = 1


def words_in(text: str, script: str) -> list[Word]:
    """The symbols of each word that has nothing but the script's letters."""
    words = (tuple(_symbol(c, script) for c in word) for word in re.findall(r"[^\W_]+", text))
    return [word for word in words if len(word) <= lm.MAX_WORD_LENGTH and 0 < min(word) <= max(word) < lm.DIGIT]


def ranked(lines: list[str], script: str) -> dict[Word, float]:
    """Zipf's law, for a list that has the most frequent word first. Nothing for a list in another script."""
    counts: dict[Word, float] = defaultdict(float)
    if len(words_in(" ".join(lines[:200]), script)) > MIN_LIST_SHARE * len(lines[:200]):
        for rank, line in enumerate(lines):
            for word in words_in(line, script):
                counts[word] += 1 / (rank + FLATTEN)
    return counts


def _stored(probs: Array) -> Array:
    return (-np.log(probs) / lm.LOG_STEP).round().clip(0, 255).astype(np.uint8)


def fit(sources: Iterable[Source], script: str) -> lm.Table:
    shares: dict[Word, float] = defaultdict(float)
    weights: dict[Word, float] = defaultdict(float)
    for source in sources:
        total = sum(source.counts.values())
        for word, count in source.counts.items():
            shares[word] += source.share * count / total
            weights[word] = max(weights[word], source.ngram_weight)
    words = np.array([word + (0,) * (lm.MAX_WORD_LENGTH - len(word)) for word in shares])

    # The n-grams count each word once, however frequent it is, and back off by Witten-Bell smoothing.
    codes, within = lm.ngrams(words, script)
    sightings, base = np.repeat(list(weights.values()), within.sum(1)), len(lm.LETTERS[script]) + 1
    probs = np.full((1, base), 1 / base)
    for order in range(1, lm.ORDERS[script] + 1):
        seen = np.bincount(codes[within] % base**order, sightings, base**order).reshape(-1, base)
        spare = SMOOTHING * np.count_nonzero(seen, 1).clip(1)[:, None]
        probs = (seen + spare * np.tile(probs, (len(seen) // len(probs), 1))) / (seen.sum(1)[:, None] + spare)
    probs[:, 0] *= UNSEEN  # Every word ends once.

    known, index = np.unique(lm.fingerprints(words), return_inverse=True)
    totals = np.bincount(index, list(shares.values()))
    return lm.Table(_stored(probs.ravel()), known, _stored(totals / totals.sum()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("text", type=Path, help="the folder of word lists and phrases from `make assets`")
    parser.add_argument("datasets", type=Path, nargs="*", help="training sets, whose validation splits are left out")
    args = parser.parse_args()
    folder, tables = ModelFolder.open(args.model), {}
    lists = {path.stem: path.read_text(encoding="utf-8").splitlines() for path in sorted(args.text.glob("words-*.txt"))}
    english, phrases = lists.pop("words-en"), (args.text / "phrases.txt").read_text(encoding="utf-8")
    records = (record for path in args.datasets for record in Dataset(path, "train").stream())
    labels = [" ".join(line.text for line in parse(record).lines) for record in records]
    for script in lm.LETTERS:
        others = [counts for lines in lists.values() if (counts := ranked(lines, script))]
        sources = [Source(ENGLISH, ranked(english, script)), Source(PHRASES, Counter(words_in(phrases, script)))]
        sources.append(Source(LABELS, Counter(word for text in labels for word in set(words_in(text, script)))))
        weight = OTHER_NGRAM_WEIGHT if sources[0].counts else 1
        sources += [Source(OTHER_LANGUAGES / len(others), counts, weight) for counts in others]
        if any(source.counts for source in sources):
            tables[script] = fit(sources, script)
            print(f"{script.title()}: {len(tables[script].known):,} words")
    replace(folder, files=folder.files | {LANGUAGE_MODEL: lm.LanguageModel(tables).to_bytes()}).save()


if __name__ == "__main__":
    main()
