"""The output formats of `hts spot`. Each turns pages into pieces of text, as the pages arrive."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from hts.io.hiertext import image_id, to_hiertext
from hts.page import Page


def _dumps(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def text(pages: Iterable[Page]) -> Iterator[str]:
    """Pages are separated by a form feed."""
    for number, page in enumerate(pages):
        yield "\f" * (number > 0) + page.text + "\n" * bool(page.paragraphs)


def json_lines(pages: Iterable[Page]) -> Iterator[str]:
    for page in pages:
        yield _dumps(page.to_dict()) + "\n"


def hiertext(pages: Iterable[Page]) -> Iterator[str]:
    yield '{"annotations":['
    for number, page in enumerate(pages):
        yield "," * (number > 0) + "\n" + _dumps(to_hiertext(page, image_id(page)))
    yield "\n]}\n"


FORMATS: dict[str, Callable[[Iterable[Page]], Iterator[str]]] = {"text": text, "json": json_lines, "hiertext": hiertext}
