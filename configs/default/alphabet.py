"""Teach the shipped recognizer `train.add_characters` from synthetic lines alone, and export the model."""

from ..common.data import synthetic_crops
from .recognizer import dataloader, lr_multiplier, model, optimizer, train

dataloader.train.crops.sources = synthetic_crops
dataloader.test = None

optimizer.lr = 1e-3
train.update(output_dir="output/alphabet", max_iter=1000, add_characters="???", export=True)
