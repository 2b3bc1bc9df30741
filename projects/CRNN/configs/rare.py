"""RARE on the comparison's data and budget."""

from detectron2.config import LazyCall as L

from projects.CRNN.rare import RARE, rare_losses

from ....configs.compare.recognizer import dataloader, lr_multiplier, model, optimizer, train

model.recognizer = L(RARE)(characters="${train.alphabet}")
model.recognizer_criterion = rare_losses
train.output_dir = "output/compare/rare"
