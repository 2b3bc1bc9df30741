"""Pages as one COCO document, with a category for each level."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

from hts.io.documents import dumps
from hts.page import Page

LEVELS = ("paragraph", "lines"), ("line", "words"), ("word", "chars"), ("char", None)


def _annotations(
    items: Iterable[Any], depth: int, owner: dict[str, Any], ids: Iterator[int]
) -> Iterator[dict[str, Any]]:
    for item in items:
        xs, ys = zip(*item.polygon, strict=True)
        x, y, number = min(xs), min(ys), next(ids)
        area = sum(xs[i - 1] * ys[i] - xs[i] * ys[i - 1] for i in range(len(xs))) / 2
        yield {
            "id": number,
            **owner,
            "category_id": depth + 1,
            "segmentation": [[value for point in item.polygon for value in point]],
            "bbox": [x, y, round(max(xs) - x, 2), round(max(ys) - y, 2)],
            "area": round(abs(area), 2),
            "iscrowd": 0,
            "text": item.text,
            "score": item.score,
        }
        if parts := LEVELS[depth][1]:
            yield from _annotations(getattr(item, parts), depth + 1, owner | {"parent_id": number}, ids)


def coco(pages: Iterable[Page]) -> Iterator[str]:
    categories = [{"id": i, "name": name, "supercategory": "text"} for i, (name, _) in enumerate(LEVELS, 1)]
    head = {"info": {"description": "Text read by HTS"}, "licenses": [], "categories": categories}
    yield dumps(head)[:-1] + ',"annotations":['
    images, ids, comma = [], itertools.count(1), ""
    for number, page in enumerate(pages, 1):
        name = page.source or f"image-{number}"
        images.append({"id": number, "file_name": name, "page": page.index, "width": page.width, "height": page.height})
        if annotations := list(_annotations(page.paragraphs, 0, {"image_id": number, "parent_id": None}, ids)):
            yield f"{comma}\n{dumps(annotations)[1:-1]}"
            comma = ","
    yield f'\n],"images":{dumps(images)}}}\n'
