"""The training mix. Sets lie under $DETECTRON2_DATASETS: see datasets/README.md."""

import os

from detectron2.config import LazyCall as L
from omegaconf import OmegaConf

from hts.data.crop_batches import CropBatches
from hts.data.dataset import Dataset
from hts.data.scene_batches import RealScenes, SceneBatches
from hts.data.strips import RealLines
from hts.data.synth.assets import Assets
from hts.data.synth.lines import PrintLines, SignLines
from hts.data.synth.pages import Pages
from hts.data.synth.scenes import Scenes
from hts.training.catalog import register_hiertext
from hts.training.evaluator import HierTextEvaluator
from hts.training.loader import build_test_loader, build_train_loader

root = os.environ.get("DETECTRON2_DATASETS", "datasets")

register_hiertext(root)

photos = f"{root}/backgrounds"
assets = L(Assets)(
    folder=f"{root}/synth", backgrounds=photos if os.path.isdir(photos) else None, characters="${train.alphabet}"
)
totaltext = L(Dataset)(folder=f"{root}/totaltext-train", split="train", height_scale=0.95, punctuated=False)
ic15 = L(Dataset)(folder=f"{root}/ic15-train", split="train", height_scale=0.95, punctuated=False)
sroie = L(Dataset)(folder=f"{root}/sroie-train", split="train", height_scale=0.88)

synthetic_scenes = [
    [0.13, 2, L(Scenes)(assets=assets)],
    [0.12, 2, L(Scenes)(assets=assets, plain=True)],
    [0.17, 4, L(Pages)(assets=assets)],
]
synthetic_crops = [[0.5, L(SignLines)(assets=assets)], [0.22, L(PrintLines)(assets=assets)]]

dataloader = OmegaConf.create()
dataloader.train = L(build_train_loader)(
    scenes=L(SceneBatches)(
        sources=[
            [0.42, 2, L(RealScenes)(dataset=totaltext)],
            [0.11, 2, L(RealScenes)(dataset=ic15)],
            [0.05, 4, L(RealScenes)(dataset=sroie)],
            *synthetic_scenes,
        ],
        batch_size=12,
        size=256,
    ),
    crops=L(CropBatches)(
        sources=[
            *synthetic_crops,
            [0.185, L(RealLines)(dataset=totaltext, cache=f"{root}/cache")],
            [0.065, L(RealLines)(dataset=ic15, cache=f"{root}/cache")],
            [0.03, L(RealLines)(dataset=sroie, cache=f"{root}/cache")],
        ],
        groups=3,
        columns=2816,
        characters="${train.alphabet}",
    ),
    num_workers=0,
)
dataloader.test = L(build_test_loader)(dataset=L(Dataset)(folder=f"{root}/totaltext-train", split="val"))
dataloader.evaluator = L(HierTextEvaluator)()
