import ast
import graphlib
import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from conftest import ROOT, SIGN

# Each part of the package may import only those before it.
LAYERS = "errors arrays alphabet search markdown page structures geometry io evaluation spotting".split()
LAYERS += "runtime data modeling loading export spotter training ocrmypdf cli __main__".split()
NEEDS_DETECTRON2 = {"training"}
NEEDS_PYTORCH = NEEDS_DETECTRON2 | {"data", "modeling", "export"}
MODULES = {
    ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): file
    for file in ROOT.glob("hts/**/*.py")
}


def imports(source):
    """The modules that it names anywhere: in functions and under TYPE_CHECKING too."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            yield from (
                name if (name := f"{node.module}.{alias.name}") in MODULES else node.module for alias in node.names
            )


def upward_imports(module, source):
    own = LAYERS.index(module.split(".")[1])
    return [name for name in imports(source) if name.startswith("hts.") and LAYERS.index(name.split(".")[1]) > own]


@pytest.mark.parametrize("part", LAYERS)
def test_imports_point_one_way(part):
    for module in (module for module in MODULES if module.split(".")[1:2] == [part]):
        source = MODULES[module].read_text(encoding="utf-8")
        libraries = {name.split(".")[0] for name in imports(source)}
        assert not upward_imports(module, source), module
        assert part in NEEDS_DETECTRON2 or not libraries & {"detectron2", "fvcore"}, module
        assert part in NEEDS_PYTORCH or not libraries & {"torch", "torchvision", "timm", "onnx"}, module


def test_a_cycle_inside_a_function_would_be_seen():
    assert upward_imports("hts.page", "def draw():\n    from hts.io.drawing import draw_page") == ["hts.io.drawing"]


def test_no_modules_import_each_other():
    graph = {module: set(imports(file.read_text(encoding="utf-8"))) - {"hts"} for module, file in MODULES.items()}
    assert {module.split(".")[1] for module in MODULES if module != "hts"} == set(LAYERS)
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) > len(MODULES)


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
