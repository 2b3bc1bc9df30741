"""Time `hts eval` on generated labels of HierText's size, or lay out a stand-in for HierText's training set."""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random
from typing import Any

WIDTH, HEIGHT = 1600, 1200


def entry(index: int, words: int, error: int) -> dict[str, Any]:
    """Paragraphs of four lines of five words, at the same places for an index but for `error` pixels."""
    layout, noise = Random(index), Random(f"{index}/{error}")

    def item(x: int, y: int, width: int, height: int, **parts: Any) -> dict[str, Any]:
        corners = (x, y), (x + width, y), (x + width, y + height), (x, y + height)
        vertices = [[value + noise.randint(-error, error) for value in corner] for corner in corners]
        text = "".join(layout.choices("abcdefgh", k=5))
        return {"vertices": vertices, "text": text, "legible": True, "handwritten": False, "vertical": False, **parts}

    paragraphs = []
    for _ in range(words // 20):
        size = layout.randint(14, 50)
        x, y = layout.randrange(WIDTH - 20 * size), layout.randrange(HEIGHT - 8 * size)
        lines = [
            item(x, top, 19 * size, size, words=[item(x + 4 * size * k, top, 3 * size, size) for k in range(5)])
            for top in range(y, y + 8 * size, 2 * size)
        ]
        paragraphs.append(item(x, y, 19 * size, 7 * size, lines=lines))
    return {"image_id": f"{index:016x}", "image_width": WIDTH, "image_height": HEIGHT, "paragraphs": paragraphs}


def write(path: Path, images: int, words: int, error: int) -> None:
    entries = (json.dumps(entry(index, words, error)) for index in range(images))
    path.write_text('{"annotations": [' + ",".join(entries) + "]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=1724)
    parser.add_argument("--words", type=int, default=100, help="in each image")
    parser.add_argument("--keep", type=Path, metavar="FILE", help="only write the ground truth, here")
    args = parser.parse_args()
    if args.keep:
        write(args.keep, args.images, args.words, 0)
        return
    with tempfile.TemporaryDirectory() as folder:
        gt, result = Path(folder, "gt.jsonl"), Path(folder, "result.jsonl")
        write(gt, args.images, args.words, 0)
        write(result, args.images, args.words, 4)
        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", "hts", "eval", "--gt", gt, "--result", result], check=True)
        seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
        print(f"{args.images} images of {args.words} words: {seconds:.1f} s, {peak:.0f} MiB")


if __name__ == "__main__":
    main()
