"""The base of recognizers that decode in their own way, and not as a draft and its check."""

from typing import Self

from torch import nn

from hts.alphabet import Alphabet
from hts.arrays import Array
from hts.errors import ModelError
from hts.geometry.align import CROP_HEIGHT
from hts.spotting.recognition.language_model import LanguageModel
from hts.structures import Reading


class SelfDecoding(nn.Module):
    """A module that is itself a `hts.spotting.protocols.Recognizer`. It takes no language model."""

    alphabet: Alphabet
    crop_height = CROP_HEIGHT

    def recognize(self, crops: Array) -> list[Reading]:
        raise NotImplementedError

    def as_recognizer(self, language_model: LanguageModel | None, characters: str | None = None) -> Self:
        if characters is not None:
            raise ModelError("only the default recognizer can be restricted to some characters")
        return self
