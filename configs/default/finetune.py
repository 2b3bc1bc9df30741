"""Fine-tune the shipped model, and export it to `model` in `train.output_dir`.

`dataloader.folder` is the set's folder, or its name in detectron2's `DatasetCatalog`.
"""

import os

from detectron2.config import LazyCall as L

from hts.data.mix import Source
from hts.data.scene_batches import RealScenes
from hts.data.strips import RealLines
from hts.training.catalog import find_dataset
from hts.training.finetune import adapt

from ..common.data import assets, synthetic_crops, synthetic_scenes
from .hts import dataloader, lr_multiplier, model, optimizer, train

dataloader.folder = "???"
own = L(find_dataset)(folder="${dataloader.folder}", split="train")

# Synthetic text keeps the model from forgetting what the set does not show.
rehearse = os.path.isdir(assets.folder)
dataloader.train.scenes.sources = [
    L(Source)(share=0.6, crops_per_picture=2, samples=L(RealScenes)(dataset=own)),
    *synthetic_scenes * rehearse,
]
dataloader.train.crops.sources = [
    L(Source)(share=0.9, samples=L(RealLines)(dataset=own, cache="${train.output_dir}/cache")),
    *synthetic_crops * rehearse,
]
dataloader.test.dataset = L(find_dataset)(folder="${dataloader.folder}", split="val")

optimizer.lr = 5e-4
train.update(output_dir="output/finetune", max_iter=400, add_from=own, export=True, adapt=adapt)
