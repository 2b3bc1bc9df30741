"""Write synthetic samples, as a dataset in HierText's format with drawings of its labels."""

import argparse
import os
from pathlib import Path

from hts.errors import Error


def add_arguments(parser: argparse.ArgumentParser) -> None:
    root = Path(os.environ.get("DETECTRON2_DATASETS", "datasets"))
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="a new or empty folder")
    kinds = ["lines", "scenes", "pages", "plain"]
    parser.add_argument("--kind", choices=kinds, action="append", help="default: all but plain, scenes on even grounds")
    parser.add_argument("-n", "--count", type=int, default=8, help="samples of each kind; default: 8")
    parser.add_argument("--size", type=int, default=768, help="of scenes and pages, in pixels; default: 768")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--assets", type=Path, default=root / "synth", metavar="DIR", help="default: %(default)s")
    photos = root / "backgrounds"
    parser.add_argument("--backgrounds", type=Path, default=photos if photos.is_dir() else None, metavar="DIR")


def run(args: argparse.Namespace) -> int:
    from hts.data.synth.assets import Assets
    from hts.data.synth.samples import write_samples

    if args.output.exists() and any(args.output.iterdir()):
        raise Error(f"{args.output}: is not empty")
    kinds = args.kind or ["lines", "scenes", "pages"]
    write_samples(Assets(args.assets, args.backgrounds), args.output, kinds, args.count, args.size, args.seed)
    return 0
