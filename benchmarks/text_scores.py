"""Measures of a page's text against a set's `truth.json`. `docs/model.md` defines them."""

import itertools
import json
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rapidfuzz.distance import Levenshtein

from hts.page import Page

_PLAIN = str.maketrans("‘’“”„–—−", '\'\'"""---')
Ratios = dict[str, tuple[int, int]]  # Each measure's numerator and denominator.


def plain(text: str) -> str:
    """Without differences of quote, dash, ligature or superscript, and with single spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_PLAIN).split())


def folded(text: str) -> str:
    """Letters and digits only, without case. Accents count."""
    return "".join(c for c in plain(text).replace("İ", "i").lower() if c.isalnum())


def bag_overlap(true: Counter[Any], found: Counter[Any]) -> tuple[int, int]:
    """An F-score's numerator and denominator."""
    return 2 * (true & found).total(), true.total() + found.total()


def text_ratios(truth: str, text: str) -> Ratios:
    true_bag, bag = (Counter(filter(None, map(folded, side.split()))) for side in (truth, text))
    truth, text = plain(truth), plain(text)
    right = max(0, len(truth) - Levenshtein.distance(truth, text))
    return {"bag_f": bag_overlap(true_bag, bag), "chars": (right, len(truth)), "exact": (truth == text, 1)}


def field_ratios(fields: list[str], text: str) -> Ratios:
    wanted, text = Counter(filter(None, map(folded, fields))), folded(text)
    return {"fields": (sum(min(count, text.count(field)) for field, count in wanted.items()), wanted.total())}


def table_ratios(tables: list[dict[str, Any]], text: str) -> Ratios:
    cells = [cell for table in tables for cell in table["cells"]]
    values = Counter(word for cell in cells for word in plain(cell["text"]).split() if not any(map(str.isalpha, word)))
    kept, whole = [], folded(text)
    for table in tables:
        for number in {cell["row"] for cell in table["cells"]}:
            row = sorted((cell for cell in table["cells"] if cell["row"] == number), key=lambda cell: cell["column"])
            if len(row) > 1 and all(cell["row_span"] == 1 and "\n" not in cell["text"] for cell in row):
                kept.append(folded("".join(cell["text"] for cell in row)) in whole)
    return {"values": ((values & Counter(plain(text).split())).total(), values.total()), "rows": (sum(kept), len(kept))}


def neighbours(tables: list[dict[str, Any]]) -> Counter[tuple[str, str, str]]:
    """ICDAR 2013's relations: each cell with text, and the next with text to its right and below it."""
    found = Counter[tuple[str, str, str]]()
    for table, (along, across) in itertools.product(tables, (("column", "row"), ("row", "column"))):
        cells, tracks = [cell for cell in table["cells"] if folded(cell["text"])], defaultdict(list)
        for index, cell in sorted(enumerate(cells), key=lambda pair: pair[1][along]):
            for track in range(cell[across], cell[across] + cell[f"{across}_span"]):
                tracks[track].append(index)
        pairs = {pair for track in tracks.values() for pair in itertools.pairwise(track)}
        found.update((folded(cells[a]["text"]), folded(cells[b]["text"]), along) for a, b in pairs)
    return found


def page_ratios(truth: Mapping[str, Any], page: Page) -> Ratios:
    """The measures for whichever of "text", "fields" and "tables" the truth has."""
    ratios, text = Ratios(), page.text
    for key, measure in (("text", text_ratios), ("fields", field_ratios), ("tables", table_ratios)):
        ratios |= measure(truth[key], text) if key in truth else {}
    if "tables" in truth:
        ratios["table_f"] = bag_overlap(neighbours(truth["tables"]), neighbours(page.to_dict()["tables"]))
    return ratios


def pooled(parts: list[Ratios]) -> dict[str, float]:
    """Percentages."""
    above, below = Counter[str](), Counter[str]()
    for name, (numerator, denominator) in (item for part in parts for item in part.items()):
        above[name] += numerator
        below[name] += denominator
    return {name: 100 * above[name] / total for name, total in below.items() if total}


def score_texts(folder: Path, pages: Mapping[str, Page]) -> dict[str, float]:
    """`pages` are by the stem of each image's file."""
    truths = json.loads((folder / "truth.json").read_text(encoding="utf-8"))
    return pooled([page_ratios(truth, pages[name]) for name, truth in truths.items()])
