"""HTS as an engine for OCRmyPDF: `ocrmypdf --plugin hts.ocrmypdf in.pdf out.pdf`. It needs the [ocrmypdf] extra."""

import argparse
import cmath
import math
from collections.abc import Iterator, Set
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from ocrmypdf import hookimpl
from ocrmypdf.builtin_plugins import tesseract_ocr
from ocrmypdf.pluginspec import OcrEngine, OrientationConfidence

import hts
from hts.io.directions import chord, height, skew
from hts.io.hocr import hocr

# The shipped model's, in Tesseract's codes. It reads them all at once, so the choice changes nothing.
LANGUAGES = "bul cat ces dan deu ell eng fin fra hrv hun ind isl ita lav lit mkd nld nor"
LANGUAGES += " pol por ron rus slk slv spa srp swe tur ukr vie"
MAX_RISE = 0.25  # In line heights: see `_in_pieces`.
MAX_CONFIDENCE, LETTERS_PER_CONFIDENCE = 30, 2  # OCRmyPDF turns a page at a confidence of 14.


@cache
def _spotter(model: str | None) -> hts.Spotter:
    return hts.Spotter(model, threads=1)  # OCRmyPDF reads pages side by side itself.


def _read(file: Path, options: Any) -> hts.Page:
    return replace(_spotter(getattr(options, "hts_model", None))(file), source=None)


def _in_pieces(line: hts.Line) -> Iterator[hts.Line]:
    """OCRmyPDF sizes a line's text from the top of its box to the left end of its baseline. That is far too large
    for a line that rises, so each word of one stands as a line.
    """
    along = chord(line)
    if abs(along) * math.sin(-math.remainder(cmath.phase(along), math.pi / 2)) > MAX_RISE * height(line):
        yield from (replace(line, polygon=word.polygon, words=(word,)) for word in line.words)
    else:
        yield line


class HtsEngine(OcrEngine):
    @staticmethod
    def version() -> str:
        return hts.__version__

    @staticmethod
    def creator_tag(options: Any) -> str:
        return f"HTS {hts.__version__}"

    def __str__(self) -> str:
        return f"HTS {hts.__version__}"

    @staticmethod
    def languages(options: Any) -> Set[str]:
        return set(LANGUAGES.split())

    @staticmethod
    def get_orientation(input_file: Path, options: Any) -> OrientationConfidence:
        letters = [0.0] * 4  # By clockwise quarter turns of the text.
        for line in _read(input_file, options).lines:
            quarter = 0 if line.vertical else round(cmath.phase(chord(line)) / (math.pi / 2)) % 4
            letters[quarter] += sum(word.score * len(word.chars) for word in line.words)
        lead = 2 * max(letters) - sum(letters)
        return OrientationConfidence(
            90 * letters.index(max(letters)), min(max(lead, 0) / LETTERS_PER_CONFIDENCE, MAX_CONFIDENCE)
        )

    @staticmethod
    def get_deskew(input_file: Path, options: Any) -> float:
        return math.degrees(skew(_read(input_file, options).lines))

    @staticmethod
    def generate_hocr(input_file: Path, output_hocr: Path, output_text: Path, options: Any) -> None:
        page = _read(input_file, options)
        paragraphs = (
            replace(p, lines=tuple(piece for line in p.lines for piece in _in_pieces(line))) for p in page.paragraphs
        )
        output_hocr.write_text("".join(hocr([replace(page, paragraphs=tuple(paragraphs))])), encoding="utf-8")
        output_text.write_text(page.text + "\n", encoding="utf-8")

    @staticmethod
    def generate_pdf(input_file: Path, output_pdf: Path, output_text: Path, options: Any) -> None:
        raise hts.Error("HTS does not offer --pdf-renderer sandwich: leave that option out")


@hookimpl
def initialize(plugin_manager: Any) -> None:
    """Tesseract need not be installed. Its plugin stays, because OCRmyPDF's own options depend on it."""
    checks = plugin_manager.hook.check_options
    if tesseract_ocr in (implementation.plugin for implementation in checks.get_hookimpls()):
        checks._remove_plugin(tesseract_ocr)


@hookimpl
def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument_group("HTS").add_argument(
        "--hts-model", help="a folder from `hts export`; default: the shipped model"
    )


@hookimpl(tryfirst=True)
def get_ocr_engine(options: Any) -> OcrEngine | None:
    return HtsEngine() if getattr(options, "ocr_engine", "auto") == "auto" else None
