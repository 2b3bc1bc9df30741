"""HTS finds and reads the text in photos and scans: characters, words, lines and paragraphs, each with a polygon."""

from hts.errors import Error, ImageError, LabelError, ModelError
from hts.page import Char, Line, Page, Paragraph, Word
from hts.spotter import Spotter, spot

__version__ = "0.1.0"
__all__ = [
    "Char",
    "Error",
    "ImageError",
    "LabelError",
    "Line",
    "ModelError",
    "Page",
    "Paragraph",
    "Spotter",
    "Word",
    "spot",
]
