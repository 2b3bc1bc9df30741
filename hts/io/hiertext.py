"""Pages in HierText's format."""

from pathlib import Path
from typing import Any

from hts.io.images import Picture
from hts.page import Char, Line, Page, Paragraph, Word


def image_id(page: Page | Picture) -> str:
    """The file's stem, with the page's index after it from the second page on."""
    stem = Path(page.source or "image").stem
    return f"{stem}-{page.index}" if page.index else stem


def to_hiertext(page: Page, name: str, chars: bool = False) -> dict[str, Any]:
    """The page as an item of "annotations". Vertices are integers, as the official evaluator needs."""

    def entry(item: Paragraph | Line | Word | Char, **parts: Any) -> dict[str, Any]:
        vertices = [[round(x), round(y)] for x, y in item.polygon]
        return {"vertices": vertices, "text": item.text, "score": item.score, "legible": True, **parts}

    def word(item: Word) -> dict[str, Any]:
        return entry(item, chars=list(map(entry, item.chars))) if chars else entry(item)

    paragraphs = [
        entry(
            paragraph,
            lines=[entry(line, vertical=line.vertical, words=list(map(word, line.words))) for line in paragraph.lines],
        )
        for paragraph in page.paragraphs
    ]
    return {"image_id": name, "image_width": page.width, "image_height": page.height, "paragraphs": paragraphs}
