"""Read a folder or bucket on a Ray cluster: python examples/ray_data.py INPUT OUTPUT WORKERS

It needs `pip install "ray[data]"`, and HTS on every node. OUTPUT gets files of JSON, with a row for each page.
"""

import json
import sys
from collections.abc import Iterator
from typing import Any

import ray

import hts


class ReadFile:
    """Each worker loads the model once, and uses the one core that Ray gives it."""

    def __init__(self) -> None:
        self.spotter = hts.Spotter(threads=1)

    def __call__(self, file: dict[str, Any]) -> Iterator[dict[str, Any]]:
        try:
            for page in self.spotter.pages(file["bytes"]):
                yield {"path": file["path"], "text": page.text, "page": json.dumps(page.to_dict()), "error": ""}
        except hts.ImageError as error:
            yield {"path": file["path"], "text": "", "page": "", "error": str(error)}


def spot_all(source: str, output: str, workers: int) -> None:
    files = ray.data.read_binary_files(source, include_paths=True)
    files.flat_map(ReadFile, compute=ray.data.ActorPoolStrategy(size=workers), num_cpus=1).write_json(output)


if __name__ == "__main__":
    spot_all(sys.argv[1], sys.argv[2], int(sys.argv[3]))
