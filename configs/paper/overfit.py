"""A reduced copy of the paper's configuration, trained and scored on the few images of `dataloader.folder`."""

from detectron2.config import LazyCall as L
from detectron2.modeling.backbone.resnet import BasicBlock, BasicStem, ResNet

from hts.data.mix import Source
from hts.data.scene_batches import RealScenes
from hts.data.strips import RealLines
from hts.training.catalog import find_dataset

from .hts import dataloader, lr_multiplier, model, optimizer, train

model.detector.backbone.stem = L(BasicStem)(in_channels=3, out_channels=16, norm="BN")
model.detector.backbone.stages = [
    L(ResNet.make_stage)(block_class=BasicBlock, num_blocks=1, in_channels=a, out_channels=b, stride=stride, norm="BN")
    for a, b, stride in ((16, 16, 1), (16, 32, 2), (32, 48, 2), (48, 64, 2))
]
model.detector.update(size=224, queries=24, width=48, pixel_width=32, decoder_layers=2, grouping_layers=1)
model.recognizer.update(blocks=1, filters=24, expansion=2, width=96, encoder_layers=1)

dataloader.folder = "???"
images = L(find_dataset)(folder="${dataloader.folder}")
dataloader.train.scenes.update(batch_size=4, scales=[1, 1], stretch=1, distort_colour=False)
dataloader.train.scenes.sources = [L(Source)(samples=L(RealScenes)(dataset=images))]
dataloader.train.crops.update(groups=3, columns=1000)
dataloader.train.crops.sources = [
    L(Source)(samples=L(RealLines)(dataset=images, cache="${train.output_dir}/cache", height=40))
]
dataloader.train.num_workers = 0
dataloader.test.dataset = images

train.update(output_dir="output/overfit", init_checkpoint="", max_iter=2000, seed=1)
