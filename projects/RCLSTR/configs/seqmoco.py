"""Plain SeqMoCo: one level, and nothing rearranged."""

from .pretrain import dataloader, lr_multiplier, model, optimizer, train

model.update(rearrange=False, hierarchy=False, consistency=False)
train.output_dir = "output/compare/seqmoco"
