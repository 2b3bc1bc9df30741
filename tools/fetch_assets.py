"""Fetch the synthesiser's fonts (with npm) and write its text (from wordfreq and Faker)."""

import argparse
import re
import subprocess
import tarfile
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import wordfreq
from faker import Faker

STYLES = {
    "document": "400-normal|700-normal|400-italic|700-italic",
    "text": "400-normal|700-normal|900-normal|400-italic",
    "display": "400-normal|700-normal",
    "heldout": "400-normal|700-normal",
}
WORDS = {"en": 60_000, "ru": 20_000, "el": 20_000}
WORDS |= dict.fromkeys(["fr", "de", "es", "it", "pt", "nl", "sv", "da", "fi", "is"], 8_000)
LOCALES = ["en_US"] * 6 + ["en_GB", "en_GB", "en_IN", "fr_FR", "de_DE", "es_ES", "it_IT", "pt_BR", "nl_NL"]
PHRASES = ["name", "name", "company", "company", "street_address", "city", "phone_number", "email", "url", "job"]


def fetch_family(family: str, pattern: str, folder: Path) -> None:
    """Save the family's licence, and its font files whose subset and style match `pattern`."""
    licence = folder / f"{family}.LICENSE"
    if licence.exists():
        return
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["npm", "pack", "--silent", f"@fontsource/{family}@5"], cwd=scratch, check=True)
        with tarfile.open(next(Path(scratch).glob("*.tgz"))) as archive:
            wanted = re.compile(rf"{family}-({pattern})\.woff|LICENSE")
            files = {
                Path(member.name).name: stream.read()
                for member in archive
                if wanted.fullmatch(Path(member.name).name) and (stream := archive.extractfile(member))
            }
    terms = files.pop("LICENSE")
    for name, content in files.items():
        (folder / name).write_bytes(content)
    licence.write_bytes(terms)  # Last, because it marks the family as complete.


def fetch_fonts(root: Path) -> None:
    catalogue = tomllib.loads(Path(__file__).with_name("fonts.toml").read_text())
    wanted = [(family, f"{subset}-400-normal", root / "foreign") for family, subset in catalogue["foreign"].items()]
    for role, styles in STYLES.items():
        subsets = "latin|cyrillic|greek" + "|latin-ext" * (role == "document")
        wanted += [(family, f"({subsets})-({styles})", root / role) for family in catalogue[role].split()]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda arguments: fetch_family(*arguments), wanted))


def write_text(root: Path) -> None:
    """Write word lists, most frequent first, and made-up names, addresses and the like."""
    root.mkdir(parents=True, exist_ok=True)
    for language, count in WORDS.items():
        words = [word for word in wordfreq.top_n_list(language, count) if word.replace("'", "").isalpha()]
        text = re.sub(r"σ\b", "ς", "\n".join(words))  # wordfreq folds Greek's final sigma away.
        (root / f"words-{language}.txt").write_text(text, encoding="utf-8")
    Faker.seed(0)
    phrases = [
        getattr(faker, kind)().replace("\n", " ")
        for faker in map(Faker, LOCALES)
        for kind in PHRASES
        for _ in range(300)
    ]
    (root / "phrases.txt").write_text("\n".join(phrases), encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=Path("datasets/synth"))
    folder = parser.parse_args().folder
    write_text(folder / "text")
    fetch_fonts(folder / "fonts")
