"""Text like that which people photograph: prose, signs, names, prices, dates and codes."""

import string
from pathlib import Path
from random import Random

from hts.alphabet import LATIN

# In patterns, 9 is a digit, A a capital, a a small letter and X a digit or a capital.
NUMBERS = (
    "9|99|99|999|9999|99999|1999|2099|9.99|99.99|999.99|9,999|9,999.99|99,99|0.99|9.9|99%|9.9%|(99)|9.|9)|-9.99|"
    "$9.99|$99|$999,999|€99,99|9,99 €|£9.99|£99|¥999|99¢|99°|99°C|±9.9|9×99|§ 99|#999|No. 99|99/99/99|99/99/9999|"
    "9/99|9-99-99|9999-99-99|99.99.9999|99:99|99:99:99|9:99 PM|9pm|(999) 999-9999|999-999-9999|+99 999 9999|"
    "9999 9999 9999|99–99|99999999|999999999999|9 x 9.99|9th|99kg|9.9 mm|99mg|[99]|9½|A9|AA99 AAA|AAA-9999|"
    "XXXXXXXX|XXXX-XXXX|A.|A. A.|A.A.A.|A&A|(a)|A|A|AA|AAA|a/a|9999-AA-99-9999999|9.9.9|1111|11|119|911|1000|0.00|100"
).split("|")
JOINED = "{}-{}|{}-{}|{}/{}|{}'s|{}'s|{}’s|{}_{}|{}.{}|{}@{}.com|www.{}.com|{}={}|{}+{}|{}—{}|{}\\{}|{} & {}".split("|")
WRAPPED = (
    "{},|{},|{},|{},|{},|{}.|{}.|{}.|{}.|{}:|{}:|{};|{}!|{}?|({})|({}|{})|\"{}\"|“{}”|‘{}’|'{}'|«{}»|„{}“|[{}]|<{}>|"
    "{{{}}}|¿{}?|¡{}!|{}®|{}™|© {}|• {}|- {}|– {}|{} ·|{}*|{}...|{}-|--{}|{}()|`{}`|~{}|#{}"
).split("|")
# Letters that run together into the shape of another, or that are easily miscounted.
CONFUSED = "rn rn rn rn rm rm mn nn mm rr ri rt cl ll ill tt ff fl".split()
# Cyrillic and Greek letters that are drawn exactly as Latin ones are.
_TWINS = dict(zip("АВЕКМНОРСТХаеорсухёЁΑΒΕΖΗΙΚΜΝΟΡΤΥΧοό", "ABEKMHOPCTXaeopcyxëËABEZHIKMNOPTYXoó", strict=True))
_PATTERN = {
    "9": string.digits + "0012",
    "A": string.ascii_uppercase,
    "a": string.ascii_lowercase,
    "X": string.digits + string.ascii_uppercase,
}


def _writable(words: list[str], characters: str) -> bool:
    common = words[:500]
    return sum(set(word) <= set(characters) for word in common) > 0.8 * len(common)


class Texts:
    """Random text from the word lists and phrases in `folder`, within the given characters.

    A language that needs letters beyond `LATIN` is used once `characters` has them, and then for half of the text.
    """

    def __init__(self, folder: Path, characters: str) -> None:
        self.characters = characters
        self._allowed = set(characters + " ")
        lists = {path.stem: path.read_text(encoding="utf-8").splitlines() for path in sorted(folder.glob("*.txt"))}
        self._phrases = lists.pop("phrases")
        self._english = lists["words-en"]
        self._languages = [words for words in lists.values() if _writable(words, characters)]
        self._added = [words for words in self._languages if not _writable(words, LATIN)]
        self._unreadable = [words for words in lists.values() if not _writable(words, characters)]
        # Frequent words alone would seldom show the accented letters.
        by_letter = ([w for words in self._languages for w in words if c in w] for c in characters if c > "z")
        self._accented = [words for words in by_letter if words]
        self._confused = [words for part in CONFUSED if (words := [w for w in self._english if part in w])]

    def pattern(self, rng: Random) -> str:
        return "".join(rng.choice(_PATTERN[c]) if c in _PATTERN else c for c in rng.choice(NUMBERS))

    def lone(self, rng: Random) -> str:
        """One character. Alone, a ring is a zero and a bar is a one."""
        return rng.choice("00" + string.digits if rng.random() < 0.8 else "ABCDEFGHJKLMNPRSTUVWXYZ")

    def code(self, rng: Random) -> str:
        """A serial number in groups, rich in repeated characters."""
        groups = []
        for _ in range(rng.randint(2, 5)):
            pool = _PATTERN[rng.choice("9999AX")]
            groups.append("".join(c * rng.choice([1, 1, 1, 1, 2, 3]) for c in rng.choices(pool, k=rng.randint(1, 4))))
        return rng.choice("---  ./").join(groups)

    def stackable(self, rng: Random) -> str:
        """Capitals or digits, to stand one below the other."""
        if rng.random() < 0.25:
            return "".join(rng.choices(string.digits, k=rng.randint(2, 8)))
        return self.sign(rng).upper()[:9]

    def unreadable(self, rng: Random) -> str:
        """Words of a language that the alphabet lacks; `respell` gives their label."""
        if not self._unreadable:
            return self.sign(rng)
        text = " ".join(rng.choices(rng.choice(self._unreadable), k=rng.choice([1, 1, 2])))
        return rng.choice([text, text.title(), text.upper()])

    def respell(self, text: str) -> str:
        """The text with letters outside the alphabet replaced by those that look the same, where there are any."""
        return "".join(c if c in self._allowed else _TWINS.get(c, c) for c in text)

    def _token(self, rng: Random, words: list[str], rarity: float, marks: float) -> str:
        def word() -> str:  # Zipf's law at rarity 0, and rarer words above it.
            return words[int(len(words) ** rng.uniform(rarity, 1)) - 1]

        draw = rng.random()
        if draw < 0.09:
            token = self.pattern(rng)
        elif draw < 0.12:
            pool = rng.choice([self.characters, string.ascii_letters + string.digits, string.ascii_lowercase])
            token = "".join(rng.choices(pool, k=rng.randint(2, 7)))
        elif draw < 0.15 and self._accented:
            token = rng.choice(rng.choice(self._accented))
        elif draw < 0.15 + marks / 4:
            token = rng.choice(JOINED).format(word(), word())
        elif draw > 0.9 and self._confused and words is self._english:
            token = rng.choice(rng.choice(self._confused))
        else:
            token = word()
        return rng.choice(WRAPPED).format(token) if rng.random() < marks else token

    def _run(self, rng: Random, length: int, rarity: float, marks: float) -> list[str]:
        words = self._english if rng.random() < 0.8 else rng.choice(self._languages)
        if self._added and rng.random() < 0.5:
            words = rng.choice(self._added)
        tokens = [self._token(rng, words, rarity, marks)]
        while sum(map(len, tokens)) + len(tokens) < length:
            tokens.append(self._token(rng, words, rarity, marks))
        return tokens

    def _finish(self, rng: Random, tokens: list[str], upper: float, title: float) -> str:
        draw = rng.random()
        if draw < upper:
            tokens = [token.upper() for token in tokens]
        else:
            share = 0.95 if draw < upper + title else 0.1
            tokens = [token[:1].upper() + token[1:] if rng.random() < share else token for token in tokens]
        text = " ".join("".join(c for c in " ".join(tokens) if c in self._allowed).split())
        return {"": "0", "O": "0", "o": "0", "l": "1"}.get(text, text)

    def prose(self, rng: Random, length: int) -> str:
        """Running text of at least about `length` characters."""
        return self._finish(rng, self._run(rng, length, rng.choice([0, 0, 0.4]), 0.17), 0.06, 0.06)

    def sign(self, rng: Random) -> str:
        """A word or a few, as on a shop front."""
        if rng.random() < 0.03:
            return self.lone(rng)
        if rng.random() < 0.08:
            return self._finish(rng, rng.choice(self._phrases).split()[:3], 0.5, 0)
        length = rng.choice([1, 1, 1, 1, 6, 9, 12])
        return self._finish(rng, self._run(rng, length, rng.choice([0.1, 0.5, 0.7]), 0.07), 0.58, 0.28)

    def field(self, rng: Random) -> str:
        """An entry of a form, table or receipt."""
        if rng.random() < 0.13:
            return rng.choice([self.lone, self.lone, self.code])(rng)
        draw = rng.random()
        if draw < 0.25:
            tokens = [self.pattern(rng) for _ in range(rng.choice([1, 1, 2]))]
        elif draw < 0.45:
            tokens = rng.choice(self._phrases).split()[:4]
        else:
            tokens = self._run(rng, rng.choice([1, 6, 10, 14]), 0.4, 0.08)
            if draw < 0.7:
                tokens[-1] += rng.choice([":", ":", ":", " :", " #", "."])
                tokens += [self.pattern(rng)] * (draw < 0.55)
        return self._finish(rng, tokens, 0.42, 0.42)
