"""Fit a model's word scores to how often it is right on the validation split, and save them in its folder."""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from hts.arrays import Array
from hts.data.dataset import Dataset
from hts.evaluation.words import judge_words
from hts.io.images import load_image
from hts.loading import load_pipeline
from hts.runtime.model_folder import ModelFolder
from hts.spotting.layout.lines import build_lines
from hts.spotting.layout.scores import MAX_UNKNOWN_SHARE, evidence, logistic
from hts.spotting.layout.words import cut_words
from hts.spotting.pipeline import Pipeline
from hts.spotting.recognition.scripts import scripts_of


def observe(pipeline: Pipeline, dataset: Dataset) -> Iterator[Array]:
    """For each word read: its evidence, then 1 if it is right."""
    alphabet = pipeline.recognizer.alphabet
    for record in dataset.records():
        lines = pipeline.find(load_image(record["file_name"]))
        if not len(lines) or not len((cut := cut_words(lines.readings, scripts_of(alphabet))).starts):
            continue
        built = build_lines(
            lines, [(record["width"], record["height"])], alphabet, pipeline.settings, min_score=0
        ).lines
        rows = evidence(cut, lines)[cut.unknown_share() < MAX_UNKNOWN_SHARE]
        for index, right in judge_words(record, [word for line in built for word in line.words]).items():
            yield np.append(rows[index], right)


def fit(rows: Array, right: Array, weights: Array) -> Array:
    """Weighted logistic regression by Newton's method."""
    coefficients = np.zeros(rows.shape[1])
    for _ in range(25):
        probs = logistic(rows @ coefficients)
        curvature = (rows.T * weights * probs * (1 - probs)) @ rows + 1e-3 * np.eye(rows.shape[1])
        coefficients += np.linalg.solve(curvature, rows.T @ (weights * (right - probs)))
    return coefficients


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("datasets", type=Path, nargs="+", help="training sets; each weighs the same")
    parser.add_argument("--unseen", type=Path, nargs="+", default=[], help="more sets, never trained on and used whole")
    args = parser.parse_args()
    folder = ModelFolder.open(args.model)
    pipeline = load_pipeline(folder)
    datasets = [Dataset(path, "val") for path in args.datasets] + list(map(Dataset, args.unseen))
    tables = [np.array(list(observe(pipeline, dataset))) for dataset in datasets]
    table = np.concatenate(tables)
    coefficients = fit(table[:, :-1], table[:, -1], np.concatenate([np.full(len(t), 1e3 / len(t)) for t in tables]))
    for dataset, rows in zip(datasets, tables, strict=True):
        scores = logistic(rows[:, :-1] @ coefficients)
        for low, high in ((0, 0.3), (0.3, 0.6), (0.6, 0.9), (0.9, 1)):
            if (band := (scores > low) & (scores <= high)).any():
                print(f"{dataset.name}: {band.sum()} words score {low} to {high}, {rows[band, -1].mean():.0%} right")
    replace(folder, settings=replace(folder.settings, calibration=tuple(coefficients.round(3).tolist()))).save()


if __name__ == "__main__":
    main()
