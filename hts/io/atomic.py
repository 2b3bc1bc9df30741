"""Files and folders that take their names only once they are whole."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from hts.errors import Error


def _beside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{uuid.uuid4().hex[:12]}.partial")


@contextmanager
def whole_file(path: str | Path) -> Iterator[BinaryIO]:
    """A stream whose bytes replace `path` when the block ends without an error."""
    path = Path(path)
    if path.exists() and not path.is_file():  # A pipe or a device.
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    partial = _beside(path)
    try:
        with partial.open("xb") as stream:
            if path.exists():
                shutil.copymode(path, partial)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: str | Path, content: bytes) -> None:
    with whole_file(path) as stream:
        stream.write(content)


@contextmanager
def whole_folder(path: Path) -> Iterator[Path]:
    """A folder to fill, whose entries move to the new or empty `path` when the block ends without an error."""
    if path.exists() and any(path.iterdir()):
        raise Error(f"{path}: is not empty")
    partial = _beside(path.resolve())
    partial.mkdir()
    try:
        yield partial
        path.mkdir(exist_ok=True)
        for entry in sorted(partial.iterdir(), key=Path.is_file):
            shutil.move(entry, path)
    finally:
        shutil.rmtree(partial)


class Inputs:
    """The files that a command reads, under whichever names and links they have."""

    def __init__(self, paths: Iterable[str | Path]) -> None:
        self._files = {self._identity(path) for path in paths if os.path.isfile(path)}

    @staticmethod
    def _identity(path: str | Path) -> tuple[int, int]:
        status = os.stat(path)
        return status.st_dev, status.st_ino

    def spare(self, target: Path) -> Path:
        """`target`, unless writing it would destroy an input."""
        if target.is_file() and self._identity(target) in self._files:
            raise Error(f"{target}: is an input, and would be overwritten")
        return target
