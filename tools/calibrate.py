"""Fit a model's word scores to how often it is right on the validation split, and save them in its folder."""

import argparse
import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from hts.arrays import Array
from hts.data.dataset import Dataset
from hts.evaluation.entries import Entry
from hts.evaluation.hiertext import fold, items, pair_up
from hts.evaluation.shapes import polygon_overlaps
from hts.io.images import load_image
from hts.page import Word
from hts.spotting.model_folder import DESCRIPTION, ModelFolder
from hts.spotting.onnx_engine import OnnxEngine
from hts.spotting.pipeline import Pipeline
from hts.spotting.scores import logistic
from hts.spotting.words import build_lines, cut_words


def judge(record: Entry, words: list[Word]) -> dict[int, bool]:
    """Whether each word that counts is right, as far as the set's labels can tell."""
    true = items(record, [], True)["word"]
    spell = str if record["case_sensitive"] else fold
    if "word" not in record["labelled_levels"]:
        tokens = {spell(token) for item in true for token in item.text.split()}
        return {index: spell(word.text) in tokens for index, word in enumerate(words) if spell(word.text)}
    overlaps = polygon_overlaps([item.region.polygons[0] for item in true], [np.array(w.polygon) for w in words])
    excused, pairs = pair_up(overlaps, np.array([item.legible for item in true], bool))
    right = {j for i, j, _ in pairs if spell(true[i].text) == spell(words[j].text)}
    return {index: index in right for index, word in enumerate(words) if index not in excused and spell(word.text)}


def observe(pipeline: Pipeline, dataset: Dataset) -> Iterator[Array]:
    """For each word read: its evidence, then 1 if it is right."""
    keep_all = replace(pipeline.settings, keep_line=0, keep_word=0)
    for record in dataset.records():
        found, readings = pipeline.find(load_image(record["file_name"]))
        if not readings or not len((cut := cut_words(readings)).starts):
            continue
        sizes = np.tile([record["width"], record["height"]], (len(readings), 1))
        lines = build_lines(readings, found.chances[:, 0], found.chances[:, 2] > 1, sizes, pipeline.alphabet, keep_all)
        words = [word for line in lines for word in line.words]
        rows = cut.evidence(readings, found.chances[:, 0])[cut.unknown_share() < 0.5]
        for index, right in judge(record, words).items():
            yield np.append(rows[index], right)


def fit(rows: Array, right: Array, weights: Array) -> Array:
    """Weighted logistic regression by Newton's method."""
    coefficients = np.zeros(rows.shape[1])
    for _ in range(25):
        chance = logistic(rows @ coefficients)
        curvature = (rows.T * weights * chance * (1 - chance)) @ rows + 1e-3 * np.eye(rows.shape[1])
        coefficients += np.linalg.solve(curvature, rows.T @ (weights * (right - chance)))
    return coefficients


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("datasets", type=Path, nargs="+", help="training sets; each weighs the same")
    parser.add_argument("--unseen", type=Path, nargs="+", default=[], help="more sets, never trained on and used whole")
    args = parser.parse_args()
    folder = ModelFolder.open(args.model)
    pipeline = Pipeline(OnnxEngine(folder, None), folder.alphabet, folder.settings, folder.spelling())
    datasets = [Dataset(path, "val") for path in args.datasets] + list(map(Dataset, args.unseen))
    tables = [np.array(list(observe(pipeline, dataset))) for dataset in datasets]
    table = np.concatenate(tables)
    coefficients = fit(table[:, :-1], table[:, -1], np.concatenate([np.full(len(t), 1e3 / len(t)) for t in tables]))
    for dataset, rows in zip(datasets, tables, strict=True):
        scores = logistic(rows[:, :-1] @ coefficients)
        for low, high in ((0, 0.3), (0.3, 0.6), (0.6, 0.9), (0.9, 1)):
            if (band := (scores > low) & (scores <= high)).any():
                print(f"{dataset.name}: {band.sum()} words score {low} to {high}, {rows[band, -1].mean():.0%} right")
    file = args.model / DESCRIPTION
    description = json.loads(file.read_bytes())
    description["settings"]["calibration"] = coefficients.round(3).tolist()
    file.write_text(json.dumps(description, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
