"""Score `hts spot --format coco` with pycocotools: python examples/score_coco.py TRUTH.json RESULT.json [LEVEL]"""

import json
import sys
from pathlib import Path, PureWindowsPath

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval


def score_coco(truth_file: str | Path, result_file: str | Path, level: str = "word") -> COCOeval:
    """`loadRes` takes only a list of annotations, with the truth's ids. Images are matched by their files' names."""
    truth, result = COCO(truth_file), json.loads(Path(result_file).read_bytes())
    true_ids = {PureWindowsPath(image["file_name"]).name: image["id"] for image in truth.dataset["images"]}
    image_ids = {image["id"]: true_ids[PureWindowsPath(image["file_name"]).name] for image in result["images"]}
    [own] = (category["id"] for category in result["categories"] if category["name"] == level)
    [category] = truth.getCatIds([level]) or truth.getCatIds()  # The truth's of that name, or else its only one.
    found = [
        x | {"image_id": image_ids[x["image_id"]], "category_id": category}
        for x in result["annotations"]
        if x["category_id"] == own
    ]
    evaluation = COCOeval(truth, truth.loadRes(found), "segm")
    evaluation.params.catIds = [category]
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()  # COCO's measures take each image's 100 best-scoring results.
    return evaluation


if __name__ == "__main__":
    score_coco(*sys.argv[1:])
