"""Decoding within the characters that a user allows. C is the recognizer's classes."""

import unicodedata

import numpy as np

from hts.alphabet import BLANK, SPACE, UNKNOWN, Alphabet
from hts.arrays import Array
from hts.errors import ModelError

LOOK_ALIKES = "0Oo", "1Il|", "5S", "8B", "2Z"
# What the probability of a letter that is not allowed counts for, as a gap. At this odds or better, an allowed
# character is read in its place.
GAP_WEIGHT = 0.002


class Restriction:
    """A character that is not allowed gives its probability to one that stands for it: its other case, its bare
    letter, or a look-alike. Without one it reads as a gap, so that what is on either side is never joined.
    """

    def __init__(self, alphabet: Alphabet, characters: str) -> None:
        wanted = dict.fromkeys("".join(unicodedata.normalize("NFC", characters).split()))
        if lacking := "".join(c for c in wanted if c not in alphabet):
            raise ModelError(f"the model cannot read the characters {lacking}")
        if not wanted:
            raise ValueError("characters must not be empty")
        # A class that homoglyphs share is spelt as the user spelt it.
        symbols, allowed = list(alphabet.symbols), set(alphabet.encode("".join(wanted)))
        for character, index in zip(wanted, alphabet.encode("".join(wanted)), strict=True):
            symbols[index] = symbols[index] if symbols[index] in wanted else character
        self.alphabet = Alphabet("".join(symbols[SPACE + 1 :]))

        self._targets = np.array([BLANK, SPACE, *sorted(allowed)])
        self._transfer = np.zeros((len(alphabet), len(self._targets)), np.float32)
        for index, symbol in enumerate(alphabet.symbols):
            bare = unicodedata.normalize("NFD", symbol)[:1]
            options = symbol + symbol.swapcase() + bare + bare.swapcase() + "".join(g for g in LOOK_ALIKES if bare in g)
            target = (
                index if index in (BLANK, SPACE) else next((i for i in alphabet.encode(options) if i in allowed), None)
            )
            weight = GAP_WEIGHT if target is None and (symbol.isalnum() or index == UNKNOWN) else 1
            self._transfer[index, self._targets.searchsorted(SPACE if target is None else target)] = weight

    def apply(self, log_probs: Array) -> Array:
        """Log-probabilities (..., C), moved to the allowed classes and normalised again."""
        probs = np.exp(log_probs) @ self._transfer + 1e-30
        restricted = np.full_like(log_probs, -np.inf)
        restricted[..., self._targets] = np.log(probs / probs.sum(-1, keepdims=True))
        return restricted
