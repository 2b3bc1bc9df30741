"""The accuracy of HTS or of a peer on whole sets: python -m benchmarks.accuracy datasets/totaltext-test ...

A set's labels say how it is scored: `gt.json.gz` by HierText's protocol, `truth.json` by its text, and
`labels.jsonl` as crops. A folder whose name ends in "-train" stands for its validation split.
"""

import argparse
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import hts
from benchmarks import peers
from benchmarks.text_scores import pooled, score_texts, text_ratios
from hts.data.dataset import Dataset, Split, select
from hts.evaluation import crops, evaluate_icdar
from hts.evaluation.entries import Entry
from hts.evaluation.hiertext import score_pairs
from hts.evaluation.words import judge_words
from hts.io.documents import read_json_rows
from hts.io.hiertext import to_hiertext
from hts.io.images import expand, load_image
from hts.runtime.cores import available_cores
from hts.spotting.layout.assembly import crop_page

Read = Callable[[list[str], bool], Iterable[hts.Page]]  # Of files, which may each be one crop.
LINE_SETS = ("russian-lines-dev",)  # Sets with a `truth.json` whose images are each one line.
TESSERACT_LANGUAGES = {"turkish-dev": "tur", "czech-dev": "ces", "russian-lines-dev": "rus"}
LEXICONS = {"icdar2015": (None, "strong", "weak", "generic"), "totaltext": (None, "full")}
MIN_TRUSTED_SCORE = 0.9


def hts_reader(spotter: hts.Spotter) -> Read:
    return lambda files, crop: [crop_page(line, 0, 0) for line in spotter.read(files)] if crop else spotter.pages(files)


def peer_reader(name: str, language: str) -> Read:
    def read(files: list[str], crop: bool) -> Iterator[hts.Page]:
        if name == "rapidocr":
            yield from (peers.rapidocr_page(load_image(file), crop) for file in files)
            return
        with ThreadPoolExecutor(available_cores()) as pool:
            yield from pool.map(lambda file: peers.tesseract_page(load_image(file), crop, language), files)

    return read


def score_records(records: list[Entry], pages: list[hts.Page]) -> dict[str, float]:
    """Percentages, at the levels that the records label."""
    levels = records[0]["labelled_levels"]
    pairs = [(record, to_hiertext(page, record["image_id"])) for record, page in zip(records, pages, strict=True)]
    scores, found = score_pairs(pairs, levels), {}
    wanted = [("word", "Folded-Fscore"), ("word", "E2E-Fscore"), ("page", "Bag-Fscore"), ("page", "H-PQ")]
    for level, name in [*wanted, ("line", "Det-Fscore"), ("paragraph", "Det-Fscore")]:
        if name in scores.get(level, {}):
            found[f"{level} {name}"] = 100 * scores[level][name]
    judged = [
        (page.words[index].score > MIN_TRUSTED_SCORE, right)
        for record, page in zip(records, pages, strict=True)
        for index, right in judge_words(record, page.words).items()
    ]
    trusted, right = np.reshape(judged, (-1, 2)).astype(bool).T
    found["with a table"] = 100 * sum(bool(page.tables) for page in pages) / len(pages)
    return found | {"above 0.9": 100 * trusted.mean(), "right of those": 100 * right[trusted].mean()}


def score_protocols(folder: Path, records: list[Entry], pages: list[hts.Page]) -> dict[str, float]:
    benchmark = "icdar2015" if (folder / "lexicons.json.gz").exists() else "totaltext"
    result = {
        "annotations": [to_hiertext(page, record["image_id"]) for record, page in zip(records, pages, strict=True)]
    }
    found = {}
    for mode, clean in (("end-to-end", False), ("word-spotting", False), ("word-spotting", True)):
        for lexicon in LEXICONS[benchmark]:
            [scores] = evaluate_icdar(folder / "gt.json.gz", result, benchmark, mode, lexicon, clean=clean).values()
            found[f"{mode}{' --clean' * clean} {lexicon}"] = 100 * scores["E2E-Fscore"]
            if (mode, clean, lexicon) == ("word-spotting", False, None):
                found["detection"] = 100 * scores["Det-Fscore"]
    return found


def score_set(folder: Path, read: Read, protocols: bool = False) -> dict[str, float]:
    split: Split = "val" if folder.name.endswith("-train") else "all"
    if (folder / "truth.json").exists():
        files = list(map(str, expand(folder / "images")))
        pages = list(read(files, folder.name in LINE_SETS))
        return score_texts(folder, {Path(file).stem: page for file, page in zip(files, pages, strict=True)})
    if (folder / "labels.jsonl").exists():
        rows = select([row for _, row in read_json_rows(folder / "labels.jsonl")], split)
        found = map(crops.from_page, read([str(folder / row["image"]) for row in rows], True))
        pairs = list(zip(map(crops.from_row, rows), found, strict=True))
        scores = {name: 100 * value for name, value in crops.score_crops(pairs)[crops.NAME].items()}
        return scores | {"chars": pooled([text_ratios(true.text, own.text) for true, own in pairs])["chars"]}
    records = Dataset(folder, split).records()
    pages = list(read([str(record["file_name"]) for record in records], False))
    return score_records(records, pages) | (score_protocols(folder, records, pages) if protocols else {})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="+", type=Path)
    parser.add_argument("--model", help="default: the shipped one")
    parser.add_argument("--no-spelling", dest="spelling", action="store_false")
    parser.add_argument("--peer", choices=["rapidocr", "tesseract"], help="in place of HTS")
    parser.add_argument("--protocols", action="store_true", help="also ICDAR 2015's or Total-Text's, with each lexicon")
    args = parser.parse_args()
    own = hts_reader(hts.Spotter(args.model, spelling=args.spelling))
    for folder in args.datasets:
        read = peer_reader(args.peer, TESSERACT_LANGUAGES.get(folder.name, "eng")) if args.peer else own
        scores = score_set(folder, read, args.protocols)
        print(f"{folder.name}: " + ", ".join(f"{name} {value:.1f}" for name, value in scores.items()), flush=True)


if __name__ == "__main__":
    main()
