"""Fitting the fine-tuning config to the set that it is given."""

from typing import Any

from detectron2.config import LazyCall, instantiate

from hts.training.evaluator import CropEvaluator


def adapt(cfg: Any) -> None:
    """A set of word crops trains and scores the recognizer alone: it shows the detector nothing to find."""
    if any(record["crop"] for record in instantiate(cfg.train.add_from).stream()):
        cfg.model.detector = cfg.dataloader.train.scenes = None
        cfg.dataloader.evaluator = LazyCall(CropEvaluator)()
