"""The synthesiser's fonts, by the role that they play."""

import re
from pathlib import Path
from random import Random

from hts.data.synth.fonts import SUBSETS, DottedFont, Font

FOLDERS = "document", "text", "display", "machine", "segment", "symbols", "foreign", "heldout"
MONOSPACED_NAMES = "mono", "cour", "cousine", "code", "consol", "terminus", "cmuntt", "anonymous"
ITALIC_ACCEPTANCE = 0.3  # Documents have far fewer italics than font collections do.


def font_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*") if path.suffix in (".woff", ".ttf", ".otf"))


class FontLibrary:
    """Each of the FOLDERS that `tools/fetch_fonts.py` fills is a role, and "mono", "screen", "dotted" and "icons"
    are drawn from those. A role without fonts is passed over.
    """

    def __init__(self, folder: Path) -> None:
        self.roles = roles = {
            role: [Font(path) for path in font_files(folder / role) if not any(f"-{s}-" in path.name for s in SUBSETS)]
            for role in FOLDERS
        }
        if not roles["document"]:
            raise FileNotFoundError(f"no fonts in {folder}: run `make assets`")
        roles["icons"] = [font for font in roles["foreign"] if "icons" in font.path.name]
        roles["foreign"] = [font for font in roles["foreign"] if font not in roles["icons"]]
        upright = [font for font in roles["document"] + roles["text"] if not font.is_italic]
        roles["mono"] = [font for font in upright if any(part in font.path.name for part in MONOSPACED_NAMES)]
        roles["screen"] = roles["document"] + [font for font in upright if "-400-" in font.path.name][::3]
        plain = [font.path for font in roles["document"] if not font.is_italic and "serif" not in font.path.name]
        matrix = [font.path for font in roles["mono"] if re.search("(?<!display)(?<!-one)-latin-400", font.path.name)]
        faces = [(path, 10.5) for path in plain[::3]] + [(path, dots) for path in matrix for dots in (8, 10.5)]
        roles["dotted"] = [DottedFont(*face, fill=(0.33, 0.42, 0.52)[index % 3]) for index, face in enumerate(faces)]
        self._having: dict[tuple[str, str], list[Font]] = {}

    def pick(self, rng: Random, **shares: float) -> Font:
        """A font from one of the roles, which are drawn in the given shares."""
        return self.pick_for(rng, "", **shares)

    def pick_for(self, rng: Random, text: str, /, **shares: float) -> Font:
        """As `pick`, but trying for a font that has all of the text's characters."""
        wanted = set(text) - {" "}
        rarest = max(wanted, default="")  # Fonts have ever fewer of the characters, the higher their codes are.
        roles = [role for role in shares if self._fonts_with(role, rarest)] or ["document"]
        for _ in range(12):
            [role] = rng.choices(roles, [shares.get(role, 1) for role in roles])
            font = rng.choice(self._fonts_with(role, rarest) or self.roles[role])
            if wanted <= font.files.keys() and (not font.is_italic or rng.random() < ITALIC_ACCEPTANCE):
                break
        return font

    def _fonts_with(self, role: str, character: str) -> list[Font]:
        if character.isascii():
            return self.roles[role]
        if (role, character) not in self._having:
            self._having[role, character] = [font for font in self.roles[role] if character in font.files]
        return self._having[role, character]
