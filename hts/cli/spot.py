"""Find and read the text in images and PDFs."""

import argparse
from pathlib import Path

from hts.io.page_numbers import PageNumbers
from hts.page import DRAWN, MARKS, READINGS


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def levels(text: str) -> list[str]:
    if not set(text.split(",")) <= set(MARKS):
        raise argparse.ArgumentTypeError(f"choose among {','.join(MARKS)}")
    return text.split(",")


def score(text: str) -> float:
    if not 0 <= float(text) <= 1:
        raise ValueError(text)
    return float(text)


def characters(text: str) -> str:
    if not text.strip():
        raise ValueError(text)
    return text


def page_numbers(text: str) -> PageNumbers:
    try:
        return PageNumbers(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="image or PDF files, folders of them, or - for standard input"
    )
    formats = ["text", "markdown", "json", "hiertext", "hocr", "coco", "pdf"]
    parser.add_argument("--format", choices=formats, help="default: by the suffix of -o, or else text")
    outputs = parser.add_mutually_exclusive_group()
    outputs.add_argument("-o", "--output", type=Path, metavar="FILE", help="write here in place of standard output")
    outputs.add_argument(
        "--output-dir", type=Path, metavar="DIR", help="write a file for each input, unless it is done"
    )
    parser.add_argument(
        "--pages", type=page_numbers, metavar="N", help="of each file to read, such as 1-3,7; default: all"
    )
    parser.add_argument("--dpi", type=positive, help="at which PDFs are rendered; default: a scan's own, or else 200")
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument("--crops", action="store_true", help="each image is one word or line: read it whole")
    modes.add_argument(
        "--detect", action="store_true", help="outline the lines without reading them, as JSON by default"
    )
    parser.add_argument(
        "--characters", type=characters, metavar="TEXT", help="the only ones to read, such as 0123456789"
    )
    parser.add_argument("--min-score", type=score, metavar="S", help="leave out the words that score less")
    parser.add_argument("--no-spelling", dest="spelling", action="store_false", help="the text is all codes, not words")
    parser.add_argument("--draw", type=Path, metavar="DIR", help="also save a picture of each result here")
    parser.add_argument("--levels", type=levels, default=DRAWN, help=f"to draw; default: {','.join(DRAWN)}")
    parser.add_argument("--reading", choices=READINGS, default="captions", help="how to draw it; default: captions")
    parser.add_argument("--model", metavar="DIR", help="a folder from `hts export`; default: the shipped model")
    parser.add_argument("--device", default="cpu", metavar="D", help="cpu (the default), cuda, cuda:1, ...")
    parser.add_argument("--engine", choices=["onnx", "torch"], help="default: the best for the device")
    parser.add_argument("--threads", type=positive, metavar="N", help="default: one for each core")


def run(args: argparse.Namespace) -> int:
    from hts.cli.spot_job import SpotJob

    return SpotJob(args).run()
