"""The detector with one head in place of LSDM."""

from detectron2.config import LazyCall as L

from projects.TextBPN.detector import OneHeadDetector

from ....configs.compare.detector import dataloader, lr_multiplier, model, optimizer, train

model.detector = L(OneHeadDetector)(pretrained=True)
train.output_dir = "output/compare/one-head"
