import ast
import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from conftest import ROOT, SIGN

TRAINING_ONLY = {"detectron2", "fvcore", "hts.training"}
TORCH_ONLY = TRAINING_ONLY | {"torch", "torchvision", "timm", "onnx", "hts.modeling", "hts.data"}
BARRED = {
    "page.py": TORCH_ONLY | {"numpy", "hts.spotting", "hts.geometry"},
    "geometry": TORCH_ONLY | {"hts.spotting", "hts.io", "hts.page", "hts.evaluation"},
    "spotting": TORCH_ONLY,
    "io": TORCH_ONLY,
    "evaluation": TORCH_ONLY,
    "modeling": TRAINING_ONLY | {"hts.data"},
    "data": TRAINING_ONLY,
}


@pytest.mark.parametrize("part", BARRED)
def test_imports_point_one_way(part):
    path = ROOT / "hts" / part
    for file in [path] if path.is_file() else path.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for name in (f"{getattr(node, 'module', '')}.{alias.name}.".lstrip(".") for alias in node.names):
                    assert not name.startswith(tuple(f"{barred}." for barred in BARRED[part])), (file, name)


def test_a_wheel_reads_the_example_without_pytorch(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT / "hts", source / "hts", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "setup.py", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    subprocess.run([sys.executable, "-m", "build", "-wn", "-o", tmp_path, source], check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    program = f"""
import os, sys
sys.modules.update(dict.fromkeys(["torch", "detectron2", "timm", "onnx", "safetensors", "fontTools"]))
sys.addaudithook(lambda event, _: event.startswith("socket.") and os._exit(9))
import hts.cli
assert hts.__file__.startswith(os.getcwd())
assert hts.cli.main(["spot", {str(SIGN)!r}]) == 0
assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
"""
    environment = {key: value for key, value in os.environ.items() if key != "ORT_DISABLE_TELEMETRY"}
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path / "site", env=environment, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("HARBOUR BAKERY\n")
