"""Find and read the text in images and PDFs."""

import argparse
import itertools
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import hts
from hts.io.atomic import Inputs, whole_file
from hts.page import DRAWN, LEVELS, READINGS


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def levels(text: str) -> list[str]:
    if not set(text.split(",")) <= set(LEVELS):
        raise argparse.ArgumentTypeError(f"choose among {','.join(LEVELS)}")
    return text.split(",")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="image or PDF files, or folders to search for them")
    formats = ["text", "json", "hiertext", "hocr", "coco", "pdf"]
    parser.add_argument("--format", choices=formats, default="text", help="default: text")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write here in place of standard output")
    parser.add_argument("--dpi", type=positive, default=200, help="at which PDFs are rendered; default: 200")
    parser.add_argument("--crops", action="store_true", help="each image is one word or line: read it whole")
    parser.add_argument("--no-spelling", dest="spelling", action="store_false", help="the text is all codes, not words")
    parser.add_argument("--draw", type=Path, metavar="DIR", help="also save a picture of each result here")
    parser.add_argument("--levels", type=levels, default=DRAWN, help=f"to draw; default: {','.join(DRAWN)}")
    parser.add_argument("--reading", choices=READINGS, default="captions", help="how to draw it; default: captions")
    parser.add_argument("--model", metavar="DIR", help="a folder from `hts export`; default: the shipped model")
    parser.add_argument("--device", default="cpu", metavar="D", help="cpu (the default), cuda, cuda:1, ...")
    parser.add_argument("--engine", choices=["onnx", "torch"], help="default: the best for the device")
    parser.add_argument("--threads", type=positive, metavar="N", help="default: one for each core")


def _progress_bar(wanted: bool) -> tuple[Any, Any]:
    """What wraps the files, and a context in which to write. tqdm is slow to import for one photo."""
    if not wanted:
        return iter, nullcontext
    from tqdm import tqdm

    return partial(tqdm, unit="file", leave=False), tqdm.external_write_mode


def run(args: argparse.Namespace) -> int:
    from hts.io.drawing import draw_page
    from hts.io.formats import FORMATS
    from hts.io.hiertext import image_id
    from hts.io.images import Picture, expand, load_pictures

    files = [str(file) for file in expand(args.paths)]
    if not files:
        raise hts.Error(f"no image files in {', '.join(args.paths)}")
    if args.format == "pdf" and not args.output and sys.stdout.isatty():
        raise hts.Error("a PDF does not belong on a terminal: name a file with -o")
    inputs = Inputs(files)
    output = whole_file(inputs.spare(args.output)) if args.output else nullcontext(sys.stdout.buffer)
    warnings.filterwarnings("ignore", module="PIL")  # A corrupt file gets one line, of ours.
    workers = hts.Spotter(args.model, args.device, args.engine, args.threads, args.spelling)._workers
    progress, clear_bar = _progress_bar(len(files) > 1 and sys.stderr.isatty())
    failures: list[str] = []
    named: dict[str, str] = {}

    def pictures() -> Iterator[Picture]:
        for file in progress(files):
            try:
                for picture in load_pictures(file, args.dpi):
                    if args.draw or args.format == "hiertext":
                        if (name := image_id(picture)) in named:
                            raise hts.ImageError(
                                f"{file}: skipped, because {named[name]} has already taken the name {name}"
                            )
                        named[name] = file
                    yield picture
            except hts.ImageError as error:
                failures.append(file)
                with clear_bar():
                    print(f"hts: {error}", file=sys.stderr)

    def pages() -> Iterator[tuple[hts.Page, Callable[[], Picture]]]:
        for page, picture in (workers.read if args.crops else workers.spot)(pictures()):
            if args.draw:
                with whole_file(inputs.spare(args.draw / f"{image_id(page)}.png")) as stream:
                    draw_page(page, picture.pixels, args.levels, args.reading).save(stream, "PNG", compress_level=1)
            yield page, partial(replace, picture)

    found = pages()
    first = list(itertools.islice(found, 1))
    if not first:  # Nothing could be read, which is no reason to replace an earlier result.
        return 1
    with output as stream:
        for piece in FORMATS[args.format](itertools.chain([first.pop()], found)):
            with clear_bar():
                stream.write(piece)
                stream.flush()
    return bool(failures)
