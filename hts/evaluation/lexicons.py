"""Word lists that predictions are snapped to before they are scored."""

import math
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path

from hts.errors import LabelError
from hts.evaluation.entries import blame
from hts.io.documents import read_json, read_text, rows
from hts.io.icdar import image_files

KINDS = "strong", "weak", "generic", "full"
REJECT = 1.5


def _listed(words: Iterable[str]) -> list[str]:
    """In capitals and once each. Published lists open with comments."""
    spelt = (unicodedata.normalize("NFC", word).strip().upper() for word in words)
    return list(dict.fromkeys(word for word in spelt if word and not word.startswith("#")))


class Lexicon:
    """One list, or one for each image id. A prediction `reject` or more edits from every entry is deleted."""

    def __init__(self, kind: str, words: Iterable[str] | Mapping[str, Iterable[str]], reject: float = REJECT) -> None:
        self.kind, self.reject = kind, reject
        self._words = {k: _listed(v) for k, v in words.items()} if isinstance(words, Mapping) else _listed(words)

    def __str__(self) -> str:
        return f"{self.kind} lexicon rejecting at distance {self.reject:g}"

    def nearest(self, image_id: str, text: str) -> str | None:
        from rapidfuzz import distance, process  # Only here, so that a training host can do without it.

        words = self._words.get(image_id) if isinstance(self._words, dict) else self._words
        if words is None:
            raise LabelError(f"image {image_id}: missing from the {self.kind} lexicon")
        most = math.ceil(self.reject) - 1 if math.isfinite(self.reject) else None
        found = process.extractOne(text.upper(), words, scorer=distance.Levenshtein.distance, score_cutoff=most)
        return found[0] if found else None

    @classmethod
    def read(cls, kind: str, path: Path, reject: float = REJECT) -> "Lexicon":
        """From JSON with a key for each kind, a file with a word a row, or a folder or zip of `voc_ID.txt`."""
        if ".json" in path.suffixes:
            with blame(str(path)):
                return cls(kind, read_json(path)[kind], reject)
        if path.is_dir() or path.suffix.lower() == ".zip":
            return cls(kind, {key: [row for _, row in rows(text)] for key, _, text in image_files(path)}, reject)
        return cls(kind, [row for _, row in rows(read_text(path))], reject)
