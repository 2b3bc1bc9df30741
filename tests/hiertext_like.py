"""Labels with every oddity that HierText has."""

import json

import numpy as np
from conftest import box, render

from hts.data.dataset import Dataset


def line(*words, vertical=False):
    flags = {"handwritten": False, "vertical": vertical}
    parts = [{"text": text, "legible": bool(text), "vertices": vertices, **flags} for text, vertices in words]
    text, legible = " ".join(text for text, _ in words), all(text for text, _ in words)
    return {"vertices": box(0, 0, 300, 300), "text": text, "legible": legible, "words": parts, **flags}


def paragraph(*lines, legible=True):
    return {"vertices": box(250, 250, 290, 290), "legible": legible, "lines": list(lines)}


ARCH = [[100, 110], [130, 100], [160, 100], [190, 110], [185, 128], [158, 120], [132, 120], [105, 128]]
BENT_COLUMN = [[20, 100], [40, 100], [44, 140], [44, 180], [40, 220], [20, 220], [24, 180], [24, 140]]
PARAGRAPHS = [
    paragraph(
        line(("second", box(20, 50, 110, 70))), line(("first", box(20, 20, 80, 40)), ("row", box(90, 20, 130, 40)))
    ),
    paragraph(legible=False),
    paragraph(line(("", box(200, 20, 240, 30))), legible=False),
    paragraph(line(("arch", ARCH))),
    paragraph(line(("HOTEL", BENT_COLUMN), vertical=True)),
    paragraph(line(*[(c, box(60, y, 78, y + 20)) for c, y in zip("BAR", (140, 165, 190), strict=True)], vertical=True)),
    paragraph(line(("turned", np.roll(box(220, 100, 240, 200), -1, 0).tolist()), vertical=True)),
    paragraph(line(("flat", box(100, 200, 160, 200)))),
]


def lay_out(data_root):
    folder = data_root / "hiertext"
    (folder / "gt").mkdir(parents=True)
    for part in ("train", "validation"):
        (folder / part).mkdir()
        entries = [{"image_id": f"{i:016x}", "image_width": 300, "image_height": 300} for i in range(3)]
        for entry in entries:
            render([(20, 18, "first row\nsecond")], (300, 300), 22).save(folder / part / f"{entry['image_id']}.jpg")
        document = {"info": {"version": "1"}, "annotations": [e | {"paragraphs": PARAGRAPHS} for e in entries]}
        (folder / f"gt/{part}.jsonl").write_text(json.dumps(document, indent=1))
    return Dataset(folder, part="train")
