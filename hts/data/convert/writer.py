"""Checking labels against their images, and writing them as a dataset."""

import gzip
import shutil
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

import numpy as np

from hts.data.convert import readers
from hts.data.convert.crop_lists import read_crops
from hts.data.convert.outlines import in_reading_order
from hts.data.convert.readers import Label, Labelled, Problems
from hts.errors import ImageError, LabelError
from hts.evaluation.entries import Entry, polygons_of, text_of, word_entry, words_of
from hts.geometry.polygons import bounds, box_corners, has_area
from hts.io.atomic import whole_folder
from hts.io.documents import dumps
from hts.io.folders import SUFFIXES
from hts.io.images import expand, load_image

READERS = {
    "icdar": readers.read_icdar,
    "totaltext": readers.read_totaltext,
    "paddleocr": readers.read_paddleocr,
    "coco": readers.read_coco,
    "crops": read_crops,
}
MAX_SPACED_SHARE = 0.1  # With spaces in more than this share of the texts, a set labels lines and not words.
MAX_REPORTED = 20


def _parts(name: str) -> tuple[str, ...]:
    return PureWindowsPath(unicodedata.normalize("NFC", name)).parts


class ImageFinder:
    """Finds images below a folder from paths that were written on another machine, or from bare ids."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise LabelError(f"{folder}: not a folder of images")
        self.folder, self._by_stem = folder, defaultdict(list)
        for file in map(str, expand(folder)):
            self._by_stem[PureWindowsPath(_parts(file)[-1]).stem.lower()].append(Path(file))

    def __call__(self, name: str) -> Path:
        wanted = _parts(name)
        last = PureWindowsPath(wanted[-1])
        stem = last.stem if last.suffix.lower() in SUFFIXES else last.name

        def agreement(file: Path) -> tuple[int, bool]:
            """How many parts of the path agree from its end, and whether it is the very path."""
            own = _parts(str(file.relative_to(self.folder)))
            same = [a == b for a, b in zip(own[::-1], wanted[::-1], strict=False)]
            return [*same, False].index(False), len(own) == len(wanted)

        files = sorted(self._by_stem[stem.lower()], key=agreement, reverse=True)
        if not files:
            raise ValueError(f"image {name} is not in {self.folder}; name its folder with --images")
        if len(files) > 1 and agreement(files[0]) == agreement(files[1]):
            raise ValueError(f"image {name} could be {files[0]} or {files[1]}")
        return files[0]


def checked_word(label: Label, size: tuple[int, int] | None, ordered: bool) -> Entry | None:
    """A checked word, or None for a don't-care region that covers nothing."""
    text = " ".join(unicodedata.normalize("NFC", text_of({"text": label.text})).split())
    if label.vertices is None:
        if not text:
            raise ValueError("has no text")
        polygon = box_corners(np.array([0, 0, *(size or (1, 1))], float))
    else:
        if not label.legible and len(label.vertices) < 3:
            return None
        [polygon] = polygons_of([{"vertices": np.asarray(label.vertices).tolist()}])
        if label.legible and text:
            if not has_area(polygon):
                raise ValueError(f"the polygon of {text!r} has no area")
            low, high = bounds(polygon).reshape(2, 2)
            if size and ((high <= 0) | (low >= size)).any():
                raise ValueError(f"{text!r} lies outside the image, which is {size[0]}x{size[1]} as displayed")
            polygon = in_reading_order(polygon, text, ordered)
    vertices = [[int(x) if x.is_integer() else x for x in point] for point in polygon.round(2).tolist()]
    legible = label.legible and bool(text)
    return {"vertices": vertices, "text": text if legible else "", "legible": legible}


def _entry(key: str, labelled: Labelled, file: Path | None, ordered: bool, problems: Problems) -> Entry:
    size = labelled.size
    if file is not None:
        try:
            size = load_image(file).shape[1::-1]
        except ImageError as error:
            raise ValueError(str(error)) from error
        if labelled.size not in (None, size):
            raise ValueError(f"its labels are for the size {labelled.size}, but {file} is displayed at {size}")
    words: list[Entry] = []
    for label in labelled.labels:
        with problems.at(label.place):
            words += filter(None, [checked_word(label, size, ordered)])
    if size is None:
        size = (
            np.ceil(np.max([(1, 1), *(point for word in words for point in word["vertices"])], 0)).astype(int).tolist()
        )
    return word_entry(key, words) | {"image_width": size[0], "image_height": size[1]}


def labelled_level(entries: Iterable[Entry]) -> str:
    """What a set's flat labels are: each a "word", or each a "line"."""
    spaced = [" " in word["text"] for entry in entries for word in words_of(entry) if word["legible"]]
    return "line" if sum(spaced) > MAX_SPACED_SHARE * len(spaced) else "word"


def convert(
    kind: str, labels: Path, images: Path | None, output: Path, careless: bool = False, skip_bad: bool = False
) -> tuple[list[Entry], Problems]:
    """Write `gt.json.gz`, and unless `images` is None a copy of each image. Nothing is written if a label is bad.

    With `skip_bad`, bad labels are left out and returned.
    """
    problems = Problems()
    entries: dict[str, Entry] = {}
    sources: dict[Path | str, str] = {}
    find = ImageFinder(images) if images else None
    with whole_folder(output) as folder:
        for labelled in READERS[kind](labels, problems):
            with problems.at(labelled.place):
                file = find(labelled.image) if find else None
                if (file or labelled.image) in sources:
                    raise ValueError(
                        f"image {labelled.image} was already labelled at {sources[file or labelled.image]}"
                    )
                sources[file or labelled.image] = labelled.place
                name = PureWindowsPath(_parts(str(file or labelled.image))[-1])
                key = name.stem if name.suffix.lower() in SUFFIXES else name.name
                while key.lower() in entries:  # Namesakes from different folders.
                    key += f"-{len(entries)}"
                entries[key.lower()] = _entry(key, labelled, file, kind != "coco", problems)
                if file:
                    (folder / "images").mkdir(exist_ok=True)
                    shutil.copyfile(file, folder / "images" / f"{key}{file.suffix}")
        if problems and not skip_bad:
            more = f"{len(problems)} bad in all, so nothing was written; --skip-bad leaves them out"
            raise LabelError("\n".join([*problems[:MAX_REPORTED], more]))
        if not entries:
            raise LabelError(f"{labels}: holds no {kind} labels")
        level = "line" if kind == "crops" else labelled_level(entries.values())
        info = {"labelled_levels": [level], "case_sensitive": not careless, "crops": kind == "crops"}
        document = dumps({"info": info, "annotations": list(entries.values())})
        (folder / "gt.json.gz").write_bytes(gzip.compress(document.encode(), 6, mtime=0))
    return list(entries.values()), problems
