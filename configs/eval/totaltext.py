"""Total-Text's protocols, for `--eval-only` or during training."""

from detectron2.config import LazyCall as L
from detectron2.evaluation import DatasetEvaluators

from hts.data.dataset import Dataset
from hts.training.evaluator import HierTextEvaluator, ICDAREvaluator

from ..common.data import root
from ..default.hts import dataloader, lr_multiplier, model, optimizer, train

dataloader.folder = f"{root}/totaltext-test"
dataloader.test.dataset = L(Dataset)(folder="${dataloader.folder}")
dataloader.evaluator = L(DatasetEvaluators)(
    evaluators=[
        L(HierTextEvaluator)(),
        *(
            L(ICDAREvaluator)(benchmark="totaltext", mode=mode, lexicon=lexicon, clean=mode == "word-spotting")
            for mode in ("end-to-end", "word-spotting")
            for lexicon in (None, "full")
        ),
    ]
)
train.output_dir = "output/totaltext"
