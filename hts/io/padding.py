"""Rows of labels that a spreadsheet has padded with separators, up to the width of its widest row."""

import csv
from pathlib import Path

from hts.errors import LabelError

MIN_PADDED_ROWS = 3  # With fewer, rows of one width that end in a comma may be a coincidence.
Rows = list[tuple[int, str]]  # Each with its line number.


def unpadded(name: str | Path, rows: Rows, separator: str = ",") -> Rows:
    """A text may itself end in a comma, so only rows that all have one number of cells are taken to be padded."""
    ending = [number for number, row in rows if row.rstrip(" ").endswith(separator)]
    if not ending or len({len(next(csv.reader([row], delimiter=separator))) for _, row in rows}) > 1:
        return rows
    signs = separator * 2, f"#{separator}", f'"{separator}'
    if len(rows) >= MIN_PADDED_ROWS or any(row.rstrip(" ").endswith(signs) for _, row in rows):
        return [(number, row.rstrip(separator + " ")) for number, row in rows]
    if len(rows) > 1:
        cause = f"its last {separator!r} may be text, or a spreadsheet's padding"
        raise LabelError(f"{name}:{ending[0]}: {cause}; remove it, or put the text in double quotes")
    return rows
