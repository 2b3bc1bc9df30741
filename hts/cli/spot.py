"""Find and read the text in images."""

import argparse
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from tqdm import tqdm

import hts
from hts.io.formats import FORMATS
from hts.io.hiertext import image_id
from hts.io.images import expand, load_pages


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="image files, or folders to search for them")
    parser.add_argument("--format", choices=FORMATS, default="text", help="default: text")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write here in place of standard output")
    parser.add_argument("--draw", type=Path, metavar="DIR", help="also save a picture of each result here")
    parser.add_argument("--model", metavar="DIR", help="a folder from `hts export`; default: the shipped model")
    parser.add_argument("--device", default="cpu", metavar="D", help="cpu (the default), cuda, cuda:1, ...")
    parser.add_argument("--engine", choices=["onnx", "torch"], help="default: the best for the device")


def run(args: argparse.Namespace) -> int:
    files = [str(file) for file in expand(args.paths)]
    if not files:
        raise hts.Error(f"no image files in {', '.join(args.paths)}")
    inputs = {os.path.realpath(file) for file in files}

    def spare_inputs(target: Path) -> Path:
        if os.path.realpath(target) in inputs:
            raise hts.Error(f"{target}: is an input, and would be overwritten")
        return target

    spotter = hts.Spotter(args.model, args.device, args.engine)
    failures = []

    def pages() -> Iterator[hts.Page]:
        named: dict[str, str] = {}
        for file in tqdm(files, unit="image", disable=True if len(files) == 1 else None, leave=False):
            try:
                for index, image in enumerate(load_pages(file)):
                    page = replace(spotter(image), source=file, index=index)
                    name = image_id(page)
                    if (args.draw or args.format == "hiertext") and name in named:
                        raise hts.ImageError(
                            f"{file}: skipped, because {named[name]} has already taken the name {name}"
                        )
                    named[name] = file
                    if args.draw:
                        args.draw.mkdir(parents=True, exist_ok=True)
                        page.draw(image).save(spare_inputs(args.draw / f"{name}.png"), compress_level=1)
                    yield page
            except hts.ImageError as error:
                failures.append(file)
                tqdm.write(f"hts: {error}", sys.stderr)

    with _output(args.output and spare_inputs(args.output)) as stream:
        for piece in FORMATS[args.format](pages()):
            with tqdm.external_write_mode():
                stream.write(piece.encode())
                stream.flush()
    return bool(failures)


@contextmanager
def _output(path: Path | None) -> Iterator[BinaryIO]:
    """A file takes its name only once it is whole."""
    if path is None:
        yield sys.stdout.buffer
    elif path.exists() and not path.is_file():  # A pipe or a device.
        with path.open("wb") as stream:
            yield stream
    else:
        path = path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
        try:
            with partial.open("wb") as stream:
                yield stream
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
