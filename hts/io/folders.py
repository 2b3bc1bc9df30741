"""The images and PDFs below a folder."""

import os
from collections.abc import Iterator
from pathlib import Path

SUFFIXES = set(".apng .avif .bmp .dib .gif .heic .heif .hif .j2k .jfif .jp2 .jpe .jpeg .jpf .jpg .jpx .mpo".split())
SUFFIXES |= set(".pbm .pcx .pdf .pgm .png .pnm .ppm .qoi .tga .tif .tiff .webp".split())


def image_files(folder: str) -> Iterator[str]:
    """Sorted by path, without hidden ones. Links are followed, and no folder is entered twice.

    A broken link or a folder that cannot be listed is given too, so that opening it reports why.
    """
    return _walk(folder, set(Path(folder).resolve().parents))


def _walk(folder: str, entered: set[Path]) -> Iterator[str]:
    entered.add(Path(folder).resolve())
    try:
        names = sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except OSError:
        yield folder
        return
    for path in (os.path.join(folder, name) for name in names):
        if os.path.isdir(path):
            if Path(path).resolve() not in entered:
                yield from _walk(path, entered)
        elif not os.path.exists(path) or (os.path.isfile(path) and Path(path).suffix.lower() in SUFFIXES):
            yield path
