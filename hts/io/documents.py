"""JSON documents, plain or gzipped."""

import gzip
import json
from pathlib import Path
from typing import Any


def read_json(path: str | Path) -> Any:
    content = Path(path).read_bytes()
    return json.loads(gzip.decompress(content) if str(path).endswith(".gz") else content)
