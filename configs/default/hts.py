"""Train both halves on from the shipped weights."""

from ..common.data import dataloader
from ..common.model import model
from ..common.train import lr_multiplier, optimizer, train
