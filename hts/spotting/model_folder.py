"""A model on disk: `model.json` describes it, the weights are one safetensors file, and each network is an
ONNX graph that points into that file. A spelling table is optional.
"""

import hashlib
import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from hts.alphabet import Alphabet
from hts.errors import ModelError
from hts.spotting.settings import Settings
from hts.spotting.spelling import Spelling

FORMAT_VERSION = 1
DESCRIPTION, WEIGHTS, SPELLING = "model.json", "weights.safetensors", "spelling.npz"
SHIPPED = Path(__file__).parents[1] / "weights"


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    halves: dict[str, dict[str, Any]]  # The arguments that rebuild the "detector" and the "recognizer".
    alphabet: Alphabet
    settings: Settings
    digests: dict[str, str]

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> "ModelFolder":
        file = Path(path, DESCRIPTION)
        try:
            data = json.loads(file.read_bytes())
            if data["format_version"] != FORMAT_VERSION:
                raise ModelError(f"{file}: model format {data['format_version']!r} is unknown to this release of HTS")
            halves = {name: data[name] for name in ("detector", "recognizer")}
            alphabet = Alphabet(data["recognizer"]["characters"])
            return cls(Path(path), halves, alphabet, Settings(**data["settings"]), dict(data["sha256"]))
        except OSError as error:
            raise ModelError(
                f"{path}: not a model folder from `hts export` ({DESCRIPTION}: {error.strerror})"
            ) from error
        except (ValueError, KeyError, TypeError) as error:
            raise ModelError(f"{file}: damaged ({error!r})") from error

    def read(self, name: str) -> bytes:
        """One of the model's files, checked, because weights that do not match their graph would read nonsense."""
        try:
            content = (self.path / name).read_bytes()
        except OSError as error:
            raise ModelError(f"{self.path / name}: {error.strerror}") from error
        if hashlib.sha256(content).hexdigest() != self.digests.get(name):
            raise ModelError(f"{self.path / name}: damaged, or from another model (its SHA-256 differs)")
        return content

    def spelling(self) -> Spelling | None:
        return Spelling.from_bytes(self.read(SPELLING)) if SPELLING in self.digests else None


def write_model_folder(path: Path, halves: dict[str, Any], settings: Settings, files: dict[str, bytes]) -> None:
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    description = {"format_version": FORMAT_VERSION, **halves, "settings": asdict(settings), "sha256": digests}
    path.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (path / name).write_bytes(content)
    (path / DESCRIPTION).write_text(json.dumps(description, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
