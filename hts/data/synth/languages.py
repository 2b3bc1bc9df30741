"""The languages that the synthesiser writes in."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from random import Random

# Each language's name and its weight in the mix. Those with many letters of their own weigh more.
LANGUAGES = {
    "en": ("English", 88),
    "bg": ("Bulgarian", 0.6),
    "ca": ("Catalan", 0.6),
    "sh": ("Croatian", 0.6),
    "cs": ("Czech", 1.8),
    "da": ("Danish", 0.6),
    "nl": ("Dutch", 0.6),
    "fi": ("Finnish", 0.6),
    "fr": ("French", 4),
    "de": ("German", 4),
    "el": ("Greek", 4),
    "hu": ("Hungarian", 1),
    "is": ("Icelandic", 0.6),
    "id": ("Indonesian", 0.6),
    "it": ("Italian", 2),
    "lv": ("Latvian", 0.8),
    "lt": ("Lithuanian", 0.8),
    "mk": ("Macedonian", 0.6),
    "nb": ("Norwegian", 0.6),
    "pl": ("Polish", 2.2),
    "pt": ("Portuguese", 3),
    "ro": ("Romanian", 1),
    "ru": ("Russian", 6.5),
    "sr": ("Serbian", 0.6),
    "sk": ("Slovak", 0.8),
    "sl": ("Slovenian", 0.6),
    "es": ("Spanish", 4),
    "sv": ("Swedish", 0.6),
    "tr": ("Turkish", 2.4),
    "uk": ("Ukrainian", 2),
    "vi": ("Vietnamese", 5),
}
UNLISTED_WEIGHT = 40  # Of a word list that the user has added, which is presumably what the run is for.
MIN_LETTER_SHARE = 1 / 1500  # A letter in fewer of a language's words comes from foreign names.


@dataclass
class Language:
    code: str
    words: list[str]  # The most frequent first.

    @property
    def weight(self) -> float:
        return LANGUAGES[self.code][1] if self.code in LANGUAGES else UNLISTED_WEIGHT

    @cached_property
    def by_letter(self) -> dict[str, list[str]]:
        """The words that hold each of the language's own letters."""
        found = defaultdict(list)
        for word in self.words:
            for letter in dict.fromkeys(filter(str.isalpha, word)):
                found[letter].append(word)
        return {letter: words for letter, words in found.items() if len(words) > MIN_LETTER_SHARE * len(self.words)}

    @cached_property
    def special_letters(self) -> str:
        """Its letters beyond ASCII."""
        return "".join(letter for letter in self.by_letter if not letter.isascii())

    @cached_property
    def letters(self) -> str:
        """Its letters, less the ASCII ones if it is written in another script."""
        ascii_words = sum(map(str.isascii, self.words[:200]))
        return "".join(self.by_letter) if ascii_words > 10 or not self.special_letters else self.special_letters

    def word(self, rng: Random, rarity: float) -> str:
        """Drawn by Zipf's law at `rarity` 0, and ever rarer towards 1."""
        return self.words[int(len(self.words) ** rng.uniform(rarity, 1)) - 1]

    def upper(self, text: str) -> str:
        """In capitals, as the language prints them. A lone Greek letter is a symbol, and keeps its case."""
        if self.code == "tr":
            text = text.replace("i", "İ")
        greek = self.code == "el" or sum("Ά" <= c <= "ώ" for c in text) > 1
        return "".join(c if c in "µαπºª" and not greek else c.upper() for c in text)
