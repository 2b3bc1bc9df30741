"""Text like that which people photograph: prose, signs, names, fields of forms, and code."""

import itertools
import string
from copy import copy
from pathlib import Path
from random import Random

from hts.alphabet import HOMOGLYPHS, LATIN, MULTILINGUAL, SUPERSCRIPTS, Alphabet
from hts.data.synth import patterns
from hts.data.synth.languages import Language

JOINED = "{}-{}|{}-{}|{}/{}|{}'s|{}'s|{}’s|{}_{}|{}.{}|{}@{}.com|www.{}.com|{}={}|{}+{}|{}—{}|{}\\{}|{} & {}".split("|")
JOINED_IN_ANY_SCRIPT = "{}-{}|{}-{}|{}/{}|{}'{}|{}’{}|{} — {}".split("|")
WRAPPED = (
    "{},|{},|{},|{},|{},|{}.|{}.|{}.|{}.|{}:|{}:|{};|{}!|{}?|({})|({}|{})|\"{}\"|“{}”|‘{}’|'{}'|«{}»|„{}“|[{}]|<{}>|"
    "{{{}}}|¿{}?|¡{}!|{}®|{}™|© {}|• {}|- {}|– {}|— {}|{} ·|{}*|{}...|{}-|--{}|{}()|`{}`|~{}|#{}|_{}_|__{}__"
).split("|")
# Letters that run together into the shape of another, or that are easily miscounted.
CONFUSED = "rn rn rn rn rm rm mn nn mm rr ri rt cl ll ill tt ff fl".split()
MIN_WRITABLE_SHARE = 0.8  # A language is used if the alphabet can write this share of its commonest words.
_UNACCENTED_GREEK = str.maketrans("ΆΈΉΊΌΎΏ", "ΑΕΗΙΟΥΩ")  # Greek in capitals has no accents.


class Texts:
    """Random text from the word lists, phrases and code in `folder`, that the given characters can write."""

    def __init__(self, folder: Path, characters: str) -> None:
        alphabet = Alphabet(characters)
        self._allowed = {c for c in characters + " " + "".join(HOMOGLYPHS) if c in alphabet}
        self._added = "".join(c for c in characters if c not in MULTILINGUAL)  # No word list need hold these.
        lists = {path.stem: path.read_text(encoding="utf-8").splitlines() for path in sorted(folder.glob("*.txt"))}
        self._phrases = [phrase for phrase in lists.pop("phrases") if self._allowed.issuperset(phrase)] or ["0"]
        self._source = lists.pop("source", self._phrases)
        self.languages: dict[str, Language] = {}
        self._unwritable = []
        for name, words in lists.items():
            code, common = name.removeprefix("words-"), words[:500]
            if code == "en" or sum(map(self._allowed.issuperset, common)) > MIN_WRITABLE_SHARE * len(common):
                self.languages[code] = Language(code, list(filter(self._allowed.issuperset, words)) or words)
            elif not common[0].isascii():
                self._unwritable.append(words)
        self._english = self.languages["en"]
        self._confused = [words for part in CONFUSED if (words := [w for w in self._english.words if part in w])]
        self._weights = [language.weight for language in self.languages.values()]
        # A smaller alphabet that has been given some languages' letters is learning those: they get half of the text.
        beyond = [not set(LATIN).issuperset(language.letters) for language in self.languages.values()]
        if any(beyond) and not self._allowed.issuperset(MULTILINGUAL):
            factor = sum(self._weights) / sum(itertools.compress(self._weights, beyond)) - 1
            self._weights = [weight * (factor if new else 1) for weight, new in zip(self._weights, beyond, strict=True)]

    def with_english_weight(self, factor: float) -> "Texts":
        """The same text, with English `factor` times as frequent beside the other languages."""
        texts = copy(self)
        texts._weights = [
            w * (factor if code == "en" else 1) for code, w in zip(self.languages, self._weights, strict=True)
        ]
        return texts

    def language(self, rng: Random) -> Language:
        return rng.choices(list(self.languages.values()), self._weights)[0]

    def prose(self, rng: Random, length: int, language: Language | None = None) -> str:
        """Running text of at least about `length` characters."""
        language = language or self.language(rng)
        tokens = self._tokens(rng, language, length, rarity=rng.choice([0, 0, 0.4]), marks=0.17)
        return self._cased(rng, language, tokens, upper=0.06, title=0.06)

    def sign(self, rng: Random) -> str:
        """A word or a few, as on a shop front."""
        if rng.random() < 0.03:
            return patterns.lone(rng)
        if rng.random() < 0.08:
            return self._cased(rng, self._english, rng.choice(self._phrases).split()[:3], upper=0.5, title=0)
        language, length = self.language(rng), rng.choice([1, 1, 1, 1, 6, 9, 12])
        tokens = self._tokens(rng, language, length, rarity=rng.choice([0.1, 0.5, 0.7]), marks=0.07)
        return self._cased(rng, language, tokens, upper=0.58, title=0.28)

    def field(self, rng: Random) -> str:
        """An entry of a form, table or receipt."""
        if rng.random() < 0.13:
            return rng.choice([patterns.lone, patterns.lone, patterns.serial])(rng)
        language, draw = self._english, rng.random()
        if draw < 0.25:
            tokens = [patterns.number(rng) for _ in range(rng.choice([1, 1, 2]))]
        elif draw < 0.45:
            tokens = rng.choice(self._phrases).split()[:4]
        else:
            language = self.language(rng)
            tokens = self._tokens(rng, language, rng.choice([1, 6, 10, 14]), rarity=0.4, marks=0.08)
            if draw < 0.7:
                tokens[-1] += rng.choice([":", ":", ":", " :", " #", "."])
                tokens += [patterns.number(rng)] * (draw < 0.55)
        return self._cased(rng, language, tokens, upper=0.42, title=0.42)

    def stackable(self, rng: Random) -> str:
        """Capitals or digits, to stand one below the other."""
        if rng.random() < 0.25:
            return "".join(rng.choices(string.digits, k=rng.randint(2, 8)))
        return self.sign(rng).upper()[:9]

    def unwritable(self, rng: Random) -> str:
        """Words of a language that the alphabet lacks, if there is one."""
        if not self._unwritable:
            return self.sign(rng)
        text = " ".join(rng.choices(rng.choice(self._unwritable), k=rng.choice([1, 1, 2])))
        return rng.choice([text, text.title(), text.upper()])

    def source(self, rng: Random, length: int) -> str:
        """Part of a line of code, a path or a web address."""
        line = rng.choice(self._source)
        start = rng.choice([0, rng.randrange(max(1, len(line) - length + 1))])
        return line[start : start + length].strip() or "0"

    def machine_readable(self, rng: Random) -> str:
        """Part of a passport's machine-readable zone."""
        names = "<".join(rng.choice(self._english.words).upper() + "<" * rng.choice([0, 0, 1]) for _ in range(2))
        digits = "".join(rng.choices(string.digits * 4 + string.ascii_uppercase + "<<", k=rng.randint(6, 16)))
        return rng.choice([names.replace("'", ""), digits]) + "<" * rng.randint(0, 12) + rng.choice(["", "", "0", "4"])

    def _tokens(self, rng: Random, language: Language, length: int, rarity: float, marks: float) -> list[str]:
        """At least `length` characters. `rarity` is as in `Language.word`; `marks` is the share that is punctuated."""
        tokens: list[str] = []
        while sum(map(len, tokens)) + len(tokens) < length or not tokens:
            own = self._english if tokens and rng.random() < 0.03 else language
            token = self._token(rng, own, rarity, joined=marks / 4)
            tokens.append(self._punctuated(rng, token) if rng.random() < marks else token)
        return tokens

    def _token(self, rng: Random, language: Language, rarity: float, joined: float) -> str:
        english, draw = language is self._english, rng.random()
        if self._added and rng.random() < 0.2:
            return "".join(rng.choices(self._added + string.digits * (draw < 0.5), k=rng.randint(1, 6)))
        if draw < 0.09:
            return patterns.number(rng)
        if draw < 0.125:  # Random strings, so that codes are read and not guessed.
            own = language.letters
            pools = [LATIN, string.ascii_letters + string.digits, own, own] if english else [own, own + own.upper()]
            return "".join(rng.choices(rng.choice(pools), k=rng.randint(2, 7)))
        if draw < 0.16:  # A name that no list holds: the start of one word and the end of another.
            return language.word(rng, rarity)[: rng.randint(2, 5)] + language.word(rng, rarity)[-rng.randint(2, 5) :]
        if draw < 0.35 and language.special_letters and not english:  # Frequent words seldom show the rare letters.
            return rng.choice(language.by_letter[rng.choice(language.special_letters)])
        if draw < 0.21 and english and self._confused:
            return rng.choice(rng.choice(self._confused))
        if draw > 1 - joined:
            form = rng.choice(JOINED if english else JOINED_IN_ANY_SCRIPT)
            return form.format(language.word(rng, rarity), language.word(rng, rarity))
        return language.word(rng, rarity)

    @staticmethod
    def _punctuated(rng: Random, token: str) -> str:
        token, draw = rng.choice(WRAPPED).format(token), rng.random()
        if draw < 0.04:  # A footnote mark.
            return token + rng.choice(["†", "‡", *SUPERSCRIPTS[1:], "".join(rng.choices(SUPERSCRIPTS, k=2))])
        return f"{rng.choice('●▪■◦‹')} {token}" if draw < 0.05 else token

    def _cased(self, rng: Random, language: Language, tokens: list[str], upper: float, title: float) -> str:
        """The tokens as a line: in capitals or in title case at the given odds, or else mostly as they are."""
        draw = rng.random()
        if draw < upper:
            tokens = [language.upper(token).translate(_UNACCENTED_GREEK) for token in tokens]
        else:
            share = 0.95 if draw < upper + title else 0.1
            tokens = [language.upper(token[:1]) + token[1:] if rng.random() < share else token for token in tokens]
        text = " ".join("".join(c for c in " ".join(tokens) if c in self._allowed).split())
        return {"": "0", "O": "0", "o": "0", "l": "1"}.get(HOMOGLYPHS.get(text, text), text)
