"""Training and evaluation from a LazyConfig."""

import contextlib
import logging
import time
import unicodedata
from pathlib import Path
from typing import Any

import torch
from detectron2.config import instantiate
from detectron2.engine import HookBase, default_writers, hooks
from detectron2.engine.defaults import create_ddp_model
from detectron2.evaluation import inference_on_dataset, print_csv_format
from detectron2.utils import comm
from fvcore.common.checkpoint import Checkpointer

from hts.alphabet import REPLACEMENT, Alphabet
from hts.errors import ModelError
from hts.modeling.export import export
from hts.modeling.weights import HALVES, Half, build_halves, inherited, load_half, read_halves
from hts.training.checkpoints import WholeCheckpointer
from hts.training.meta_arch import HTS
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


def _sources(cfg: Any) -> list[str]:
    sources = cfg.train.init_checkpoint
    return [sources] * bool(sources) if isinstance(sources, str) else list(sources)


def _alphabet(cfg: Any, saved: dict[str, Half]) -> str:
    """That of the initial weights, or else the config's, followed by the characters to add."""
    start = saved["recognizer"].settings["characters"] if "recognizer" in saved else cfg.train.alphabet
    wanted = cfg.train.add_characters + (instantiate(cfg.train.add_from).characters() if cfg.train.add_from else "")
    added = "".join(dict.fromkeys(unicodedata.normalize("NFC", wanted).replace(REPLACEMENT, "")))
    known = Alphabet(start)
    added = "".join(c for c in added if c not in known and not c.isspace())
    if added:
        logger.info("The alphabet grows by %d characters: %s", len(added), added)
    return start + added


def build_model(cfg: Any) -> HTS:
    """The configured model on its device, with the weights of `train.init_checkpoint`."""
    sources = _sources(cfg)
    saved = read_halves(sources)
    if "alphabet" in cfg.train:
        cfg.train.alphabet = _alphabet(cfg, saved)
    model: HTS = instantiate(cfg.model)
    for name, half in [child for child in model.named_children() if sources and child[0] in HALVES]:
        if name not in saved:
            raise ModelError(f'train.init_checkpoint has no {name}: give a list, such as ["shipped", ...]')
        load_half(half, name, saved[name])
    model.pipeline_settings, model.spelling = inherited(sources)
    device = cfg.train.device
    if device == "auto":
        device = "cuda" if torch.cuda.is_available() else "cpu"
    return model.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]


def evaluate(cfg: Any, model: HTS) -> dict[str, Any]:
    """Score on `dataloader.test`. A model with one half borrows the other from the initial or shipped weights."""
    if model.detector is None or model.recognizer is None:
        saved = {name: half for name, half in read_halves(_sources(cfg)).items() if "kind" not in half.settings}
        detector, recognizer = build_halves(read_halves(["shipped"]) | saved)
        whole = HTS(model.detector or detector, model.recognizer or recognizer).to(next(model.parameters()).device)
        # Evaluation hands every part back in the mode of the whole.
        whole.pipeline_settings, whole.spelling = model.pipeline_settings, model.spelling
        model = whole.train(model.training)
    results = inference_on_dataset(model, instantiate(cfg.dataloader.test), instantiate(cfg.dataloader.evaluator))
    print_csv_format(results)
    return dict(results)


def train(cfg: Any, resume: bool) -> None:
    model = build_model(cfg)
    cfg.optimizer.model = model
    optimizer = instantiate(cfg.optimizer)
    for group in optimizer.param_groups:  # A scheduler that does not begin at step 0 asks for this.
        group["initial_lr"] = group["lr"]
    if not comm.is_main_process():  # The first process writes the caches for all.
        comm.synchronize()
    loader = instantiate(cfg.dataloader.train)
    if comm.is_main_process():
        comm.synchronize()
    on_cpu = {} if next(model.parameters()).is_cuda else {"device_ids": None}
    replica = create_ddp_model(model, broadcast_buffers=False, **on_cpu)
    trainer = Trainer(replica, loader, optimizer, cfg.train.precision, cfg.train.clip)
    logger.info("Training on %s in %s", trainer.device, trainer.precision)
    checkpointer = WholeCheckpointer(model, cfg.train.output_dir, trainer=trainer)
    if checkpointer.has_checkpoint() and not resume:
        raise ModelError(f"{cfg.train.output_dir} holds a run: pass --resume, or set another train.output_dir")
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
        export([*_sources(cfg), checkpointer.get_checkpoint_file()], folder := Path(cfg.train.output_dir, "model"))
        logger.info("The model is in %s", folder)


def evaluate_only(cfg: Any, resume: bool) -> dict[str, Any]:
    """Score `train.init_checkpoint`, or with `resume` the last checkpoint in `train.output_dir`."""
    last = WholeCheckpointer(torch.nn.Module(), cfg.train.output_dir).get_checkpoint_file()
    if resume and not last:
        raise ModelError(
            f"{cfg.train.output_dir} holds no checkpoint; without --resume, train.init_checkpoint is scored"
        )
    if resume:
        cfg.train.init_checkpoint = [*_sources(cfg), last]
    if not _sources(cfg):
        raise ModelError("there are no weights to evaluate: set train.init_checkpoint")
    return evaluate(cfg, build_model(cfg))
