"""HTS finds and reads the text in photos and scans: characters, words, lines and paragraphs, each with a polygon."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hts.errors import Error, ImageError, LabelError, ModelError
from hts.page import Cell, Char, Line, Match, Page, Paragraph, Table, Word

if TYPE_CHECKING:
    from hts.io.formats import write
    from hts.spotter import Spotter, spot

__version__ = "0.3.0"
__all__ = [
    "Cell",
    "Char",
    "Error",
    "ImageError",
    "LabelError",
    "Line",
    "Match",
    "ModelError",
    "Page",
    "Paragraph",
    "Spotter",
    "Table",
    "Word",
    "spot",
    "write",
]
# Imported on first use, so that the command line is ready for Ctrl-C before NumPy and OpenCV load.
_LAZY = {"Spotter": "hts.spotter", "spot": "hts.spotter", "write": "hts.io.formats"}


def _draw(page: Page, *arguments: Any) -> Any:
    return import_module("hts.io.drawing").draw_on_source(page, *arguments)


Page._draw = _draw


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'hts' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_LAZY})
