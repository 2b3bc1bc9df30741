"""A choice of pages, such as "1-3,7"."""

import math
import re
from collections.abc import Iterable


class PageNumbers:
    """From text, in which "9-" runs to the end, or from numbers. Pages count from 1."""

    def __init__(self, chosen: str | int | Iterable[int]) -> None:
        if not isinstance(chosen, str):
            chosen = ",".join(map(str, chosen)) if isinstance(chosen, Iterable) else str(chosen)
        self._ranges = []
        for part in chosen.split(","):
            found = re.fullmatch(r"\s*(\d+)\s*(?:([-–])\s*(\d*)\s*)?", part)
            first, last = (
                (int(found[1]), float(found[3] or math.inf) if found[2] else int(found[1])) if found else (0, 0)
            )
            if not 1 <= first <= last:
                raise ValueError(f"pages count from 1 and are given as in 1-3,7 or 9-, not {part!r}")
            self._ranges.append((first, last))

    def __contains__(self, number: object) -> bool:
        return isinstance(number, int) and any(first <= number <= last for first, last in self._ranges)
