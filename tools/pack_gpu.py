"""Pack the code, weights, detectron2, fonts, text and real data into archives for an offline GPU host."""

import argparse
import importlib.util
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from detectron2.config import LazyConfig
from detectron2.utils.file_io import PathManager

from hts.export.folder import export
from hts.io.atomic import whole_folder

ROOT = Path(__file__).parents[1]
BUNDLE = Path("hts-gpu")
MAX_PART_BYTES, TAR_OVERHEAD = 60 << 20, 512  # The second is for each file.
PURE_PYTHON = "detectron2 fvcore iopath yacs omegaconf hydra antlr4 termcolor tabulate portalocker cloudpickle".split()
WHEELS = ["shapely", "pycocotools"]
PLATFORMS = ["manylinux_2_28_x86_64", "manylinux_2_24_x86_64", "manylinux2014_x86_64"]
# HTS uses none of detectron2's compiled operators, but its start-up log asks how they were built.
NO_OPERATORS = 'get_compiler_version = get_cuda_version = lambda: "none"\nhas_cuda = lambda: False\n'
SKIP = shutil.ignore_patterns("__pycache__", "*.so", "csrc", "model_zoo")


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


def files_of(folder: Path, name: Path) -> list[tuple[Path, Path]]:
    """Each file below the folder, with its name in the bundle."""
    return [(file, name / file.relative_to(folder)) for file in sorted(folder.rglob("*")) if file.is_file()]


def data_folders() -> list[Path]:
    """All that the default training mix reads."""
    data = LazyConfig.load(str(ROOT / "configs/common/data.py"))
    sources = (source.samples for source in data.dataloader.train.crops.sources if "assets" not in source.samples)
    folders = [data.assets.folder, data.assets.backgrounds, data.assets.more_backgrounds]
    folders += [source.get("dataset", source).folder for source in sources]
    return [Path(folder) for folder in folders if folder]


def write_parts(files: list[tuple[Path, Path]], folder: Path) -> None:
    """Archives of at most MAX_PART_BYTES, each of which unpacks by itself."""
    parts: list[list[tuple[Path, Path]]] = []
    room = 0
    for file, name in files:
        if (size := file.stat().st_size + TAR_OVERHEAD) > room:
            parts.append([])
            room = MAX_PART_BYTES
        parts[-1].append((file, name))
        room -= size
    for number, part in enumerate(parts, 1):
        with tarfile.open(
            path := folder / f"part-{number}.tar.gz", "w:gz", compresslevel=1, dereference=True
        ) as archive:
            for file, name in part:
                archive.add(file, name)
        print(f"{path.name}: {path.stat().st_size / 2**20:.1f} MiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-o", "--output", type=Path, default=Path("output/hts-gpu"), help="a new or empty folder")
    parser.add_argument("--weights", nargs="+", default=[], help="as for `hts export`; default: the shipped model")
    parser.add_argument("--python", default="3.12", help="the host's version; default: %(default)s")
    args = parser.parse_args()
    PathManager.set_logging(False)
    with tempfile.TemporaryDirectory() as scratch, whole_folder(args.output) as output:
        pack_code(Path(scratch), args.weights, args.python)
        files = files_of(Path(scratch), BUNDLE)
        for folder in data_folders():
            files += files_of(folder, BUNDLE / "datasets" / folder.name)
        write_parts(files, output)


if __name__ == "__main__":
    main()
