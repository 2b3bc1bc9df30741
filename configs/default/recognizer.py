"""Train the recognizer alone."""

from .hts import dataloader, lr_multiplier, model, optimizer, train

model.detector = None
dataloader.train.scenes = None
train.output_dir = "output/recognizer"
