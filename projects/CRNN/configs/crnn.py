"""CRNN on the comparison's data and budget."""

from detectron2.config import LazyCall as L

from projects.CRNN.crnn import CRNN, crnn_losses

from ....configs.compare.recognizer import dataloader, lr_multiplier, model, optimizer, train

model.recognizer = L(CRNN)(characters="${train.alphabet}")
model.recognizer_criterion = crnn_losses
train.output_dir = "output/compare/crnn"
