"""The baseline that TextBPN is compared with: the detector from ImageNet's weights, on a short budget."""

from ..default.detector import dataloader, lr_multiplier, model, optimizer, train

model.detector.pretrained = True
lr_multiplier.warmup = 0.03
train.update(output_dir="output/compare/lsdm", init_checkpoint="", max_iter=1000, seed=1)
