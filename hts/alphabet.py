"""The mapping between characters and the recognizer's classes."""

import string
from collections.abc import Iterable

BLANK, UNKNOWN, SPACE = 0, 1, 2
REPLACEMENT = "\N{REPLACEMENT CHARACTER}"

# Homoglyphs: letters that are drawn as another script's are. Each shares the class of the letter that it maps to, so
# that no score is split between the two. `hts.spotting.recognition.scripts` puts words back into one script.
CYRILLIC_HOMOGLYPHS = dict(zip("АВЕКМНОРСТХЁІЇЈЅаеорсухёіїјѕ", "ABEKMHOPCTXËIÏJSaeopcyxëiïjs", strict=True))
GREEK_HOMOGLYPHS = dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΥΧΪΫοόΓΠΦ", "ABEZHIKMNOPTYXÏŸoóГПФ", strict=True))
HOMOGLYPHS = CYRILLIC_HOMOGLYPHS | GREEK_HOMOGLYPHS | {"Đ": "Ð", "−": "-"} | dict.fromkeys("●▪■◦", "•")
# Greek letters that serve among Latin ones as signs, for which Unicode has other characters.
AS_SIGNS = {"μ": "\N{MICRO SIGN}", "Ω": "\N{OHM SIGN}", "Δ": "\N{INCREMENT}"}
HOMOGLYPHS |= {sign: letter for letter, sign in AS_SIGNS.items()}

_WESTERN = "àáâãäåæçèéêëìíîïðñòóôõöøùúûüýþÿœšž"
_EASTERN = "ąćęłńśźżčďěňřťůĺľŕőűășțğşāēīūļķņģėįų"
_VIETNAMESE = "ơưạảấầẩẫậắằẳẵặẹẻẽếềểễệỉịĩọỏốồổỗộớờởỡợụủũứừửữựỳỵỷỹ"
_CYRILLIC = "бвгджзийклмнптфцчшщъыьэюяєґђћљњџѓќ" + "БГДЖЗИЙЛПУФЦЧШЩЪЫЬЭЮЯЄҐЂЋЉЊЏЃЌ"
_GREEK = "αβγδεζηθικλμνξπρςστυφχψωάέήίύώϊϋ" + "ΔΘΛΞΣΨΩΆΈΉΊΌΎΏ"
SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"

# Alphabets for new models. A trained model carries its own.
LATIN = string.digits + string.ascii_letters + string.punctuation + _WESTERN + _WESTERN.upper() + "ß"
LATIN += "€£¥¢°©®™§±×½«»¿¡‘’“”„–—•·"
MULTILINGUAL = LATIN + _EASTERN + _EASTERN.upper() + "đıİ" + _VIETNAMESE + _VIETNAMESE.upper() + _CYRILLIC + _GREEK
MULTILINGUAL += SUPERSCRIPTS + "≤≥≠≈→←÷¼¾†‡¶№₹₽₩√∞ºª‹›‰"


class Alphabet:
    """Classes are: nothing (CTC's blank, the decoder's deletion), not in the alphabet, space, then `characters`.

    A homoglyph that is not among `characters` takes the class of the character that it looks like.
    """

    def __init__(self, characters: str) -> None:
        self.characters = characters
        self.symbols = ["", REPLACEMENT, " ", *characters]
        own = {symbol: index for index, symbol in enumerate(self.symbols)}
        if len(own) != len(self.symbols):
            raise ValueError("an alphabet lists each character once, and no space")
        self._classes = {glyph: own[shared] for glyph, shared in HOMOGLYPHS.items() if shared in own} | own

    def __len__(self) -> int:
        return len(self.symbols)

    def __contains__(self, character: str) -> bool:
        return character in self._classes

    def encode(self, text: str) -> list[int]:
        return [self._classes.get(character, UNKNOWN) for character in text]

    def decode(self, classes: Iterable[int]) -> str:
        return "".join(self.symbols[index] for index in classes)
