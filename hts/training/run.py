"""Training and evaluation from a LazyConfig."""

import contextlib
import json
import logging
import time
from pathlib import Path
from typing import Any

import torch
from detectron2.config import instantiate
from detectron2.engine import HookBase, default_writers, hooks
from detectron2.engine.defaults import create_ddp_model
from detectron2.evaluation import DatasetEvaluators, inference_on_dataset, print_csv_format
from detectron2.utils import comm
from fvcore.common.checkpoint import Checkpointer

from hts.errors import ModelError
from hts.export.folder import export
from hts.io.atomic import write_whole
from hts.modeling.engine import device_of
from hts.modeling.weights import build_half, read_halves
from hts.runtime.model_folder import HALVES
from hts.training.build import build_model, model_sources
from hts.training.checkpoints import WholeCheckpointer, last_checkpoint
from hts.training.evaluator import PredictionWriter
from hts.training.meta_arch import HTS
from hts.training.reuse import reused
from hts.training.trainer import Trainer

logger = logging.getLogger("detectron2.hts")


class _TimeIsUp(BaseException):
    """Not an Exception, which detectron2 would log as a failure."""


class TimeLimit(HookBase):
    """Saves a checkpoint and ends the run once `minutes` have passed since this was made."""

    def __init__(self, minutes: float, checkpointer: Checkpointer) -> None:
        self.deadline, self.checkpointer = time.monotonic() + 60 * minutes, checkpointer

    def after_step(self) -> None:
        step = self.trainer.iter
        if step + 1 < self.trainer.max_iter and any(comm.all_gather(time.monotonic() > self.deadline)):
            self.checkpointer.save(f"model_{step:07d}", iteration=step)
            logger.info("Stopping at the time limit, after %d steps. Carry on with --resume.", step + 1)
            raise _TimeIsUp


def evaluate(cfg: Any, model: HTS, output_dir: str | None = None) -> dict[str, Any]:
    """Score on `dataloader.test`, and write the predictions and scores to `output_dir` if there is one.

    A model with one half borrows the other from the initial or shipped weights.
    """
    if model.detector is None or model.recognizer is None:
        saved = {name: half for name, half in read_halves(model_sources(cfg)).items() if "kind" not in half.settings}
        saved = read_halves(["shipped"]) | saved
        whole = HTS(*(getattr(model, name) or build_half(name, saved) for name in HALVES)).to(device_of(model))
        whole.pipeline_settings, whole.language_model = model.pipeline_settings, model.language_model
        model = whole.train(model.training)  # Evaluation hands every part back in the mode of the whole.
    evaluators = [instantiate(cfg.dataloader.evaluator)]
    evaluators += [PredictionWriter(Path(output_dir, "predictions.json"))] if output_dir else []
    results = dict(inference_on_dataset(model, instantiate(cfg.dataloader.test), DatasetEvaluators(evaluators)))
    print_csv_format(results)
    if output_dir and comm.is_main_process():
        write_whole(Path(output_dir, "scores.json"), json.dumps(results, indent=2).encode())
    return results


def check_output_dir(cfg: Any, resume: bool, eval_only: bool) -> None:
    """Raise if the command cannot go ahead. Call it before anything is written."""
    folder = cfg.train.output_dir
    if last_checkpoint(folder) and not (resume or eval_only):
        raise ModelError(f"{folder} holds a run: pass --resume, or set another train.output_dir")
    if eval_only and resume and not last_checkpoint(folder):
        raise ModelError(f"{folder} holds no checkpoint; without --resume, train.init_checkpoint is scored")
    if eval_only and not (resume or model_sources(cfg)):
        raise ModelError("there are no weights to evaluate: set train.init_checkpoint")


def train(cfg: Any) -> None:
    """Carry on with the run in `train.output_dir`, or begin one."""
    model = build_model(cfg, last_checkpoint(cfg.train.output_dir))
    cfg.optimizer.model = model
    optimizer = instantiate(cfg.optimizer)
    for group in optimizer.param_groups:  # A scheduler that does not begin at step 0 asks for this.
        group["initial_lr"] = group["lr"]
    if not comm.is_main_process():  # The first process writes the caches for all.
        comm.synchronize()
    loader = instantiate(cfg.dataloader.train)
    if comm.is_main_process():
        comm.synchronize()
    if (uses := cfg.train.get("uses", 1)) > 1:
        loader = reused(loader, uses, device_of(model))
    on_cpu = {} if next(model.parameters()).is_cuda else {"device_ids": None}
    replica = create_ddp_model(model, broadcast_buffers=False, **on_cpu)
    trainer = Trainer(replica, loader, optimizer, cfg.train.precision, cfg.train.clip)
    logger.info("Training on %s in %s", trainer.device, trainer.precision)
    checkpointer = WholeCheckpointer(model, cfg.train.output_dir, trainer=trainer)
    main = comm.is_main_process()
    writers = default_writers(cfg.train.output_dir, cfg.train.max_iter) if main else []
    trainer.register_hooks(
        [
            hooks.IterationTimer(),
            hooks.LRScheduler(scheduler=instantiate(cfg.lr_multiplier)),
            hooks.PeriodicCheckpointer(checkpointer, **cfg.train.checkpointer) if main else None,
            hooks.EvalHook(cfg.train.eval_period, lambda: evaluate(cfg, model)) if cfg.dataloader.test else None,
            TimeLimit(cfg.train.minutes, checkpointer) if cfg.train.minutes else None,
            hooks.PeriodicWriter(writers, cfg.train.log_period),
        ]
    )
    start = cfg.train.start_iter
    if checkpointer.has_checkpoint():
        checkpointer.resume_or_load("")
        start = trainer.iter + 1
    if start >= cfg.train.max_iter:
        logger.info("The run has made its %d steps. Raise train.max_iter to go on.", start)
    else:
        torch.manual_seed(torch.initial_seed() + start)  # Or a seeded run would see its first samples again.
        with contextlib.suppress(_TimeIsUp):
            trainer.train(start, cfg.train.max_iter)
    if cfg.train.get("export") and main and checkpointer.has_checkpoint():
        export([*model_sources(cfg), checkpointer.get_checkpoint_file()], folder := Path(cfg.train.output_dir, "model"))
        logger.info("The model is in %s", folder)


def evaluate_only(cfg: Any, resume: bool) -> dict[str, Any]:
    """Score `train.init_checkpoint`, or with `resume` the last checkpoint in `train.output_dir`."""
    folder = cfg.train.output_dir
    return evaluate(cfg, build_model(cfg, last_checkpoint(folder) if resume else ""), folder)
