"""The protocols of `hts eval` as detectron2 evaluators. Inputs are `Dataset.records`, and scores percentages."""

import logging
from pathlib import Path
from typing import Any

from detectron2.evaluation import DatasetEvaluator
from detectron2.utils import comm

from hts.evaluation import crops, report
from hts.evaluation.entries import Entry, words_of
from hts.evaluation.hiertext import Scores, score_pairs
from hts.evaluation.icdar import Protocol
from hts.evaluation.lexicons import REJECT
from hts.evaluation.scoring import with_lexicon
from hts.io.atomic import write_whole
from hts.io.documents import dumps
from hts.io.hiertext import to_hiertext
from hts.page import Page

logger = logging.getLogger("detectron2.hts")
Pairs = list[tuple[Any, Any]]


class _Evaluator(DatasetEvaluator):
    def pair(self, record: Entry, page: Page) -> tuple[Any, Any]:
        return record, to_hiertext(page, record["image_id"])

    def score(self, pairs: Pairs) -> tuple[Scores, str]:
        """The scores to log, and a table of them."""
        raise NotImplementedError

    def reset(self) -> None:
        self._pairs: Pairs = []

    def process(self, inputs: list[Entry], outputs: list[dict[str, Any]]) -> None:
        self._pairs += [self.pair(record, output["page"]) for record, output in zip(inputs, outputs, strict=True)]

    def evaluate(self) -> Scores:
        pairs = [pair for share in comm.gather(self._pairs) for pair in share]
        if not pairs:  # Also on every process but the first.
            return {}
        scores, table = self.score(pairs)
        logger.info("Scores on %d images:\n%s", len(pairs), table)
        # detectron2 leaves names with a hyphen out of its summary.
        return {
            task: {name.replace("-", "_"): 100 * x for name, x in values.items()} for task, values in scores.items()
        }


class PredictionWriter(_Evaluator):
    """Writes one document in HierText's format, for its evaluator or `hts eval`. It gives no scores."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def pair(self, record: Entry, page: Page) -> tuple[Any, Any]:
        return None, to_hiertext(page, record["image_id"] if "image_id" in record else Path(record["file_name"]).stem)

    def evaluate(self) -> Scores:
        entries = [entry for share in comm.gather(self._pairs) for _, entry in share]
        if comm.is_main_process():
            write_whole(self.path, dumps({"annotations": entries}).encode())
            logger.info("The predictions are in %s", self.path)
        return {}


class HierTextEvaluator(_Evaluator):
    """At the levels that the set labels."""

    def score(self, pairs: Pairs) -> tuple[Scores, str]:
        scores = score_pairs(pairs, pairs[0][0]["labelled_levels"])
        chief = {
            task: {k: x for k, x in values.items() if k.endswith(("Fscore", "PQ"))} for task, values in scores.items()
        }
        return chief, report.hiertext_table(scores)


class ICDAREvaluator(_Evaluator):
    """The arguments are those of `hts.evaluation.evaluate_icdar`."""

    def __init__(
        self,
        benchmark: str = "icdar2015",
        mode: str = "end-to-end",
        lexicon: str | None = None,
        lexicon_file: str | Path | None = None,
        reject: float = REJECT,
        min_score: float = 0,
        clean: bool = False,
    ) -> None:
        self.protocol = Protocol(benchmark, mode, None, min_score, clean)
        self.lexicon, self.lexicon_file, self.reject = lexicon, lexicon_file, reject

    def score(self, pairs: Pairs) -> tuple[Scores, str]:
        truths = [truth for truth, _ in pairs]
        scores = with_lexicon(self.protocol, self.lexicon, self.lexicon_file, truths, self.reject).score(pairs)
        return scores, report.icdar_table(scores)


class CropEvaluator(_Evaluator):
    """For the records of `build_crop_loader`, or of a dataset that `hts convert crops` wrote."""

    def pair(self, record: Entry, page: Page) -> tuple[Any, Any]:
        return record.get("truth") or crops.from_row(words_of(record)[0]), crops.from_page(page)

    def score(self, pairs: Pairs) -> tuple[Scores, str]:
        scores = crops.score_crops(pairs)
        return scores, report.crop_table(scores)
