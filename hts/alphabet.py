"""The mapping between characters and the recognizer's classes."""

import string
from collections.abc import Iterable

BLANK, UNKNOWN, SPACE = 0, 1, 2
REPLACEMENT = "\N{REPLACEMENT CHARACTER}"

# What a new model learns to read. A trained model carries its own alphabet.
_ACCENTED = "àáâãäåæçèéêëìíîïðñòóôõöøùúûüýþÿœšž"
LATIN = string.digits + string.ascii_letters + string.punctuation + _ACCENTED + _ACCENTED.upper() + "ß"
LATIN += "€£¥¢°©®™§±×½«»¿¡‘’“”„–—•·"


class Alphabet:
    """Classes are: nothing (CTC's blank, the decoder's deletion), not in the alphabet, space, then `characters`."""

    def __init__(self, characters: str) -> None:
        self.characters = characters
        self.symbols = ["", REPLACEMENT, " ", *characters]
        self._classes = {symbol: index for index, symbol in enumerate(self.symbols)}
        if len(self._classes) != len(self.symbols):
            raise ValueError("an alphabet lists each character once, and no space")

    def __len__(self) -> int:
        return len(self.symbols)

    def encode(self, text: str) -> list[int]:
        return [self._classes.get(character, UNKNOWN) for character in text]

    def decode(self, classes: Iterable[int]) -> str:
        return "".join(self.symbols[index] for index in classes)
