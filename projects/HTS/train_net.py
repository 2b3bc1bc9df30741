#!/usr/bin/env python
"""Train or evaluate HTS from a LazyConfig. See docs/training.md."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from detectron2.config import LazyConfig
from detectron2.engine import default_argument_parser, default_setup
from detectron2.utils import comm
from detectron2.utils.file_io import PathManager
from omegaconf.errors import InterpolationToMissingValueError, MissingMandatoryValue

import hts
from hts.io.atomic import write_whole
from hts.training.launch import launch
from hts.training.overrides import apply_overrides
from hts.training.run import check_output_dir, evaluate_only, train


@contextmanager
def plain_messages() -> Iterator[None]:
    try:
        yield
    except (hts.Error, FileNotFoundError, MissingMandatoryValue, InterpolationToMissingValueError) as error:
        sys.exit(f"train_net.py: {str(error).splitlines()[0]}")


def load(args: argparse.Namespace) -> Any:
    sys.path.append(str(Path(__file__).parents[2]))  # The other projects' configs import from `projects`.
    PathManager.set_logging(False)  # iopath's usage logger fails with a traceback.
    return apply_overrides(LazyConfig.load(args.config_file), args.opts or [])


@plain_messages()
def main(args: argparse.Namespace) -> None:
    cfg = load(args)
    if "adapt" in cfg.train:
        cfg.train.pop("adapt")(cfg)
    saved = Path(cfg.train.output_dir, "config.yaml")
    of_the_run = saved.read_bytes() if args.eval_only and saved.exists() else None
    default_setup(cfg, args)
    if of_the_run and comm.is_main_process():  # Scoring a run is no reason to forget how it was trained.
        write_whole(saved, of_the_run)
    if args.eval_only:
        evaluate_only(cfg, args.resume)
    else:
        train(cfg)


if __name__ == "__main__":
    args = default_argument_parser().parse_args()
    with plain_messages():
        cfg = load(args)
        check_output_dir(cfg, args.resume, args.eval_only)
        launch(main, args, cfg.train.device)
