"""What `hts spot` does, once its arguments are parsed."""

import argparse
import itertools
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import hts
from hts.errors import Error, ImageError
from hts.io.atomic import Inputs, whole_file
from hts.io.directions import points
from hts.io.drawing import draw_page
from hts.io.formats import BY_SUFFIX, FORMATS
from hts.io.hiertext import image_id
from hts.io.images import Picture, expand, load_pictures
from hts.page import Page, Polygon
from hts.spotting.pipeline import Pipeline

STANDARD_INPUT = "-"
# A page is remarked on if this share of its text is unread, and that is at least this many line heights long.
MIN_UNREAD_SHARE, MIN_UNREAD_LENGTH = 0.25, 8
Read = tuple[Page, Picture]


class SpotJob:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args, self.files = args, [str(file) for file in expand(args.paths)]
        by_suffix = BY_SUFFIX.get(args.output.suffix.lower()) if args.output else None
        self.format = args.format or by_suffix or ("json" if args.detect else "text")
        if args.output_dir:  # It may lie within an input, and what it holds is then no input.
            outputs = args.output_dir.resolve()
            if not any(Path(path).resolve().is_relative_to(outputs) for path in args.paths):
                self.files = [file for file in self.files if not Path(file).resolve().is_relative_to(outputs)]
        if not self.files:
            raise Error(f"no image files in {', '.join(args.paths)}")
        if self.format == "pdf" and not (args.output or args.output_dir) and sys.stdout.isatty():
            raise Error("a PDF does not belong on a terminal: name a file with -o")
        if args.detect and self.format in ("text", "markdown", "hiertext", "pdf"):
            raise Error(f"--detect gives no text, so it needs --format json, hocr or coco, not {self.format}")
        self.inputs, self.failed = Inputs(self.files), set[str]()
        self._progress, self._clear_bar = _progress_bar(len(self.files) > 1 and sys.stderr.isatty())

    def run(self) -> int:
        """The exit status."""
        warnings.filterwarnings("ignore", module="PIL")  # A corrupt file gets one line, of ours.
        if self.args.output_dir:
            self._write_each()
        else:
            self._write(self.args.output and self.inputs.spare(self.args.output), self._pages(self.files))
        return bool(self.failed)

    def _say(self, message: object) -> None:
        with self._clear_bar():
            print(f"hts: {message}", file=sys.stderr)

    def _fail(self, file: str, error: Error) -> None:
        self.failed.add(file)
        self._say(error)

    def _pictures(self, files: list[str]) -> Iterator[Picture]:
        named: dict[str, str] = {}
        needs_names = self.args.draw or (self.format == "hiertext" and not self.args.output_dir)
        for file in self._progress(files):
            try:
                source: str | bytes = file
                if file == STANDARD_INPUT:
                    source = sys.stdin.buffer.read()
                elif Path(file).is_fifo():  # A PDF's writer reads its input again.
                    source = Path(file).read_bytes()
                for picture in load_pictures(source, self.args.dpi, self.args.pages, partial(self._fail, file)):
                    picture = replace(picture, source=file)
                    if needs_names and (name := image_id(picture)) in named:
                        raise ImageError(f"{file}: skipped, because {named[name]} has already taken the name {name}")
                    if needs_names:
                        named[name] = file
                    yield picture
            except ImageError as error:
                self._fail(file, error)

    def _pages(self, files: list[str]) -> Iterator[Read]:
        args = self.args
        options = args.model, args.device, args.engine, args.threads, args.spelling, args.characters, args.min_score
        workers, job = hts.Spotter(*options)._workers, Pipeline.outline if args.detect else Pipeline.spot
        for page, picture in (
            workers.read(self._pictures(files)) if args.crops else workers.spot(self._pictures(files), job)
        ):
            if args.characters is None and args.min_score is None:
                self._remark_on_unread(page)
            if args.draw:
                with whole_file(self.inputs.spare(args.draw / f"{image_id(page)}.png")) as stream:
                    draw_page(page, picture.pixels, args.levels, args.reading).save(stream, "PNG", compress_level=1)
            yield page, picture

    def _remark_on_unread(self, page: Page) -> None:
        if (unread := sum(map(_length, page.unread))) >= MIN_UNREAD_LENGTH:
            share = unread / (unread + sum(_length(word.polygon) for word in page.words))
            if share >= MIN_UNREAD_SHARE:
                place = f"{page.source}: page {page.index + 1}" if page.index else page.source
                self._say(f"{place}: {share:.0%} of the text found is unread; it may be in another script")

    def _write(self, path: Path | None, pages: Iterator[Read]) -> None:
        if not (first := list(itertools.islice(pages, 1))):  # That is no reason to replace an earlier result.
            return
        with whole_file(path) if path else nullcontext(sys.stdout.buffer) as stream:
            for piece in FORMATS[self.format].pieces(itertools.chain([first.pop()], pages), True):
                with self._clear_bar():
                    stream.write(piece)
                    stream.flush()

    def _write_each(self) -> None:
        """A result is done if it is no older than its input. One that lacks a page is dated 1970."""
        targets = self._targets()
        due = [file for file, target in targets.items() if not _is_done(file, target)]
        if len(due) < len(targets):
            self._say(f"{len(targets) - len(due)} of {len(targets)} files are done already")
        for source, pages in itertools.groupby(self._pages(due) if due else (), lambda read: str(read[0].source)):
            try:
                self._write(targets[source], pages)
            except ImageError as error:
                self._fail(source, error)
            else:
                if source in self.failed:
                    os.utime(targets[source], (0, 0))

    def _targets(self) -> dict[str, Path]:
        """Each input's place below the folder that holds all the paths given, with the format's suffix added."""
        if STANDARD_INPUT in self.files:
            raise Error("--output-dir needs files with names, not standard input")
        given = [Path(os.path.abspath(path)) for path in self.args.paths]
        root, suffix = (
            os.path.commonpath([path if path.is_dir() else path.parent for path in given]),
            FORMATS[self.format].suffix,
        )
        owners: dict[Path, str] = {}
        for file in self.files:
            name = os.path.relpath(file, root)
            target = self.inputs.spare(
                self.args.output_dir / (name if name.lower().endswith(suffix) else name + suffix)
            )
            if os.path.abspath(owners.setdefault(target, file)) != os.path.abspath(file):
                raise Error(f"{target}: would be the result of both {owners[target]} and {file}")
        return {file: target for target, file in owners.items()}


def _is_done(file: str, target: Path) -> bool:
    return target.is_file() and os.path.isfile(file) and target.stat().st_mtime >= max(os.stat(file).st_mtime, 1)


def _length(polygon: Polygon) -> float:
    """Of a word or line, in its own heights."""
    corners = points(polygon)
    return abs(corners[len(corners) // 2 - 1] - corners[0]) / max(abs(corners[-1] - corners[0]), 1)


def _progress_bar(wanted: bool) -> tuple[Any, Any]:
    """What wraps the files, and a context in which to write. tqdm is slow to import for one photo."""
    if not wanted:
        return iter, nullcontext
    from tqdm import tqdm

    return partial(tqdm, unit="file", leave=False), tqdm.external_write_mode
