"""Fetch the fonts of `fonts.toml` for the synthesiser: Fontsource's with npm, and Debian's with apt-get."""

import argparse
import json
import re
import shutil
import subprocess
import tarfile
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from hts.data.synth.fonts import SUBSETS

FAMILIES_PER_CALL = 30  # npm takes longer to start than to fetch a family.


class Family(NamedTuple):
    name: str
    pattern: str  # Of the subset, weight and style in its files' names.
    folder: Path

    @property
    def licence(self) -> Path:
        """Written last, so that it marks the family as complete."""
        return self.folder / f"{self.name}.LICENSE"


def fontsource_families(catalogue: dict[str, Any], root: Path) -> list[Family]:
    families = [Family(name, f"{subset}-400-normal", root / "foreign") for name, subset in catalogue["foreign"].items()]
    for role, groups in catalogue["fontsource"].items():
        for faces, names in groups.items():
            styles = (f"{face[:3]}-{'italic' if face.endswith('i') else 'normal'}" for face in faces.split())
            pattern = f"(latin|{'|'.join(SUBSETS)})-({'|'.join(styles)})"
            families += [Family(name, pattern, root / role) for name in names.split()]
    return families


def fetch_fontsource(families: list[Family]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        command = ["npm", "pack", "--json", *(f"@fontsource/{family.name}@5" for family in families)]
        packed = json.loads(subprocess.run(command, cwd=scratch, check=True, stdout=subprocess.PIPE).stdout)
        archives = {package["name"]: Path(scratch, package["filename"]) for package in packed}
        for family in families:
            wanted = re.compile(rf"{family.name}-{family.pattern}\.woff|LICENSE")
            with tarfile.open(archives[f"@fontsource/{family.name}"]) as archive:
                files = {
                    Path(member.name).name: stream.read()
                    for member in archive
                    if wanted.fullmatch(Path(member.name).name) and (stream := archive.extractfile(member))
                }
            terms = files.pop("LICENSE", b"")
            family.folder.mkdir(parents=True, exist_ok=True)
            for name, content in files.items():
                (family.folder / name).write_bytes(content)
            family.licence.write_bytes(terms)


def fetch_debian(catalogue: dict[str, Any], root: Path) -> None:
    """Unpack the packages without installing them, and copy out the files that each role names."""
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["apt-get", "download", "-qq", *catalogue["packages"].split()], cwd=scratch, check=True)
        for package in Path(scratch).glob("*.deb"):
            subprocess.run(["dpkg-deb", "--extract", package, scratch], check=True)
        unpacked = [path for path in Path(scratch).rglob("*.[ot]tf") if not path.is_symlink()]
        for role, patterns in catalogue["roles"].items():
            (root / role).mkdir(parents=True, exist_ok=True)
            for path in unpacked:
                if any(map(path.match, patterns.split())):
                    # The synthesiser knows italics by this word. Computer Modern marks them by two letters.
                    name = re.sub("oblique|(?<=cmun[bt]i)$", "italic", path.stem.lower())
                    shutil.copyfile(path, root / role / f"debian-{name}{path.suffix}")
        for terms in Path(scratch).glob("usr/share/doc/*/copyright"):
            shutil.copyfile(terms, root / f"{terms.parent.name}.LICENSE")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=Path("datasets/synth/fonts"))
    root = parser.parse_args().folder
    catalogue = tomllib.loads(Path(__file__).with_name("fonts.toml").read_text())
    missing = [family for family in fontsource_families(catalogue, root) if not family.licence.exists()]
    calls = (missing[start : start + FAMILIES_PER_CALL] for start in range(0, len(missing), FAMILIES_PER_CALL))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(fetch_fontsource, calls))
    if shutil.which("apt-get"):
        fetch_debian(catalogue["debian"], root)
    else:
        print("No apt-get: Debian's fonts are left out, and with them seven-segment and OCR-B lettering.")
