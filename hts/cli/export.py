"""Turn training checkpoints into a model folder."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        nargs="+",
        metavar="CHECKPOINT",
        help='checkpoints, model folders or "shipped"; each half comes from the last that has it',
    )
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="the folder to write")
    parser.add_argument("--int8", nargs="+", default=(), metavar="PATH", help="quantize, from these sample images")


def run(args: argparse.Namespace) -> int:
    from hts.export.folder import export

    export(args.sources, args.output, args.int8)
    return 0
