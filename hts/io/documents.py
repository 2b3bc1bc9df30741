"""JSON documents, plain or gzipped."""

import gzip
import json
import zlib
from pathlib import Path
from typing import Any

from hts.errors import Error


def read_json(path: str | Path) -> Any:
    content = Path(path).read_bytes()
    try:
        return json.loads(gzip.decompress(content) if str(path).endswith(".gz") else content)
    except (ValueError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise Error(f"{path}: not one JSON document ({error})") from error
