"""Choosing between the letters that the recognizer hesitates over, by how likely each spelling of the word is.

A word is a row of *symbols*, which ignore case, accents and marks: NOTHING, a to z as 1 to 26, DIGIT or OTHER.
K is the number of spellings, L the decoder's positions in a word and C the classes.
"""

import io
import itertools
import unicodedata
from typing import NamedTuple

import numpy as np

from hts.alphabet import REPLACEMENT, SPACE, Alphabet
from hts.arrays import Array

NOTHING, DIGIT, OTHER = 0, 27, 28
ORDER = 4  # A letter's chance depends on the ORDER - 1 before it.
STEP = 0.1  # Chances are stored as uint8, in steps of their negative logarithm.
LONGEST = 24  # Of a word, in positions.
SURE = 0.95  # A word whose symbols are this likely is left alone.
POSSIBLE = 2e-3  # The least chance of a symbol that is tried.
SPELLINGS, REMOTE = 256, 1e-4  # The most that are tried, and the least chance of one beside the likeliest's.
# A spelling is weighed by its chance against that of random letters, each one of CHOICES, to the power STRENGTH.
# Codes and names may be anything, so no spelling counts for less than FLOOR. A number counts for NUMBER.
STRENGTH, CHOICES, FLOOR, NUMBER = 0.7, 20.0, 0.03, 1.0
DROPPED = 0.5  # A spelling counts for this much for each letter that it leaves out: ink is seldom there for nothing.
_FACTORS = np.cumprod(np.full(LONGEST + 1, 2654435761, np.uint32), dtype=np.uint32)


def symbol(character: str) -> int:
    bare = unicodedata.normalize("NFD", character.lower())[:1]
    if "a" <= bare <= "z":
        return ord(bare) - ord("a") + 1
    return DIGIT if bare.isdecimal() else OTHER if bare.isalpha() or bare == REPLACEMENT else NOTHING


def fingerprints(words: Array) -> Array:
    """A uint32 hash (K,) of each word (K, L), whose letters come first."""
    return words.astype(np.uint32) @ _FACTORS[: words.shape[1]]


def grams(words: Array) -> tuple[Array, Array]:
    """For words (K, L) whose letters come first: the code (K, L + 1) of each letter, and of the word's end, with
    the letters before it; and which of these (K, L + 1) lie within the word.
    """
    count = words.shape[1] + 1
    padded = np.zeros((len(words), count + ORDER - 1), np.intp)
    padded[:, ORDER - 1 : -1] = words
    codes = padded[:, :count]
    for shift in range(1, ORDER):
        codes = codes * DIGIT + padded[:, shift : shift + count]
    return codes, np.arange(count) <= np.count_nonzero(words, 1)[:, None]


class Spelling(NamedTuple):
    """A word's chance is that of it as a known word, plus that of its letters one by one."""

    letters: Array  # (27 ** ORDER,) uint8: the chance of each code of `grams`.
    known: Array  # (W,) uint32: the sorted `fingerprints` of the known words,
    shares: Array  # (W,) uint8: and their chances.

    @classmethod
    def from_bytes(cls, content: bytes) -> "Spelling":
        return cls(**np.load(io.BytesIO(content)))

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez(buffer, **self._asdict())
        return buffer.getvalue()

    def weights(self, spellings: Array) -> Array:
        """What each of the spellings (K, L) multiplies the recognizer's belief in it by: (K,)."""
        words = np.take_along_axis(spellings, np.argsort(spellings == NOTHING, 1, kind="stable"), 1)
        lengths, plain = np.count_nonzero(words, 1), words.max(1) < DIGIT
        number = np.count_nonzero(words == DIGIT, 1) == lengths
        words = words * plain[:, None]
        codes, within = grams(words)
        keys = fingerprints(words)
        at = self.known.searchsorted(keys).clip(max=len(self.known) - 1)
        chances = np.exp(-STEP * (self.letters[codes] * within).sum(1))
        chances += np.exp(-STEP * self.shares[at]) * (self.known[at] == keys)
        return np.where(number, NUMBER, FLOOR + plain * chances * CHOICES**lengths) ** STRENGTH


def likeliest(chances: Array) -> tuple[Array, Array]:
    """The spellings (K, L) that the positions' chances (L, symbols) make likeliest, and the chance (K,) of each."""
    spellings, beliefs = chances.argmax(1)[None].astype(np.uint8), np.ones(1)
    possible = chances > POSSIBLE
    for position in np.flatnonzero(possible.sum(1) > 1).tolist():
        [options] = possible[position].nonzero()
        beliefs = (beliefs[:, None] * chances[position, options]).ravel()
        kept = np.argsort(-beliefs)[: min(SPELLINGS, np.count_nonzero(beliefs > REMOTE * beliefs.max()))]
        parents, picks = np.divmod(kept, len(options))
        spellings, beliefs = spellings[parents], beliefs[kept]
        spellings[:, position] = options[picks]
    return spellings, beliefs


class Speller:
    def __init__(self, spelling: Spelling, alphabet: Alphabet) -> None:
        self.spelling = spelling
        self.symbols = np.array(list(map(symbol, alphabet.symbols)))
        self.members = (self.symbols[:, None] == np.arange(OTHER + 1)).astype(np.float32)

    def revise(self, log_probs: Array, live: Array, classes: Array, scores: Array) -> None:
        """Change, in place, the doubtful words among the `classes` and `scores` (B, S) of a batch's `live` positions.

        Words end at spaces and at marks that are sure. Only a letter that `log_probs` (B, S, C) allow is ever put in,
        and a word with a letter beyond a to z and their accents is left alone.
        """
        mark = (classes > SPACE) & (self.symbols[classes] == NOTHING) & (scores > 0.8)
        edges = np.diff(live & (classes != SPACE) & ~mark, prepend=False, append=False)
        rows, bounds = (x.reshape(-1, 2) for x in edges.nonzero())
        rows, doubt = rows[:, 0], np.log(scores, dtype=float).cumsum(1)
        doubt = np.concatenate([np.zeros((len(doubt), 1)), doubt], 1)
        unsure = doubt[rows, bounds[:, 1]] - doubt[rows, bounds[:, 0]] < np.log(SURE)
        words = []
        for row, (start, stop) in zip(rows[unsure].tolist(), bounds[unsure].tolist(), strict=True):
            word = np.s_[row, start:stop]
            if stop - start <= LONGEST and self.symbols[classes[word]].max() < OTHER:
                grouped = (chances := np.exp(log_probs[word])) @ self.members
                if grouped.max(1).prod() < SURE:  # Else the doubt is only of case, of marks or between digits.
                    words.append((word, chances, grouped, *likeliest(grouped)))
        if not words:
            return
        ends = np.cumsum([0, *(len(beliefs) for *_, beliefs in words)]).tolist()
        together = np.full((ends[-1], max(len(chances) for _, chances, *_ in words)), NOTHING, np.uint8)
        for (*_, spellings, _), (first, last) in zip(words, itertools.pairwise(ends), strict=True):
            together[first:last, : spellings.shape[1]] = spellings
        for (word, *doubts), weights in zip(words, np.split(self.spelling.weights(together), ends[1:-1]), strict=True):
            classes[word], scores[word] = self._choose(weights, *doubts)

    def _choose(
        self, weights: Array, chances: Array, grouped: Array, spellings: Array, beliefs: Array
    ) -> tuple[Array, Array]:
        """One word's classes and scores (L,), from its chances by class and by symbol and its weighed spellings."""
        weighed = beliefs * weights * DROPPED ** np.count_nonzero((spellings == NOTHING) & (grouped.argmax(1) > 0), 1)
        best, positions = spellings[weighed.argmax()], np.arange(len(chances))
        untried = max(0, 1 - beliefs.sum()) * FLOOR**STRENGTH
        own = grouped[positions, best]
        agreed = (weighed @ (spellings == best) + untried * own) / (weighed.sum() + untried)
        classes = (chances * (self.symbols == best[:, None])).argmax(1)
        return classes, agreed * chances[positions, classes] / own
