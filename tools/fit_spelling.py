"""Fit a model's spelling table to the synthesiser's text and the training sets' labels, and save it in its folder."""

import argparse
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from hts.arrays import Array
from hts.data.dataset import Dataset
from hts.data.hiertext import parse
from hts.spotting.model_folder import SPELLING, ModelFolder, write_model_folder
from hts.spotting.spelling import DIGIT, LONGEST, ORDER, STEP, Spelling, fingerprints, grams, symbol

ENGLISH, OTHER_LANGUAGES, PHRASES, LABELS = 0.55, 0.2, 0.05, 0.2  # Each source's share of the known words' chance.
UNSEEN = 0.4  # The chance left for words that no source has, beside 1 for those known.
FLATTEN = 50  # The commonest words count as if they ranked this much lower: signs and forms have few of them.
SMOOTHING = 3  # How many sightings go to the shorter context, for each different letter seen after a longer one.

Word = tuple[int, ...]


def words_in(text: str) -> list[Word]:
    """The symbols of each word that has nothing but Latin letters."""
    words = (tuple(map(symbol, word)) for word in re.findall(r"[^\W_]+", text))
    return [word for word in words if len(word) <= LONGEST and 0 < min(word) <= max(word) < DIGIT]


def ranked(path: Path) -> dict[Word, float]:
    """Zipf's law, for a list that has the most frequent word first."""
    counts: dict[Word, float] = defaultdict(float)
    for rank, line in enumerate(path.read_text(encoding="utf-8").splitlines()):
        for word in words_in(line):
            counts[word] += 1 / (rank + FLATTEN)
    return counts


def labelled(folders: Iterable[Path]) -> Counter[Word]:
    """In how many images of the training splits each word stands."""
    records = (record for folder in folders for record in Dataset(folder, "train").stream())
    return Counter(
        word for record in records for word in {w for line in parse(record).lines for w in words_in(line.text)}
    )


def _stored(chances: Array) -> Array:
    return (-np.log(chances) / STEP).round().clip(0, 255).astype(np.uint8)


def fit(sources: Iterable[tuple[float, Mapping[Word, float]]]) -> Spelling:
    """From each source's share and its counts of words. The letters' chances count each word once."""
    shares: dict[Word, float] = defaultdict(float)
    for share, counts in sources:
        total = sum(counts.values())
        for word, count in counts.items():
            shares[word] += share * count / total
    words = np.array([word + (0,) * (LONGEST - len(word)) for word in shares])
    codes, within = grams(words)
    chances = np.full((1, DIGIT), 1 / DIGIT)
    for order in range(1, ORDER + 1):
        seen = np.bincount(codes[within] % DIGIT**order, minlength=DIGIT**order).reshape(-1, DIGIT)
        spare = SMOOTHING * np.count_nonzero(seen, 1).clip(1)[:, None]
        chances = (seen + spare * np.tile(chances, (len(seen) // len(chances), 1))) / (seen.sum(1)[:, None] + spare)
    chances[:, 0] *= UNSEEN
    known, index = np.unique(fingerprints(words), return_inverse=True)
    return Spelling(_stored(chances.ravel()), known, _stored(np.bincount(index, list(shares.values()))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("text", type=Path, help="the folder of word lists and phrases from tools/fetch_assets.py")
    parser.add_argument("datasets", type=Path, nargs="*", help="training sets, whose validation splits are left out")
    args = parser.parse_args()
    folder = ModelFolder.open(args.model)
    lists = {path.stem: ranked(path) for path in sorted(args.text.glob("words-*.txt"))}
    english, others = lists.pop("words-en"), [counts for counts in lists.values() if len(counts) > 1000]
    phrases = Counter(words_in((args.text / "phrases.txt").read_text(encoding="utf-8")))
    sources = [(ENGLISH, english), *((OTHER_LANGUAGES / len(others), counts) for counts in others)]
    spelling = fit([*sources, (PHRASES, phrases), (LABELS, labelled(args.datasets))])
    files = {name: folder.read(name) for name in folder.digests} | {SPELLING: spelling.to_bytes()}
    write_model_folder(args.model, folder.halves, folder.settings, files)
    print(f"{args.model / SPELLING}: {len(spelling.known):,} words")


if __name__ == "__main__":
    main()
