import gzip
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image, ImageDraw, ImageFont

import hts
from hts.cli import main

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
SIGN = ROOT / "examples/sign.jpg"
SMALL_SCENES = ["dataloader.train.scenes.size=128", "dataloader.train.scenes.batch_size=6"]
SMALL_CROPS = ["dataloader.train.crops.columns=1024", "dataloader.train.crops.groups=2"]
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the real data in ../shared is absent")


def render(items, size=(640, 320), font_size=32):
    """Black (x, y, text) items on white, in Pillow's own font."""
    image = Image.new("RGB", size, "white")
    for x, y, text in items:
        ImageDraw.Draw(image).text((x, y), text, "black", ImageFont.load_default(font_size), spacing=font_size // 3)
    return image


def hts_command(*arguments):
    return main(list(map(str, arguments)))


def encoded(image, kind="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def box(x0, y0, x1, y1):
    return [[x0, y0], [x1, y0], [x1, y1], [x0, y1]]


@pytest.fixture
def train_net(data_root, tmp_path):
    """Runs `train_net.py` with a config under `configs/`, into `tmp_path / "run"`."""

    def run(config, *arguments, fails=False, wait=True, root=data_root):
        command = [sys.executable, ROOT / "projects/HTS/train_net.py", f"--config-file={ROOT / 'configs' / config}.py"]
        command += [*arguments, f"train.output_dir={tmp_path / 'run'}", "train.device=cpu", "train.seed=1"]
        environment = os.environ | {"DETECTRON2_DATASETS": str(root)}
        if not wait:
            return subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)
        assert bool(done.returncode) == fails, done.stderr
        return done.stdout + done.stderr

    return run


@pytest.fixture(scope="session")
def spotter():
    return hts.Spotter()


@pytest.fixture(scope="session")
def asset_folder(tmp_path_factory):
    """One font and a few words, laid out as `make assets` does."""
    folder = tmp_path_factory.mktemp("data") / "synth"
    (folder / "fonts/document").mkdir(parents=True)
    (folder / "fonts/document/plain.ttf").write_bytes(ImageFont.load_default(20).font_bytes)
    (folder / "text").mkdir()
    (folder / "text/words-en.txt").write_text("\n".join("the open market street coffee north sale hall".split()))
    (folder / "text/phrases.txt").write_text("Ada Stone\n12 Mill Lane")
    return folder


@pytest.fixture(scope="session")
def assets(asset_folder):
    from hts.data.synth.assets import Assets

    return Assets(asset_folder)


@pytest.fixture(scope="session")
def data_root(asset_folder, assets):
    """Synthetic stand-ins for every set that the default config names, each labelled as partly as the real one."""
    from hts.data.synth.samples import write_samples

    root = asset_folder.parent
    for name, kind, levels in [
        ("totaltext-train", "scenes", ["word", "line", "paragraph"]),
        ("ic15-train", "scenes", ["word"]),
        ("sroie-train", "pages", ["line"]),
    ]:
        write_samples(assets, root / name, [kind], 10, 256, seed=len(name))
        file = root / name / "gt.json.gz"
        document = json.loads(gzip.decompress(file.read_bytes()))
        document["info"] = {"labelled_levels": levels, "case_sensitive": False}
        file.write_bytes(gzip.compress(json.dumps(document).encode()))
    (root / "backgrounds").mkdir()
    Image.effect_noise((64, 64), 30).resize((300, 300)).convert("RGB").save(root / "backgrounds/noise.png")
    return root


@pytest.fixture(scope="session")
def hiertext(data_root):
    from hiertext_like import lay_out

    return lay_out(data_root)
