"""A model on disk: `model.json` describes it, and the weights are one safetensors file.

Each of the default networks also has an ONNX graph that points into that file. A language model is optional.
"""

import hashlib
import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from hts.alphabet import Alphabet
from hts.errors import ModelError
from hts.io.atomic import write_whole
from hts.runtime.migration import FORMAT_VERSION, check_version, migrate_folder
from hts.spotting.engine import NETWORKS
from hts.spotting.recognition.language_model import LanguageModel
from hts.spotting.settings import Settings

DESCRIPTION, WEIGHTS, LANGUAGE_MODEL = "model.json", "weights.safetensors", "spelling.npz"
HALVES = "detector", "recognizer"
SHIPPED = Path(__file__).parents[1] / "weights"


@dataclass(frozen=True, eq=False)
class ModelFolder:
    """A folder's whole content, so that nothing depends on the disk once it is open."""

    path: Path
    halves: dict[str, dict[str, Any]]  # The arguments that rebuild each of the HALVES.
    settings: Settings
    files: dict[str, bytes] = field(repr=False)  # By name, but for the DESCRIPTION.

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> "ModelFolder":
        file = Path(path, DESCRIPTION)
        try:
            description = json.loads(file.read_bytes())
            check_version(description["format_version"], file)
            files = {name: _checked(Path(path, name), digest) for name, digest in description["sha256"].items()}
            description, files = migrate_folder(description, files)
            if WEIGHTS not in files:
                raise KeyError(WEIGHTS)
            folder = cls(
                Path(path), {name: description[name] for name in HALVES}, Settings(**description["settings"]), files
            )
            folder.alphabet()  # To check it.
            return folder
        except OSError as error:
            raise ModelError(
                f"{path}: not a model folder from `hts export` ({DESCRIPTION}: {error.strerror})"
            ) from error
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise ModelError(f"{file}: not a valid description ({error!r})") from error

    def save(self) -> None:
        digests = {name: hashlib.sha256(content).hexdigest() for name, content in self.files.items()}
        description = {
            "format_version": FORMAT_VERSION,
            **self.halves,
            "settings": asdict(self.settings),
            "sha256": digests,
        }
        text = json.dumps(description, indent=2, ensure_ascii=False) + "\n"
        for name, content in (self.files | {DESCRIPTION: text.encode()}).items():
            if (self.path / name).is_symlink():  # Its target may be shared with other models.
                (self.path / name).unlink()
            write_whole(self.path / name, content)

    @property
    def has_graphs(self) -> bool:
        return all(f"{network}.onnx" in self.files for network in NETWORKS)

    def alphabet(self) -> Alphabet:
        return Alphabet(self.halves["recognizer"]["characters"])

    def language_model(self) -> LanguageModel | None:
        return LanguageModel.from_bytes(self.files[LANGUAGE_MODEL]) if LANGUAGE_MODEL in self.files else None


def _checked(path: Path, digest: str) -> bytes:
    """Weights that do not match their graph would read nonsense."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}") from error
    if hashlib.sha256(content).hexdigest() != digest:
        raise ModelError(f"{path}: corrupt, or from another model (its SHA-256 differs)")
    return content
