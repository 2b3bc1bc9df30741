"""Train the default model on, with HierText as its real data, and score it on HierText's validation set."""

from detectron2.config import LazyCall as L

from hts.data.mix import Source
from hts.data.scene_batches import RealScenes
from hts.data.strips import RealLines
from hts.training.catalog import registered

from ..common.data import root, synthetic_crops, synthetic_scenes
from .hts import dataloader, lr_multiplier, model, optimizer, train

hiertext = L(registered)(name="hiertext_train")
dataloader.train.scenes.sources = [
    L(Source)(share=0.8, crops_per_picture=4, samples=L(RealScenes)(dataset=hiertext)),
    *synthetic_scenes,
]
dataloader.train.crops.sources = [
    L(Source)(share=0.65, samples=L(RealLines)(dataset=hiertext, cache=f"{root}/cache")),
    *synthetic_crops,
]
dataloader.test.dataset = L(registered)(name="hiertext_validation")
train.output_dir = "output/hiertext"
