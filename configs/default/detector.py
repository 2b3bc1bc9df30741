"""Train the detector alone."""

from .hts import dataloader, lr_multiplier, model, optimizer, train

model.recognizer = None
dataloader.train.crops = None
train.output_dir = "output/detector"
