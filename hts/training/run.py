"""Training and evaluation from a LazyConfig."""

import logging
from typing import Any

import torch
from detectron2.config import instantiate
from detectron2.engine import default_writers, hooks
from detectron2.engine.defaults import create_ddp_model
from detectron2.utils import comm

from hts.training.checkpoints import build_checkpointer
from hts.training.trainer import Trainer


def train(cfg: Any, resume: bool) -> None:
    model = instantiate(cfg.model).to(memory_format=torch.channels_last)
    cfg.optimizer.model = model
    optimizer = instantiate(cfg.optimizer)
    trainer = Trainer(create_ddp_model(model), instantiate(cfg.dataloader.train), optimizer, cfg.train.precision, cfg.train.clip)
    checkpointer = build_checkpointer(model, cfg.train.output_dir, True, trainer=trainer)
    trainer.register_hooks([
        hooks.IterationTimer(),
        hooks.LRScheduler(scheduler=instantiate(cfg.lr_multiplier)),
        hooks.PeriodicCheckpointer(checkpointer, **cfg.train.checkpointer),
        hooks.PeriodicWriter(default_writers(cfg.train.output_dir, cfg.train.max_iter), cfg.train.log_period),
    ])
    start = 0
    if resume and checkpointer.has_checkpoint():
        checkpointer.resume_or_load("")
        start = trainer.iter + 1
    trainer.train(start, cfg.train.max_iter)
