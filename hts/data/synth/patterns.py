"""Numbers, codes and amounts. In a pattern, 9 is a digit, A a capital, a a small letter and X a digit or a capital."""

import string
from random import Random

from hts.alphabet import SUPERSCRIPTS

COMMON = (
    "9|99|99|999|9999|99999|1999|2099|9.99|99.99|999.99|9,999|9,999.99|99,99|0.99|9.9|99%|9.9%|(99)|9.|9)|-9.99|"
    "$9.99|$99|$999,999|€99,99|9,99 €|£9.99|£99|¥999|99¢|99°|99°C|±9.9|9×99|§ 99|#999|No. 99|99/99/99|99/99/9999|"
    "9/99|9-99-99|9999-99-99|99.99.9999|99:99|99:99:99|9:99 PM|9pm|(999) 999-9999|999-999-9999|+99 999 9999|"
    "9999 9999 9999|99–99|99999999|999999999999|9 x 9.99|9th|99kg|9.9 mm|99mg|[99]|9½|A9|AA99 AAA|AAA-9999|"
    "XXXXXXXX|XXXX-XXXX|A.|A. A.|A.A.A.|A&A|(a)|A|A|AA|AAA|a/a|9999-AA-99-9999999|9.9.9|1111|11|119|911|1000|0.00|100"
).split("|")
TECHNICAL = (
    "-9|-99.99|−9.9|+9.99|(9,999.99)|-$99.99|$9,999.99|9.999,99|9 999,99|.99|0.999|9.99e-99|9.9°|≤ 9.9|≥99|≈9|9≠9|"
    "9÷9|9¼|9¾|9½|¼|¾|№ 99|№9|₹999|999 ₽|₩9,999|√9|∞|9º|9ª|Nº 99|9‰|¶ 9|→|←|›|99 m²|9 cm³|10⁹|9,999¹|99.9²|µm|9 µg|"
    "99 µg|9Ω|9.9 kΩ|α=0.99|Δ|π|p<0.09|n=99|9,99|99,99|0g|9g|99g|100g|0.9g|0mg|99ml|9 µF|A99999|S99999|9999A|9999Z|A1|"
    "O999|I999|9:9|9'9\"|99.999.9.99|v9.99.9|0x99AF|#9A9F99|AA99 9999 9999|9AAA999|A999 AAA|AA-999-AA|1/9|0|7|*|=|+|"
    "&|/|I|II|III|IV|ii.|(iii)"
).split("|") + ["|"]
DISPLAYS = "9|99|999|9999|9.9|99.9|999.9|9.99|99.99|-9.9|-99.9|-0.99|19:99|09:99|9:99|999999|0099.99|1.999".split("|")
PLATES = "AA99 AAA|AAA-9999|9AAA999|A AA 9999|AA-999-AA|AAA 999|9999 AAA|AA 99999|AA 999AA|99-AAA-9".split("|")
CELLS = "9.99|99.99|999.99|9,999.99|-99.99|(999)|99%|9|1|0,1|9 000|99|9.9|$99.99|99/99|.99".split("|")

_CHOICES = {
    "9": string.digits + "0012",
    "A": string.ascii_uppercase,
    "a": string.ascii_lowercase,
    "X": string.digits + string.ascii_uppercase,
    "⁹": SUPERSCRIPTS,
}


def fill_in(rng: Random, pattern: str) -> str:
    return "".join(rng.choice(_CHOICES[c]) if c in _CHOICES else c for c in pattern)


def number(rng: Random) -> str:
    """A number, date, price, measure or short code."""
    return fill_in(rng, rng.choice(TECHNICAL if rng.random() < 0.25 else COMMON))


def amount(rng: Random) -> str:
    """A number whose separators can be told only by their shape."""
    thousands, point = tuple(rng.choice([",.", ",.", ",.", ".,", ".,", " ,", " .", "'."]))
    rounding = rng.choice([1, 1, 1, 100, 1000])
    whole = int(10 ** rng.uniform(0, 7.3)) // rounding * rounding
    text = f"{whole:,}".replace(",", thousands if rng.random() < 0.9 else "")
    if rng.random() < 0.5:
        text += point + fill_in(rng, "9" * rng.choice([1, 2, 2, 2, 3, 4]))
    if text.startswith("0.") and rng.random() < 0.5:
        text = text[1:]
    form = rng.choices(["{}", "-{}", "({})", "${}", "{} €", "€ {}", "{}%", "£{}", "{},", "{}."], [18, *[1] * 9])[0]
    return form.format(text)


def lone(rng: Random) -> str:
    """One character. Alone, a ring is a zero and a bar is a one."""
    return rng.choice("00" + string.digits if rng.random() < 0.8 else "ABCDEFGHJKLMNPRSTUVWXYZ")


def serial(rng: Random) -> str:
    """A serial number in groups, rich in repeated characters."""
    groups = []
    for _ in range(rng.randint(2, 5)):
        pool = _CHOICES[rng.choice("9999AX")]
        groups.append("".join(c * rng.choice([1, 1, 1, 1, 2, 3]) for c in rng.choices(pool, k=rng.randint(1, 4))))
    return rng.choice("---  ./").join(groups)
