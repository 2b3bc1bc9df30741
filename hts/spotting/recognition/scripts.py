"""Keeping each word in one script.

Homoglyphs share a class, so a class may belong to several scripts. A *run* is a stretch of letters between spaces,
digits and marks. Decoding gives each run classes that one script can write (`unmix`), and once the whole page has
been read, each run is spelt in its script (`spell`). B is the batch, L the positions and C the classes.
"""

import itertools
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from hts.alphabet import AS_SIGNS, BLANK, CYRILLIC_HOMOGLYPHS, GREEK_HOMOGLYPHS, Alphabet
from hts.arrays import Array

SCRIPTS = LATIN, CYRILLIC, GREEK = "LATIN", "CYRILLIC", "GREEK"
ANY_SCRIPT = 0b111  # A set of scripts has a bit for each, in the order above.
# A run of two scripts is taken to be two words, if its best reading in one is this much less likely.
MIN_ONE_SCRIPT_RATIO = 1e-3
PAGE_VOTES, LATIN_VOTES = 3, 1.5  # What a page's script counts for beside a line's letters, and Latin on a page.
# Homoglyphs that Russian and Bulgarian lack, each with the letters that show a language that has it.
RARE_IN_CYRILLIC = {"iIïÏ": "iIïÏєЄґҐ", "jJ": "jJђЂћЋљЉњЊџЏѓЃќЌ", "sS": "ѓЃќЌ"}
ROMAN_NUMERAL = re.compile("[IX]{2,}")
BESIDE_D_WITH_STROKE = set("đčćšžČĆŠŽ")  # Where one of these is on the page, Ð is not Icelandic's eth.


def script_of(character: str) -> str | None:
    """For a letter of one of the SCRIPTS."""
    first = unicodedata.name(character, " ").partition(" ")[0] if character.isalpha() else None
    return first if first in SCRIPTS else None


def runs_of(inside: Array) -> tuple[Array, Array, Array]:
    """The row, start and stop (R,) of each stretch of true values in (B, L)."""
    rows, edges = np.diff(inside, prepend=False, append=False).nonzero()
    return rows[::2], edges[::2], edges[1::2]


class Scripts:
    def __init__(self, alphabet: Alphabet) -> None:
        self.alphabet = alphabet
        # How each script spells each class that it can write.
        self.spellings: list[dict[int, str]] = [
            {index: symbol for index, symbol in enumerate(alphabet.symbols) if script_of(symbol) in (script, None)}
            for script in SCRIPTS
        ]
        for spelling, glyphs in zip(self.spellings, (AS_SIGNS, CYRILLIC_HOMOGLYPHS, GREEK_HOMOGLYPHS), strict=True):
            for glyph, index in zip(glyphs, alphabet.encode("".join(glyphs)), strict=True):
                if glyph in alphabet:
                    spelling[index] = AS_SIGNS.get(glyph, glyph)
        self.writable = np.array([[index in spelling for index in range(len(alphabet))] for spelling in self.spellings])
        self.sets = (1 << np.arange(len(SCRIPTS))) @ self.writable  # (C,): the scripts that can write each class.
        self.distinctive = self.writable & (self.writable.sum(0) == 1)  # (3, C): the letters of one script only.
        self._in_run = self.sets != ANY_SCRIPT
        self._in_run[BLANK] = True  # A deleted position does not end a run.
        self._in_run |= np.array([script_of(symbol) is not None for symbol in alphabet.symbols])

    def unmix(self, log_probs: Array, classes: Array, scores: Array) -> None:
        """Change, in place, the `classes` and `scores` (B, L) of runs that no one script can write.

        Each becomes the likeliest reading in one script under `log_probs` (B, L, C), if there is a plausible one.
        """
        sets = self.sets[classes]
        if np.bitwise_and.reduce(sets, 1).all():
            return
        for row, start, stop in zip(*(x.tolist() for x in runs_of(self._in_run[classes])), strict=True):
            run = np.s_[row, start:stop]
            if not np.bitwise_and.reduce(sets[run]):
                options = np.where(self.writable[:, None], log_probs[run], -np.inf)  # (3, length, C)
                best = options[options.max(2).sum(1).argmax()]
                if best.max(1).sum() - np.log(scores[run]).sum() > np.log(MIN_ONE_SCRIPT_RATIO):
                    classes[run], scores[run] = best.argmax(1), np.exp(best.max(1))

    def word_breaks(self, classes: Array, starts: Array) -> list[int]:
        """Where words that are still of two scripts must be cut, among letters (K,) whose words begin at `starts`."""
        breaks, sets, stops = [], self.sets[classes], [*starts[1:].tolist(), len(classes)]
        for word in np.flatnonzero(np.bitwise_and.reduceat(sets, starts) == 0).tolist():
            common = ANY_SCRIPT
            for index in range(starts[word], stops[word]):
                if not common & sets[index]:
                    breaks.append(index)
                    common = ANY_SCRIPT
                common = common & sets[index] if self._in_run[classes[index]] else ANY_SCRIPT
        return breaks

    def spell(self, classes: Array, starts: Array, lines: Sequence[int]) -> str:
        """One page's letters (K,) as text. Its words begin at `starts` (W,) and lie in the `lines` (W,).

        A run that several scripts could write takes the script of the rest of its word, else that of its line and
        page, by a vote of their distinctive letters.
        """
        text = list(self.alphabet.decode(classes.tolist()))
        votes = self.distinctive[:, classes].T
        signs = AS_SIGNS.keys() & set(text)
        if votes[:, 1:].any() or signs or (self.sets[classes] & 1 == 0).any():
            word_votes, page_votes = np.add.reduceat(votes, starts, dtype=int), votes.sum(0) + [LATIN_VOTES, 0, 0]
            line_votes = np.zeros((max(lines) + 1, len(SCRIPTS))) + PAGE_VOTES * page_votes / page_votes.sum()
            np.add.at(line_votes, lines, word_votes)
            preference = word_votes + line_votes[lines] / line_votes[lines].sum(1, keepdims=True)
            self._spell_runs(text, classes, starts, preference)
        if "Ð" in text and "đ" in self.alphabet:  # No Icelandic word begins with eth.
            stroked, firsts = not BESIDE_D_WITH_STROKE.isdisjoint(text), set(starts.tolist())
            for index in (index for index, c in enumerate(text) if c == "Ð"):
                text[index] = "Đ" if stroked or index in firsts or not text[index - 1].isalpha() else "Ð"
        return "".join(text)

    def _spell_runs(self, text: list[str], classes: Array, starts: Array, preference: Array) -> None:
        """Respell `text` in place. `preference` (W, 3) ranks the scripts for each word."""
        in_run, first = self._in_run[classes], np.isin(np.arange(len(classes)), starts)
        edges = np.flatnonzero(first | np.diff(in_run, prepend=False))
        run_sets = np.bitwise_and.reduceat(self.sets[classes], edges).tolist()
        rankings = np.argsort(-preference, 1, kind="stable")[first.cumsum()[edges] - 1].tolist()
        runs = [slice(a, b) for a, b in itertools.pairwise([*edges.tolist(), len(classes)])]
        only_cyrillic = 1 << SCRIPTS.index(CYRILLIC)
        seen = {c for run, own in zip(runs, run_sets, strict=True) if own == only_cyrillic for c in text[run]}
        unlikely = {c for rare, signs in RARE_IN_CYRILLIC.items() if seen.isdisjoint(signs) for c in rare}
        for run, own, ranking in zip(runs, run_sets, rankings, strict=True):
            letters = "".join(text[run])
            if own & 1 and ROMAN_NUMERAL.fullmatch(letters):
                continue
            if own != only_cyrillic and not unlikely.isdisjoint(letters):
                own &= ~only_cyrillic
            if letters in ("Ω", "Δ"):  # Alone, these are the letters themselves.
                continue
            spelling = self.spellings[next((script for script in ranking if own >> script & 1), 0)]
            text[run] = [spelling.get(index, c) for index, c in zip(classes[run].tolist(), letters, strict=True)]


@lru_cache(8)
def scripts_of(alphabet: Alphabet) -> Scripts:
    return Scripts(alphabet)
