"""Checked access to documents in HierText's format."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from hts.arrays import Array
from hts.errors import LabelError

Entry = dict[str, Any]  # One image's item of "annotations".
LEVELS = "word", "line", "paragraph"
MAX_COORDINATE = 1e6  # No coordinate is this many pixels from the origin.


@contextmanager
def blame(place: str) -> Iterator[None]:
    """Report a missing key or a bad value as a fault of the labels at `place`."""
    try:
        yield
    except KeyError as error:
        raise LabelError(f'{place}: the key "{error.args[0]}" is missing') from error
    except ValueError as error:
        raise LabelError(f"{place}: {error}") from error
    except (TypeError, AttributeError, IndexError, OverflowError) as error:
        raise LabelError(f"{place}: a value is of the wrong kind ({error})") from error


def lines_of(entry: Entry) -> list[Entry]:
    return [line for paragraph in entry["paragraphs"] for line in paragraph["lines"]]


def words_of(entry: Entry) -> list[Entry]:
    return [word for line in lines_of(entry) for word in line["words"]]


def text_of(item: Entry) -> str:
    if not isinstance(item["text"], str):
        raise ValueError(f"the text {item['text']!r} is not a string")
    return item["text"]


def polygons_of(items: Sequence[Entry]) -> list[Array]:
    """Each item's vertices (P, 2), converted together because that is many times quicker."""
    counts = [len(item["vertices"]) for item in items]
    if not counts:
        return []
    if min(counts) < 3:
        raise ValueError(f"the polygon {items[counts.index(min(counts))]['vertices']} has fewer than three points")
    try:
        points = np.array([point for item in items for point in item["vertices"]], float).reshape(sum(counts), 2)
    except ValueError as error:
        raise ValueError("vertices must be pairs of numbers") from error
    if not (np.abs(points) < MAX_COORDINATE).all():
        raise ValueError(f"a coordinate is not a number between -{MAX_COORDINATE:.0f} and {MAX_COORDINATE:.0f}")
    return [points[start:stop] for start, stop in itertools.pairwise(itertools.accumulate(counts, initial=0))]


def by_id(document: Any, name: str) -> dict[str, Entry]:
    try:
        counts = Counter(entry["image_id"] for entry in document["annotations"])
    except (KeyError, TypeError) as error:
        raise LabelError(
            f'{name} is not in HierText\'s format: a list "annotations", each with an "image_id"'
        ) from error
    if repeated := [image_id for image_id, count in counts.items() if count > 1]:
        raise LabelError(f"image {repeated[0]}: appears more than once in {name}")
    return {entry["image_id"]: entry for entry in document["annotations"]}


def pair_by_id(true: dict[str, Any], predicted: dict[str, Any]) -> list[tuple[Any, Any]]:
    """Each image's truth and prediction. Both must list the same images, and at least one."""
    for ids, name in ((true.keys() - predicted, "result"), (predicted.keys() - true, "ground truth")):
        if ids:
            raise LabelError(f"image {min(ids, key=str)}: missing from the {name} ({len(ids)} in all)")
    if not true:
        raise LabelError("the ground truth lists no images")
    return [(truth, predicted[image_id]) for image_id, truth in true.items()]


def paired(truth: Any, result: Any) -> list[tuple[Entry, Entry]]:
    return pair_by_id(by_id(truth, "the ground truth"), by_id(result, "the result"))


def word_entry(image_id: str, words: Sequence[Entry]) -> Entry:
    """An entry in which each word is also a line and a paragraph."""
    return {"image_id": image_id, "paragraphs": [{**word, "lines": [{**word, "words": [word]}]} for word in words]}
