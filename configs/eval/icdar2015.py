"""ICDAR 2015's protocols, for `--eval-only` or during training. The set's folder holds `lexicons.json.gz`."""

from detectron2.config import LazyCall as L

from hts.training.evaluator import ICDAREvaluator

from ..common.data import root
from .totaltext import dataloader, lr_multiplier, model, optimizer, train

dataloader.folder = f"{root}/ic15-test"
dataloader.evaluator.evaluators = [
    L(ICDAREvaluator)(
        mode=mode,
        lexicon=lexicon,
        lexicon_file=lexicon and "${dataloader.folder}/lexicons.json.gz",
        clean=mode == "word-spotting",
    )
    for mode in ("end-to-end", "word-spotting")
    for lexicon in (None, "strong", "weak", "generic")
]
train.output_dir = "output/icdar2015"
