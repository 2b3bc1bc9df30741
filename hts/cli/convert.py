"""Turn ICDAR, Total-Text, PaddleOCR, COCO or word-crop labels into a dataset for training and scoring."""

import argparse
import sys
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("format", choices=["icdar", "totaltext", "paddleocr", "coco", "crops"])
    parser.add_argument("labels", type=Path, help="the label file; for icdar and totaltext, a folder or zip of them")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="a new or empty folder")
    images = parser.add_mutually_exclusive_group()
    images.add_argument("--images", type=Path, metavar="DIR", help="where to search for them; default: by the labels")
    images.add_argument("--no-images", action="store_true", help="write only the labels, which is enough for scoring")
    parser.add_argument("--careless", action="store_true", help="the labels' case may differ from the print")
    parser.add_argument("--skip-bad", action="store_true", help="report bad labels and leave them out")


def run(args: argparse.Namespace) -> int:
    from hts.data.convert.writer import convert
    from hts.evaluation.entries import words_of

    images = None if args.no_images else args.images or (args.labels if args.labels.is_dir() else args.labels.parent)
    entries, problems = convert(args.format, args.labels, images, args.output, args.careless, args.skip_bad)
    for problem in problems:
        print(f"hts: skipped {problem}", file=sys.stderr)
    legible = [word["legible"] for entry in entries for word in words_of(entry)]
    print(f"{args.output}: {len(entries)} images, {sum(legible)} texts, {legible.count(False)} don't-care regions")
    return 0
