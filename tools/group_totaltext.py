"""Give a Total-Text set from `hts convert totaltext` its model-labelled lines and paragraphs, in place."""

import argparse
import gzip
import re
import sys
from pathlib import Path

import numpy as np

from hts.evaluation.entries import LEVELS, Entry, word_entry, words_of
from hts.geometry.polygons import bounds, box_corners
from hts.io.atomic import write_whole
from hts.io.documents import dumps, read_json

GROUPS = Path(__file__).parents[1] / "datasets/totaltext-groups.txt"
TWINS_OF_TEST_IMAGES = {"img81", "img212"}  # In the training set.
Paragraphs = list[list[list[int]]]  # Each word's number among the legible ones, from 1.


def read_groups() -> dict[str, Paragraphs]:
    rows = (row.partition(":") for row in GROUPS.read_text(encoding="utf-8").splitlines() if not row.startswith("#"))
    return {
        image: [[list(map(int, line.split())) for line in paragraph.split("/")] for paragraph in groups.split("|")]
        for image, _, groups in rows
    }


def _around(parts: list[Entry]) -> Entry:
    corners = box_corners(bounds(np.concatenate([part["vertices"] for part in parts])))
    return {"vertices": corners.tolist(), "legible": True}


def grouped(entry: Entry, paragraphs: Paragraphs) -> Entry:
    """Raises ValueError if the groups are not of this entry's words. An illegible word stays by itself."""
    legible = [word for word in words_of(entry) if word["legible"]]
    numbers = sorted(number for paragraph in paragraphs for line in paragraph for number in line)
    if not paragraphs and len(legible) < 2:
        return entry
    if numbers != list(range(1, len(legible) + 1)):
        raise ValueError(f"has {len(legible)} legible words, and its groups are of {len(numbers)}")
    built = []
    for paragraph in paragraphs:
        rows = ([legible[number - 1] for number in line] for line in paragraph)
        lines = [_around(words) | {"text": " ".join(w["text"] for w in words), "words": words} for words in rows]
        built.append(_around(lines) | {"lines": lines})
    others = word_entry("", [word for word in words_of(entry) if not word["legible"]])["paragraphs"]
    return entry | {"paragraphs": built + others}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    file = parser.parse_args().folder / "gt.json.gz"
    document, groups, entries = read_json(file), read_groups(), []
    if "paragraph" in document["info"]["labelled_levels"]:
        sys.exit(f"{file}: has paragraphs already")
    # The order decides the validation split.
    for entry in sorted(document["annotations"], key=lambda entry: int(re.sub(r"\D", "", entry["image_id"]) or 0)):
        try:
            if entry["image_id"] not in TWINS_OF_TEST_IMAGES:
                entries.append(grouped(entry, groups.get(entry["image_id"], [])))
        except ValueError as error:
            print(f"left out {entry['image_id']}: it {error}", file=sys.stderr)
    if len(entries) < len(document["annotations"]) / 2:
        sys.exit(f"{file}: left as it was, because the groups do not fit its labels")
    info = document["info"] | {"labelled_levels": LEVELS, "case_sensitive": False}
    write_whole(file, gzip.compress(dumps({"info": info, "annotations": entries}).encode(), mtime=0))
    print(f"{file}: {len(entries)} images with lines and paragraphs")


if __name__ == "__main__":
    main()
