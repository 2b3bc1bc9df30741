"""The ink of single lines: lettering for signs, type for print and screens, and scripts outside the alphabet."""

from dataclasses import replace
from functools import reduce
from random import Random

from hts.alphabet import REPLACEMENT
from hts.data.synth import patterns
from hts.data.synth.font_library import FontLibrary
from hts.data.synth.fonts import EM
from hts.data.synth.ink import LIGATURES, Ink, beside, emboldened, scaled, split_ligatures
from hts.data.synth.text import Texts

LONE_SIGNS = "-----–—+++±*=/&%#$<>{}[]()x×|•?"
UNKNOWN_SIGNS = "∑∫∂∇∈∉⊂⊃⊗⊕∀∃∝∠≡≅⇒⇔↑↓↔↗↘★☆♥♦♣♠☎✉✓✔✗☐☑☒▲▼►◄⚠♪☺₪₺₴₫₿฿⅓⅔⅛①②③"
SHAPED_SCRIPTS = "arabic", "devanagari", "thai"  # Their letters join or reorder.
PRINT_ROLES = {"document": 0.6, "text": 0.35, "display": 0.02, "mono": 0.02, "dotted": 0.015}
PRINT_KINDS = {
    "field": 31,
    "prose": 40,
    "source": 10,
    "amounts": 7.5,
    "serial": 2.5,
    "machine_readable": 1.5,
    "repeated_sign": 1.5,
    "lone_sign": 1.5,
    "stacked": 0.5,
    "unwritable": 0.5,
    "foreign": 2,
    "among_foreign": 3.5,
}


def foreign(rng: Random, fonts: FontLibrary, words: int = 1) -> Ink:
    """Words of a script that the alphabet lacks, labelled unknown. Without such fonts, a digit."""
    if not fonts.roles["foreign"]:
        return fonts.pick(rng).render("0")
    font, inks = fonts.pick(rng, foreign=1), []
    for _ in range(words):
        count = rng.randint(1, 7)
        if any(script in font.path.name for script in SHAPED_SCRIPTS):
            marks = [""] * 20 + font.foreign_marks[:20] * ("arabic" not in font.path.name)
            syllables = (rng.choice(font.foreign_letters[:50]) + rng.choice(marks) for _ in range(count + 1))
            inks.append(font.shaped("".join(syllables)))
        else:  # Kana and the simpler characters come first, and are the likeliest to be taken for letters.
            pool = font.foreign_letters[: rng.choice([300, None])]
            inks.append(replace(font.render("".join(rng.choices(pool, k=count))), text=REPLACEMENT * count))
    while len(inks) > 1:
        inks[:2] = [beside(inks[0], inks[1], EM * rng.uniform(0.3, 0.5))]
    return inks[0]


def unknown(rng: Random, fonts: FontLibrary) -> Ink:
    """A sign, an icon or foreign words, labelled unknown."""
    draw = rng.random()
    if draw < 0.15 and fonts.roles["symbols"]:
        font = fonts.pick(rng, symbols=1)  # Its label is the sign itself, which an alphabet may have been given.
        return font.render(rng.choice([sign for sign in UNKNOWN_SIGNS if sign in font.files]))
    if draw < 0.35 and fonts.roles["icons"]:
        font = fonts.pick(rng, icons=1)
        return replace(font.render(rng.choice(font.foreign_letters)), text=REPLACEMENT)
    return foreign(rng, fonts, rng.choice([1, 1, 2, 3]))


def lettering(rng: Random, fonts: FontLibrary, text: str, stacked: bool = False) -> Ink:
    """The text as a sign writer might set it."""
    font = fonts.pick_for(rng, text, document=0.17, text=0.38, display=0.45)
    text = font.adapt(text)
    if stacked:
        tracking, styles = rng.uniform(0, 0.5), []
    else:
        tracking = rng.choice([0, 0, rng.uniform(-0.05, 0.05), rng.uniform(0, 0.15), rng.uniform(0, 0.7) ** 2])
        styles = _letter_styles(rng, text)
    ink = font.render(text, tracking, rng.uniform(0.2, 0.6), stacked=stacked, styles=styles)
    return emboldened(ink, rng.choice([1, 1, 2]), rng.randint(0, 1)) if rng.random() < 0.15 else ink


def _letter_styles(rng: Random, text: str) -> list[tuple[int, int]]:
    """For `Font.render`: now and then, words with large initials, or letters off the baseline."""
    draw = rng.random()
    if draw < 0.1:
        initial = rng.choice([(40, 0), (40, 0), (48, 0), (48, 5)])
        return [initial if a == " " and b.isupper() else (EM, 0) for a, b in zip(f" {text}", text, strict=False)]
    return [(EM, rng.randint(-2, 2)) for _ in text] if draw < 0.16 and text.replace(" ", "").isalpha() else []


class Typesetter:
    """Sets one line of print in type of `em` pixels. Below EM it is hinted to whole pixels, as on a screen."""

    def __init__(self, rng: Random, fonts: FontLibrary, texts: Texts, em: int = EM) -> None:
        self.rng, self.fonts, self.texts, self.em = rng, fonts, texts, em

    def line(self) -> Ink:
        rng, texts = self.rng, self.texts
        match rng.choices(list(PRINT_KINDS), list(PRINT_KINDS.values()))[0]:
            case "source":
                return self.set(texts.source(rng, rng.choice([8, 14, 22, 32])), mono=2)
            case "amounts":
                return self.set(" ".join(patterns.amount(rng) for _ in range(rng.choice([1, 1, 1, 2]))))
            case "serial":
                return self.set(patterns.serial(rng), mono=0.4)
            case "machine_readable":
                return self.set(texts.machine_readable(rng), machine=6, mono=3)
            case "repeated_sign":
                run, word = rng.choice("==--**..__<>#~+") * rng.randint(2, 12), texts.field(rng)[:14].strip()
                return self.set(rng.choice([run, f"{run} {word}", f"{word} {run}"]), mono=0.5)
            case "lone_sign":
                return self.set(rng.choice(LONE_SIGNS))
            case "unwritable":
                return self.set(texts.unwritable(rng))
            case "stacked" if self.em == EM:
                return lettering(rng, self.fonts, texts.stackable(rng), stacked=True)
            case "foreign" if self.em == EM:
                return unknown(rng, self.fonts)
            case "among_foreign" if self.em == EM:
                return self._among_foreign()
            case "field":
                return self._mixed(self.set(texts.field(rng)))
        return self._mixed(self.set(texts.prose(rng, rng.choice([1, 8, 12, 16, 24, 36]))))

    def set(self, text: str, **roles: float) -> Ink:
        """The text in one font, with ligatures and kerning. `roles` add to the usual shares of the fonts."""
        rng, em, hinted = self.rng, self.em, self.em < EM
        font = self.fonts.pick_for(rng, text, **({"screen": 1} if hinted else PRINT_ROLES) | roles)
        if rng.random() < 0.6 and font.has_lower_case:
            for ligature, letters in LIGATURES.items():
                text = text.replace(letters, ligature) if ligature in font.files else text
        text = font.adapt(text, em)
        space = rng.choice([0.17, 0.22, 0.25, 0.28, 0.33, rng.uniform(0.3, 0.9)])
        if hinted:
            return split_ligatures(font.render(text, 0, max(space, 0.25), em))
        tracking = rng.choice([0, 0, rng.uniform(-0.04, 0.08)])
        shifts = font.kerning(rng, text) if rng.random() < 0.6 else ()
        return split_ligatures(font.render(text, tracking, space, shifts=shifts))

    def _mixed(self, ink: Ink) -> Ink:
        """Now and then, the line with a part in another style or script."""
        rng, draw = self.rng, self.rng.random()
        if draw < 0.08:
            return beside(ink, self.set(self.texts.prose(rng, 4)), self.em * rng.uniform(0.3, 0.5))
        if self.em < EM or draw > 0.14:
            return ink
        if draw < 0.095:  # A raised citation or ordinal.
            mark = self.set(patterns.fill_in(rng, rng.choice(["[9]", "[99]", "[99][99]", "th", "st", "(9)"])))
            return beside(ink, scaled(mark, rng.uniform(0.65, 0.8)), 2, space=False, rise=0.36 * EM)
        if draw < 0.125:
            left, right = rng.sample([ink, unknown(rng, self.fonts)], 2)
            return beside(left, right, EM * rng.uniform(0.35, 0.6))
        return self._figures_among_foreign() if self.fonts.roles["foreign"] else ink

    def _among_foreign(self) -> Ink:
        """Words and numbers between foreign words, which must be told apart one by one."""
        rng, inks = self.rng, []
        for place in range(first := rng.randrange(2), first + rng.randint(2, 4)):
            own = self.texts.prose(rng, 1) if rng.random() < 0.6 else patterns.number(rng)
            inks.append(self.set(own) if place % 2 else foreign(rng, self.fonts))
        return reduce(lambda left, right: beside(left, right, EM * rng.uniform(0.3, 0.5)), inks)

    def _figures_among_foreign(self) -> Ink:
        """As in a Chinese date."""
        rng, font = self.rng, self.fonts.pick(self.rng, foreign=1)
        ink = self.set(patterns.fill_in(rng, rng.choice(["9", "99", "9999", "99.9"])))
        for _ in range(rng.randint(1, 2)):
            letter = replace(font.render(rng.choice(font.foreign_letters)), text=REPLACEMENT)
            for part in (letter, self.set(patterns.fill_in(rng, rng.choice(["9", "99"])))):
                ink = beside(ink, part, rng.uniform(1, 4), space=False)
        return ink
