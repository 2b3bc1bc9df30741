"""What the synthesiser draws from."""

from functools import cache
from pathlib import Path

from hts.alphabet import MULTILINGUAL
from hts.data.dataset import Dataset, select
from hts.data.synth.backgrounds import Backgrounds
from hts.data.synth.font_library import FontLibrary
from hts.data.synth.text import Texts

# A config builds Assets anew for each source, and they should share their glyphs and word lists.
_shared_fonts, _shared_texts = cache(FontLibrary), cache(Texts)


class Assets:
    """Fonts, text and photos.

    Args:
        folder: the fonts and text, as `make assets` lays them out.
        backgrounds: a folder of photos without text, whose validation split is left out.
        characters: the alphabet that text is drawn within.
        more_backgrounds: another such folder, which is used whole.
        inpainted: a training set whose photos also serve as backgrounds, with their text painted out.
    """

    def __init__(
        self,
        folder: str | Path,
        backgrounds: str | Path | None = None,
        characters: str = MULTILINGUAL,
        more_backgrounds: str | Path | None = None,
        inpainted: Dataset | None = None,
    ) -> None:
        self.fonts = _shared_fonts(Path(folder) / "fonts")
        self.texts = _shared_texts(Path(folder) / "text", characters)
        photos = select(sorted(Path(backgrounds).iterdir()), "train") if backgrounds else []
        photos += sorted(Path(more_backgrounds).iterdir()) if more_backgrounds else []
        self.backgrounds = Backgrounds(photos, inpainted)
