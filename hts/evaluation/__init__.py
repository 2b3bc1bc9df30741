"""Scores under the official protocols. `docs/evaluation.md` defines them."""

from hts.evaluation.scoring import evaluate_crops, evaluate_hiertext, evaluate_icdar

__all__ = ["evaluate_crops", "evaluate_hiertext", "evaluate_icdar"]
