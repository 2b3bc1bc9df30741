"""HierText's scores as a detectron2 evaluator."""

from typing import Any

from detectron2.evaluation import DatasetEvaluator
from detectron2.utils import comm

from hts.evaluation.hiertext import Scorer, Scores
from hts.io.hiertext import to_hiertext

REPORTED = "Fscore", "PQ"


class HierTextEvaluator(DatasetEvaluator):
    """Takes `Dataset.records` as inputs. Scores are percentages, at the levels that the set labels."""

    def reset(self) -> None:
        self._pairs: list[tuple[dict[str, Any], dict[str, Any]]] = []

    def process(self, inputs: list[dict[str, Any]], outputs: list[dict[str, Any]]) -> None:
        for record, output in zip(inputs, outputs, strict=True):
            self._pairs.append((record, to_hiertext(output["page"], record["image_id"])))

    def evaluate(self) -> Scores:
        pairs = [pair for share in comm.gather(self._pairs) for pair in share]
        if not pairs:  # Also on every process but the first.
            return {}
        scorer = Scorer(pairs[0][0]["labelled_levels"])
        for truth, prediction in pairs:
            scorer.add(truth, prediction)
        # detectron2 leaves names with a hyphen out of its summary.
        return {
            level: {name.replace("-", "_"): 100 * x for name, x in scores.items() if name.endswith(REPORTED)}
            for level, scores in scorer.scores().items()
        }
