#!/usr/bin/env python
"""Train or evaluate HTS from a LazyConfig. See docs/training.md."""

import argparse
import sys

from detectron2.config import LazyConfig
from detectron2.engine import default_argument_parser, default_setup, launch
from detectron2.utils.file_io import PathManager

import hts
from hts.training.run import evaluate_only, train


def main(args: argparse.Namespace) -> None:
    PathManager.set_logging(False)  # iopath's usage logger fails with a traceback.
    cfg = LazyConfig.apply_overrides(LazyConfig.load(args.config_file), args.opts)
    default_setup(cfg, args)
    try:
        (evaluate_only if args.eval_only else train)(cfg, args.resume)
    except hts.Error as error:
        sys.exit(f"train_net.py: {error}")


if __name__ == "__main__":
    args = default_argument_parser().parse_args()
    launch(main, args.num_gpus, args.num_machines, args.machine_rank, args.dist_url, args=(args,))
