"""What the synthesiser draws from."""

from pathlib import Path

from hts.alphabet import LATIN
from hts.data.synth.fonts import Fonts
from hts.data.synth.paint import Backgrounds
from hts.data.synth.text import Texts


class Assets:
    """Fonts and text from `folder` (see `tools/fetch_assets.py`), and photos without text.

    Text is drawn within `characters`.
    """

    def __init__(self, folder: str | Path, backgrounds: str | Path | None = None, characters: str = LATIN) -> None:
        self.fonts = Fonts(Path(folder) / "fonts")
        self.texts = Texts(Path(folder) / "text", characters)
        self.backgrounds = Backgrounds(Path(backgrounds) if backgrounds else None)
