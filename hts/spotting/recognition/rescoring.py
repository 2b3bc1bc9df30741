"""Choosing between the letters that the recognizer hesitates over, by the language model.

B is the batch, L the decoder's positions, C the classes, S the language model's symbols and K a word's spellings.
"""

import itertools
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from hts.alphabet import SPACE
from hts.arrays import Array
from hts.geometry.images import clarity
from hts.spotting.recognition.language_model import (
    DIGIT,
    MAX_WORD_LENGTH,
    MIN_RATIO,
    NOTHING,
    OTHER,
    STRENGTH,
    LanguageModel,
    symbol,
)
from hts.spotting.recognition.scripts import SCRIPTS, Scripts, runs_of

MAX_DOUBTFUL_PROB = 0.95  # A word whose symbols are likelier than this is left alone.
MIN_MARK_PROB = 0.8  # A punctuation mark this likely ends a word.
MIN_SYMBOL_PROB = 2e-3  # For a symbol to be tried at a position.
MAX_SPELLINGS, MIN_SPELLING_RATIO = 256, 1e-4  # Tried for a word; the ratio is to the likeliest one's probability.
# In a crop of this clarity, what the recognizer reads is likely to be so, however odd. There only a known word may
# replace it, and nothing with a digit in it is touched.
MIN_CLEAN_CLARITY = 0.55
DELETION_WEIGHT = 0.5  # For each letter that a spelling leaves out: ink is seldom there for nothing.


class _Word(NamedTuple):
    place: tuple[int, slice]  # In the batch.
    class_probs: Array  # (length, C).
    symbol_probs: Array  # (length, S).
    spellings: Array  # (K, length) symbols.
    probs: Array  # (K,), by the recognizer alone.
    clean: bool


def likeliest_spellings(symbol_probs: Array) -> tuple[Array, Array]:
    """A beam search over independent positions (L, S): the best spellings (K, L), and their probabilities (K,)."""
    spellings, probs = symbol_probs.argmax(1)[None].astype(np.uint8), np.ones(1)
    possible = symbol_probs > MIN_SYMBOL_PROB
    for position in np.flatnonzero(possible.sum(1) > 1).tolist():
        [options] = possible[position].nonzero()
        probs = (probs[:, None] * symbol_probs[position, options]).ravel()
        kept = np.argsort(-probs)[: min(MAX_SPELLINGS, np.count_nonzero(probs > MIN_SPELLING_RATIO * probs.max()))]
        parents, picks = np.divmod(kept, len(options))
        spellings, probs = spellings[parents], probs[kept]
        spellings[:, position] = options[picks]
    return spellings, probs


class Rescorer:
    """Only a letter that the recognizer allows is ever put in. It chooses no case, accent, digit or space."""

    def __init__(self, model: LanguageModel, scripts: Scripts) -> None:
        self.model, self.scripts = model, scripts
        # (3, C): each class as a symbol of each script, or -1 where that script cannot write it.
        self._symbols = np.full(scripts.writable.shape, -1)
        for row, script, spelling in zip(self._symbols, SCRIPTS, scripts.spellings, strict=True):
            row[list(spelling)] = [symbol(character, script) for character in spelling.values()]
        self._symbols[:, SPACE] = -1
        self._members = (self._symbols[..., None] == np.arange(OTHER + 1)).astype(np.float32)

    def rescore(self, crops: Array, log_probs: Array, classes: Array, scores: Array) -> None:
        """Change, in place, the doubtful words among `classes` and `scores` (B, L), which are padded with spaces.

        They were read from the uint8 `crops` (B, H, W), with the `log_probs` (B, L, C).
        """
        for script, words in self._doubtful_words(crops, log_probs, classes, scores).items():
            # Weigh all the words' spellings in one call, which costs hardly more than one word's.
            ends = np.cumsum([0, *(len(word.probs) for word in words)]).tolist()
            together = np.full((ends[-1], max(len(word.class_probs) for word in words)), NOTHING, np.uint8)
            for word, (first, last) in zip(words, itertools.pairwise(ends), strict=True):
                together[first:last, : word.spellings.shape[1]] = word.spellings
            known_only = np.repeat([word.clean for word in words], np.diff(ends))
            weights = np.split(self.model.weights(together, SCRIPTS[script], known_only), ends[1:-1])
            for word, own in zip(words, weights, strict=True):
                classes[word.place], scores[word.place] = _choose(word, own, self._symbols[script])

    def _doubtful_words(self, crops: Array, log_probs: Array, classes: Array, scores: Array) -> dict[int, list[_Word]]:
        """By the index of their script."""
        marks = (classes > SPACE) & (self._symbols[0, classes] == NOTHING) & (scores > MIN_MARK_PROB)
        rows, starts, stops = runs_of((classes != SPACE) & ~marks)
        totals = np.zeros((len(scores), scores.shape[1] + 1))
        totals[:, 1:] = np.log(scores.clip(1e-30), dtype=float).cumsum(1)
        doubtful = totals[rows, stops] - totals[rows, starts] < np.log(MAX_DOUBTFUL_PROB)
        doubtful &= stops - starts <= MAX_WORD_LENGTH
        found: dict[int, list[_Word]] = defaultdict(list)
        if not doubtful.any():
            return found
        # A word that several scripts can write takes the one with the most letters in its line.
        rankings = np.argsort(-self.scripts.distinctive[:, classes].sum(2).T, 1, kind="stable").tolist()
        for row, start, stop in zip(*(x[doubtful].tolist() for x in (rows, starts, stops)), strict=True):
            place = row, slice(start, stop)
            symbols = self._symbols[:, classes[place]]
            script = next((script for script in rankings[row] if symbols[script].min() >= 0), None)
            if script is None or SCRIPTS[script] not in self.model.tables or symbols[script].max() == OTHER:
                continue
            clean = clarity(crops[row]) > MIN_CLEAN_CLARITY
            if clean and DIGIT in symbols[script]:
                continue
            class_probs = np.exp(log_probs[place])
            symbol_probs = class_probs @ self._members[script]
            if symbol_probs.max(1).prod() < MAX_DOUBTFUL_PROB:  # Else the doubt is of case, accents, marks or digits.
                found[script].append(_Word(place, class_probs, symbol_probs, *likeliest_spellings(symbol_probs), clean))
        return found


def _choose(word: _Word, weights: Array, symbols: Array) -> tuple[Array, Array]:
    """The word's classes and scores (length,), given its spellings' `weights` (K,) and each class's symbol (C,)."""
    deletions = np.count_nonzero((word.spellings == NOTHING) & (word.symbol_probs.argmax(1) != NOTHING), 1)
    posterior = word.probs * weights * DELETION_WEIGHT**deletions
    best, positions = word.spellings[posterior.argmax()], np.arange(len(word.class_probs))

    # A symbol's score is the share of the posterior that has it. Spellings that were not tried get the least weight.
    untried, own = max(0, 1 - word.probs.sum()) * MIN_RATIO**STRENGTH, word.symbol_probs[positions, best]
    agreement = (posterior @ (word.spellings == best) + untried * own) / (posterior.sum() + untried)

    # Among a symbol's cases and accents, the recognizer alone decides.
    classes = (word.class_probs * (symbols == best[:, None])).argmax(1)
    return classes, agreement * word.class_probs[positions, classes] / own
