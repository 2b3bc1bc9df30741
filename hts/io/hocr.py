"""Pages as hOCR 1.2."""

import cmath
import math
import re
from collections.abc import Iterable, Iterator
from html import escape

from hts.io.directions import baseline_point, chord
from hts.page import Char, Line, Page, Paragraph, Word

HEAD = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE html>
<html xmlns="http://www.w3.org/1999/xhtml">
<head>
<title>Recognized text</title>
<meta http-equiv="Content-Type" content="text/html; charset=utf-8" />
<meta name="ocr-system" content="hts" />
<meta name="ocr-capabilities" content="ocr_page ocr_carea ocr_par ocr_line ocrx_word ocrx_cinfo ocrp_poly" />
</head>
<body>
"""
_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def _escape(text: str) -> str:
    return escape(_NOT_XML.sub("\ufffd", text))


def _bbox(item: Paragraph | Line | Word | Char) -> str:
    x0, y0, x1, y1 = item.bbox
    return f"{int(x0)} {int(y0)} {math.ceil(x1)} {math.ceil(y1)}"


def _shape(item: Paragraph | Line | Word) -> str:
    return f"bbox {_bbox(item)}; poly " + " ".join(f"{x:.0f} {y:.0f}" for x, y in item.polygon)


def _word(word: Word, name: str) -> str:
    chars = "".join(
        f'<span class="ocrx_cinfo" title="x_bboxes {_bbox(c)}; x_confs {100 * c.score:.0f}">{_escape(c.text)}</span>'
        for c in word.chars
    )
    title = f"{_shape(word)}; x_wconf {100 * word.score:.0f}"
    return f'<span class="ocrx_word" id="word_{name}" title="{title}">{chars}</span>'


def _slant(line: Line) -> str:
    """`textangle` is the nearest quarter turn, anticlockwise. In the line's box, once that is turned upright,
    `baseline` is a slope and an offset from the bottom left.
    """
    quarters = round(cmath.phase(chord(line)) / (math.pi / 2))
    along, foot = chord(line) / 1j**quarters, baseline_point(line) / 1j**quarters
    x0, y0, x1, y1 = map(int, _bbox(line).split())
    corners = complex(x0, y0) / 1j**quarters, complex(x1, y1) / 1j**quarters
    left, bottom = min(z.real for z in corners), max(z.imag for z in corners)
    slope = math.tan(cmath.phase(along))
    angle = f"; textangle {-90 * quarters % 360}" * bool(quarters)
    return f"; baseline {slope:.4f} {round(foot.imag + slope * (left - foot.real) - bottom)}{angle}"


def _line(line: Line, name: str) -> str:
    words = " ".join(_word(word, f"{name}_{index}") for index, word in enumerate(line.words, 1))
    return f'<span class="ocr_line" id="line_{name}" title="{_shape(line)}{_slant(line)}">{words}</span>\n'


def _paragraph(paragraph: Paragraph, name: str) -> str:
    lines = "".join(_line(line, f"{name}_{index}") for index, line in enumerate(paragraph.lines, 1))
    return (
        f'<div class="ocr_carea" id="block_{name}" title="bbox {_bbox(paragraph)}">\n'
        f'<p class="ocr_par" id="par_{name}" title="{_shape(paragraph)}">\n{lines}</p>\n</div>\n'
    )


def hocr(pages: Iterable[Page]) -> Iterator[str]:
    yield HEAD
    for number, page in enumerate(pages):
        title = f"bbox 0 0 {page.width} {page.height}; ppageno {number}"
        if page.dpi:
            title += f"; scan_res {page.dpi[0]:.0f} {page.dpi[1]:.0f}"
        if page.source:  # Readers split a title at semicolons and quotes, so those are written as in a URL.
            name = re.sub('[;"]', lambda found: f"%{ord(found[0]):02X}", page.source)
            title = f'image "{name}"; {title}'
        paragraphs = "".join(_paragraph(p, f"{number + 1}_{index}") for index, p in enumerate(page.paragraphs, 1))
        yield f'<div class="ocr_page" id="page_{number + 1}" title="{_escape(title)}">\n{paragraphs}</div>\n'
    yield "</body>\n</html>\n"
