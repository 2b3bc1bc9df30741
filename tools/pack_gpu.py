"""Pack the code, weights, detectron2, fonts, text and real data into one small archive for an offline GPU host."""

import argparse
import gzip
import importlib.util
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import cv2
from detectron2.config import LazyConfig, instantiate
from detectron2.utils.file_io import PathManager
from fontTools.subset import Subsetter
from fontTools.ttLib import TTFont

from hts.arrays import Array
from hts.data.dataset import Dataset
from hts.data.strips import strips_path, write_strips
from hts.data.synth.font_library import font_files
from hts.export.folder import export
from hts.io.images import load_image

ROOT = Path(__file__).parents[1]
LIMIT = 60 << 20
PURE_PYTHON = "detectron2 fvcore iopath yacs omegaconf hydra antlr4 termcolor tabulate portalocker cloudpickle".split()
WHEELS = ["shapely", "pycocotools"]
PLATFORMS = ["manylinux_2_28_x86_64", "manylinux_2_24_x86_64", "manylinux2014_x86_64"]
PHOTO_SCALE, PHOTO_QUALITY, STRIP_QUALITY = 0.75, 12, 42
MOST_GLYPHS = 1000  # About as many as are kept of a Chinese, Japanese or Korean font.
# HTS uses none of detectron2's compiled operators, but its start-up log asks how they were built.
NO_OPERATORS = 'get_compiler_version = get_cuda_version = lambda: "none"\nhas_cuda = lambda: False\n'
SKIP = shutil.ignore_patterns("__pycache__", "*.so", "*.onnx", "csrc", "model_zoo")


def webp(image: Array, quality: int) -> Array:
    return cv2.imencode(".webp", image, [cv2.IMWRITE_WEBP_QUALITY, quality])[1]


def pack_code(bundle: Path, weights: list[str], python: str) -> None:
    for name in ("hts", "configs", "projects"):
        shutil.copytree(ROOT / name, bundle / name, ignore=SKIP)
    if weights:
        export(weights, bundle / "hts/weights")
    shutil.copy(ROOT / "tools/train_slice.sh", bundle)
    for name in PURE_PYTHON:
        spec = importlib.util.find_spec(name)
        if spec is None or spec.origin is None:
            sys.exit(f"{name} is missing: run this in the training environment")
        shutil.copytree(Path(spec.origin).parent, bundle / "vendor" / name, ignore=SKIP)
    (bundle / "vendor/detectron2/_C.py").write_text(NO_OPERATORS)
    options = ["--no-deps", "--no-compile", "--only-binary=:all:", f"--python-version={python}"]
    options += [f"--platform={platform}" for platform in PLATFORMS]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--target", bundle / "vendor", *options, *WHEELS], check=True
    )


def pack_assets(source: Path, target: Path) -> None:
    """Fonts lose the tables that the synthesiser never reads, and their own compression, which hides them from xz."""
    shutil.copytree(source, target, ignore=shutil.ignore_patterns("heldout", "*-greek-*"))
    for path in [*target.glob("fonts/text/*-cyrillic-*"), *target.glob("fonts/display/*-cyrillic-*")]:
        path.unlink()
    for path in [file for role in (target / "fonts").iterdir() for file in font_files(role)]:
        font = TTFont(path, recalcBBoxes=False)
        for table in {"GPOS", "GSUB", "GDEF", "kern", "DSIG"} & set(font.keys()):
            del font[table]
        if len(codes := list(font.getBestCmap())) > 2 * MOST_GLYPHS:
            subsetter = Subsetter()
            subsetter.populate(unicodes=codes[:: len(codes) // MOST_GLYPHS])
            subsetter.subset(font)
        font.flavor = None
        path.unlink()
        font.save(path.with_suffix(".ttf"))


def pack_photos(files: list[Path], target: Path) -> None:
    def copy(file: Path) -> None:
        small = cv2.resize(load_image(file), None, fx=PHOTO_SCALE, fy=PHOTO_SCALE, interpolation=cv2.INTER_AREA)
        webp(small[..., ::-1], PHOTO_QUALITY).tofile(target / f"{file.stem}.webp")

    target.mkdir(parents=True)
    with ThreadPoolExecutor() as pool:
        list(pool.map(copy, files))


def shrunk(item: dict[str, Any]) -> dict[str, Any]:
    """One object of a HierText document, for photos at PHOTO_SCALE."""
    if "vertices" in item:
        item["vertices"] = [[round(x * PHOTO_SCALE, 1), round(y * PHOTO_SCALE, 1)] for x, y in item["vertices"]]
    return item | {key: round(item[key] * PHOTO_SCALE) for key in ("image_width", "image_height") if key in item}


def pack_dataset(dataset: Dataset, target: Path) -> None:
    """Small photos for the detector, and for the recognizer lines cut from the originals."""
    source = Path(dataset.folder)
    folder = target / source.name
    pack_photos(sorted((source / "images").iterdir()), folder / "images")
    labels = json.loads(gzip.decompress((source / "gt.json.gz").read_bytes()), object_hook=shrunk)
    (folder / "gt.json.gz").write_bytes(gzip.compress(json.dumps(labels).encode()))
    strips = strips_path(replace(dataset, folder=folder), target / "cache")
    write_strips(dataset, strips, partial(webp, quality=STRIP_QUALITY))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=Path("output/hts-gpu.tar.xz"))
    parser.add_argument("--weights", nargs="+", default=[], help="as for `hts export`; default: the shipped model")
    parser.add_argument("--python", default="3.12", help="the host's version; default: %(default)s")
    args = parser.parse_args()
    PathManager.set_logging(False)
    data = LazyConfig.load(str(ROOT / "configs/common/data.py"))
    with tempfile.TemporaryDirectory() as scratch:
        bundle = Path(scratch, "hts-gpu")
        pack_code(bundle, args.weights, args.python)
        pack_assets(Path(data.assets.folder), bundle / "datasets/synth")
        pack_photos(sorted(Path(data.assets.backgrounds).iterdir()), bundle / "datasets/backgrounds")
        for source in data.dataloader.train.crops.sources:
            if "dataset" in source.samples:
                pack_dataset(instantiate(source.samples.dataset), bundle / "datasets")
        args.output.parent.mkdir(parents=True, exist_ok=True)
        with tarfile.open(args.output, "w:xz") as archive:
            archive.add(bundle, bundle.name)
    size = args.output.stat().st_size
    print(f"{args.output}: {size / 2**20:.1f} MiB")
    if size > LIMIT:
        sys.exit(f"that is over the limit of {LIMIT >> 20} MiB: lower PHOTO_QUALITY")


if __name__ == "__main__":
    main()
