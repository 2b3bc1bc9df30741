"""The training mix. Sets lie under $DETECTRON2_DATASETS: see datasets/README.md."""

import os

from detectron2.config import LazyCall as L
from omegaconf import OmegaConf

from hts.data.crop_batches import CropBatches
from hts.data.cut_lines import CutLines
from hts.data.dataset import Dataset
from hts.data.mix import Source
from hts.data.scene_batches import RealScenes, SceneBatches
from hts.data.strips import RealLines
from hts.data.synth.assets import Assets
from hts.data.synth.lines import DisplayLines, PrintLines, SignLines
from hts.data.synth.pages import FinePrint, Pages
from hts.data.synth.scenes import Scenes
from hts.training.catalog import register_hiertext
from hts.training.evaluator import HierTextEvaluator
from hts.training.loader import build_test_loader, build_train_loader

root = os.environ.get("DETECTRON2_DATASETS", "datasets")

register_hiertext(root)


def if_present(name):
    return f"{root}/{name}" if os.path.isdir(f"{root}/{name}") else None


totaltext = L(Dataset)(folder=f"{root}/totaltext-train", split="train", height_scale=0.95, punctuated=False)
ic15 = L(Dataset)(folder=f"{root}/ic15-train", split="train", height_scale=0.95, punctuated=False)
sroie = L(Dataset)(folder=f"{root}/sroie-train", split="train", height_scale=0.88)
assets = L(Assets)(
    folder=f"{root}/synth",
    backgrounds=if_present("backgrounds"),
    more_backgrounds=if_present("more-backgrounds"),
    inpainted=totaltext if if_present("totaltext-train") else None,
    characters="${train.alphabet}",
)

synthetic_scenes = [
    L(Source)(share=0.14, crops_per_picture=3, samples=L(Scenes)(assets=assets, size=448, words=False)),
    L(Source)(share=0.08, crops_per_picture=3, samples=L(Scenes)(assets=assets, size=448, plain=True, words=False)),
    L(Source)(share=0.22, crops_per_picture=5, samples=L(Pages)(assets=assets, size=576, words=False)),
    L(Source)(share=0.025, crops_per_picture=4, samples=L(FinePrint)(assets=assets, size=576)),
]
real_scenes = [
    L(Source)(share=0.37, crops_per_picture=3, samples=L(RealScenes)(dataset=totaltext)),
    L(Source)(share=0.125, crops_per_picture=2, samples=L(RealScenes)(dataset=ic15)),
    L(Source)(share=0.04, crops_per_picture=4, samples=L(RealScenes)(dataset=sroie)),
]
synthetic_crops = [
    L(Source)(share=0.45, samples=L(SignLines)(assets=assets)),
    L(Source)(share=0.31, samples=L(PrintLines)(assets=assets)),
    L(Source)(share=0.03, samples=L(DisplayLines)(assets=assets)),
]
cut_lines = {
    "typescript-train": 0.007,
    "print-train": 0.003,
    "handwriting-de-train": 0.022,
    "handwriting-fr-train": 0.003,
}
real_crops = [
    L(Source)(share=0.11, samples=L(RealLines)(dataset=totaltext, cache=f"{root}/cache")),
    L(Source)(share=0.045, samples=L(RealLines)(dataset=ic15, cache=f"{root}/cache")),
    L(Source)(share=0.02, samples=L(RealLines)(dataset=sroie, cache=f"{root}/cache")),
    *(
        L(Source)(share=cut_lines[name], samples=L(CutLines)(folder=f"{root}/{name}"))
        for name in filter(if_present, cut_lines)
    ),
]

dataloader = OmegaConf.create()
dataloader.train = L(build_train_loader)(
    scenes=L(SceneBatches)(sources=real_scenes + synthetic_scenes, batch_size=10, size=320),
    crops=L(CropBatches)(sources=synthetic_crops + real_crops, groups=4, columns=4096, characters="${train.alphabet}"),
    num_workers=0,
)
dataloader.test = L(build_test_loader)(dataset=L(Dataset)(folder=f"{root}/totaltext-train", split="val"))
dataloader.evaluator = L(HierTextEvaluator)()
