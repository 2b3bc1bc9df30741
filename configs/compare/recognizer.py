"""The baseline that the companion projects' recognizers are compared with: L2C2W from scratch, on a short budget."""

from ..default.recognizer import dataloader, lr_multiplier, model, optimizer, train

dataloader.test = None
lr_multiplier.warmup = 0.03
train.update(output_dir="output/compare/l2c2w", init_checkpoint="", max_iter=1000, seed=1)
