"""A language model for each script: how likely a word's spelling is.

A word is a row of *symbols*, which ignore case, accents and marks: NOTHING, the script's letters from 1, DIGIT or
OTHER. K is the number of words and L their longest length.
"""

import io
import unicodedata
from typing import NamedTuple

import numpy as np

from hts.alphabet import REPLACEMENT
from hts.arrays import Array
from hts.spotting.recognition.scripts import CYRILLIC, GREEK, LATIN

LETTERS = {
    LATIN: "abcdefghijklmnopqrstuvwxyz",
    CYRILLIC: "абвгдежзиклмнопрстуфхцчшщъыьэюяєіґђјљњћџѕ",
    GREEK: "αβγδεζηθικλμνξοπρστυφχψω",
}
ORDERS = {LATIN: 4, CYRILLIC: 3, GREEK: 3}  # Of the n-grams, whose table grows as this power of the letters.
NOTHING, DIGIT, OTHER = 0, 42, 43
MAX_WORD_LENGTH = 24
LOG_STEP = 0.1  # Probabilities are stored as uint8, in steps of their negative logarithm.
# A spelling's weight is its probability against that of random letters, each one of RANDOM_CHOICES, to the power
# STRENGTH. Codes and names may be anything, so no ratio is less than MIN_RATIO. That of a number is NUMBER_RATIO.
STRENGTH, RANDOM_CHOICES, MIN_RATIO, NUMBER_RATIO = 0.7, 20.0, 0.03, 1.0
_UNSTROKED = str.maketrans("ıłđøς", "ildoσ")  # Unicode does not decompose these.
_HASH_FACTORS = np.cumprod(np.full(MAX_WORD_LENGTH + 1, 2654435761, np.uint32), dtype=np.uint32)


def symbol(character: str, script: str = LATIN) -> int:
    bare = unicodedata.normalize("NFD", character.lower())[:1].translate(_UNSTROKED)
    if bare and bare in LETTERS[script]:
        return LETTERS[script].index(bare) + 1
    return DIGIT if bare.isdecimal() else OTHER if bare.isalpha() or bare == REPLACEMENT else NOTHING


def fingerprints(words: Array) -> Array:
    """A uint32 hash (K,) of each word (K, L), whose letters come first."""
    return words.astype(np.uint32) @ _HASH_FACTORS[: words.shape[1]]


def ngrams(words: Array, script: str) -> tuple[Array, Array]:
    """For words (K, L) whose letters come first: the code (K, L + 1) of each letter, and of the word's end, with
    the letters before it; and which of these (K, L + 1) lie within the word.
    """
    order, count = ORDERS[script], words.shape[1] + 1
    padded = np.zeros((len(words), count + order - 1), np.intp)
    padded[:, order - 1 : -1] = words
    codes = padded[:, :count]
    for shift in range(1, order):
        codes = codes * (len(LETTERS[script]) + 1) + padded[:, shift : shift + count]
    return codes, np.arange(count) <= np.count_nonzero(words, 1)[:, None]


class Table(NamedTuple):
    """A word's probability is that of it as a known word, plus that of its letters one by one."""

    letters: Array  # uint8: the probability of each code of `ngrams`.
    known: Array  # (W,) uint32: the sorted `fingerprints` of the known words,
    shares: Array  # (W,) uint8: and their probabilities.


class LanguageModel:
    def __init__(self, tables: dict[str, Table]) -> None:
        self.tables = tables  # By script. One without a table is left as it was read.

    @classmethod
    def from_bytes(cls, content: bytes) -> "LanguageModel":
        saved = np.load(io.BytesIO(content))
        scripts = (script for script in LETTERS if f"{script}.known" in saved)
        return cls({script: Table(*(saved[f"{script}.{name}"] for name in Table._fields)) for script in scripts})

    def to_bytes(self) -> bytes:
        arrays = {f"{script}.{name}": x for script, table in self.tables.items() for name, x in table._asdict().items()}
        np.savez(buffer := io.BytesIO(), **arrays)
        return buffer.getvalue()

    def weights(self, spellings: Array, script: str = LATIN, known_only: Array | bool = False) -> Array:
        """What each of the spellings (K, L) multiplies the recognizer's probability of it by: (K,).

        Those marked in `known_only` (K,) get no credit for being spelt like words, unless they are words.
        """
        table = self.tables[script]
        # Close the gaps that deletions leave, and set aside what is not all letters.
        words = np.take_along_axis(spellings, np.argsort(spellings == NOTHING, 1, kind="stable"), 1)
        lengths, all_letters = np.count_nonzero(words, 1), words.max(1) < DIGIT
        all_digits = np.count_nonzero(words == DIGIT, 1) == lengths
        words = words * all_letters[:, None]

        codes, within = ngrams(words, script)
        probs = np.exp(-LOG_STEP * (table.letters[codes] * within).sum(1)) * np.logical_not(known_only)
        keys = fingerprints(words)
        at = table.known.searchsorted(keys).clip(max=len(table.known) - 1)
        probs += np.exp(-LOG_STEP * table.shares[at]) * (table.known[at] == keys)
        return np.where(all_digits, NUMBER_RATIO, MIN_RATIO + all_letters * probs * RANDOM_CHOICES**lengths) ** STRENGTH
