"""Write the synthesiser's text: word lists from wordfreq, phrases from Faker, and lines of code."""

import argparse
import re
import sysconfig
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from random import Random

import wordfreq
from faker import Faker

from hts.data.synth.languages import LANGUAGES

WORD_COUNTS = {"en": 90_000, "ru": 40_000} | dict.fromkeys("fr de es it pt tr cs pl uk el".split(), 25_000)
DEFAULT_WORD_COUNT = 12_000
LOCALES = ["en_US"] * 6 + "en_GB en_GB en_IN fr_FR de_DE es_ES it_IT pt_BR nl_NL".split()
LOCALES += "pl_PL cs_CZ tr_TR ro_RO hu_HU ru_RU el_GR vi_VN".split()
PHRASES = ["name", "name", "company", "company", "street_address", "city", "phone_number", "email", "url", "job"]
SERBIAN = dict(
    zip("lj nj dž".split() + list("abvgdđežzijklmnoprstćufhcčš"), "љњџабвгдђежзијклмнопрстћуфхцчш", strict=True)
)
# Lines as in terminals, markup and programs. {a} to {d} are words, {A} to {C} capitalised ones, {n} is a number.
CODE_FORMS = [
    "https://{a}.com/{b}/{c}?id={n}&{d}=1",
    "{a}@{b}:~/{c}$ ls -l {d}",
    "{digest}",
    "{a}.{b}@{c}.org",
    "C:\\{A}\\{B}\\{c}.exe",
    '<{a} class="{b}-{c}">{d}</{a}>',
    "$ {a} --{b}={c} | {d}",
    '"{a}": [{n}, "{b}"],',
    "-rw-r--r-- 1 {a} {n}",
    "{a}{B}{C}.{d}();",
    "/usr/{a}/lib{b}-{c}.so.{n}",
    "if ({a} != {b} && {c}[i] <= {n}) {{",
    "}} else {{ return {a}->{b}_{c}; }}",
    "const {{ {a}, {b} }} = require('{c}');",
    "for (int i = 0; i < {a}; i++) {{ {b}(*{c}); }}",
    "#define __{a}_{b}__ ({n} << 2)",
]


def word_list(code: str) -> list[str]:
    """The language's words, most frequent first, spelt as they are printed."""
    if code == "sr":  # wordfreq has Serbian in Latin letters only.
        latin = (word for word in word_list("sh") if not set(word) & set("qwxy"))
        return [re.sub("|".join(SERBIAN), lambda match: SERBIAN[match[0]], word) for word in latin]
    words = wordfreq.top_n_list(code, WORD_COUNTS.get(code, DEFAULT_WORD_COUNT))
    text = unicodedata.normalize("NFC", "\n".join(word for word in words if word.replace("'", "").isalpha()))
    # wordfreq folds case, and with it Greek's final sigma and German's sharp s, which follows long vowels.
    text = re.sub(r"σ\b", "ς", text)
    if code == "de":
        text = re.sub(
            r"(ei|ie|äu|stra|gr[oöuü]|\bf[uü]|\bma(?=ss(?:n|s|g|\b))|spa|sto|blo|sü|(?:\b|dr)au(?=sse[rn]))ss",
            r"\1ß",
            text,
        )
    return text.splitlines()


def phrases() -> list[str]:
    """Made-up names, addresses and the like."""
    Faker.seed(0)
    fakers = map(Faker, LOCALES)
    return [getattr(faker, kind)().replace("\n", " ") for faker in fakers for kind in PHRASES for _ in range(300)]


def code_lines(english: list[str]) -> Iterator[str]:
    """A sample of Python's standard library, and made-up lines of other languages."""
    rng = Random(0)
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("[a-z]*.py")):
        rows = [" ".join(row.split()) for row in path.read_text(encoding="utf-8").splitlines()]
        rows = [row for row in rows if 6 < len(row) < 90 and row.isascii() and re.search(r"[=(\[{_/]", row)]
        yield from (row for row in rng.sample(rows, min(len(rows), 100)) if not re.search(r"(.)\1{5}", row))
    words = [word for word in english[:20_000] if word.isascii()]
    for _ in range(12_000):
        small = dict(zip("abcd", rng.sample(words, 4), strict=True))
        capitalised = {key.upper(): word.title() for key, word in small.items()}
        digest = rng.randbytes(rng.choice([4, 6, 16])).hex()
        yield rng.choice(CODE_FORMS).format(
            **small, **capitalised, n=rng.randrange(10 ** rng.randint(1, 4)), digest=digest
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=Path("datasets/synth/text"))
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    files = {f"words-{code}": word_list(code) for code in LANGUAGES}
    files |= {"phrases": phrases(), "source": list(code_lines(files["words-en"]))}
    for name, lines in files.items():
        (folder / f"{name}.txt").write_text("\n".join(lines), encoding="utf-8")
