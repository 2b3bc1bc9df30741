import gzip
import json
from pathlib import Path

import pytest
from PIL import Image, ImageDraw, ImageFont

import hts

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
SIGN = ROOT / "examples/sign.jpg"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the real data in ../shared is absent")


def render(items, size=(640, 320), font_size=32):
    """Black (x, y, text) items on white, in Pillow's own font."""
    image = Image.new("RGB", size, "white")
    for x, y, text in items:
        ImageDraw.Draw(image).text((x, y), text, "black", ImageFont.load_default(font_size), spacing=font_size // 3)
    return image


@pytest.fixture(scope="session")
def spotter():
    return hts.Spotter()


@pytest.fixture(scope="session")
def asset_folder(tmp_path_factory):
    """One font and a few words, laid out as `tools/fetch_assets.py` does."""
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
