"""Word-crop accuracy and character-box IoU on the folder that holds `labels.jsonl`."""

from detectron2.config import LazyCall as L

from hts.training.evaluator import CropEvaluator
from hts.training.loader import build_crop_loader

from ..common.data import root
from ..default.hts import dataloader, lr_multiplier, model, optimizer, train

dataloader.folder = f"{root}/iiit5k-test"
dataloader.test = L(build_crop_loader)(labels="${dataloader.folder}/labels.jsonl")
dataloader.evaluator = L(CropEvaluator)()
train.output_dir = "output/crops"
