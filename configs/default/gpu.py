"""Train both halves on one GPU with 16 CPU cores to feed it."""

from .hts import dataloader, lr_multiplier, model, optimizer, train

dataloader.train.num_workers = 14
dataloader.train.scenes.batch_size = 48
dataloader.train.scenes.size = 320
dataloader.train.scenes.matched = 6
dataloader.train.crops.groups = 4
dataloader.train.crops.columns = 32_768

train.uses = 3
train.max_iter = 5_000
train.checkpointer = dict(period=500, max_to_keep=1)
train.output_dir = "output/gpu"
