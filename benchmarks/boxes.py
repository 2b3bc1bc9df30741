"""The IoU of character boxes with the exact ink of synthetic scenes and pages: python -m benchmarks.boxes"""

import argparse
import os
from pathlib import Path
from random import Random

import numpy as np

import hts
from hts.data.synth.assets import Assets
from hts.data.synth.pages import Pages
from hts.data.synth.scenes import Scenes
from hts.geometry.polygons import bounds, box_iou

MIN_WORD_IOU = 0.4  # For a word that is read right to be the labelled one.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="default: the shipped one")
    spotter, root = hts.Spotter(parser.parse_args().model), Path(os.environ.get("DETECTRON2_DATASETS", "datasets"))
    assets = Assets(root / "synth", root / "backgrounds")
    for name, source, count in (("Scenes", Scenes(assets, 512), 60), ("Pages", Pages(assets, 768), 12)):
        rng, ious = Random(0), []
        for image, label in (source(rng) for _ in range(count)):
            found = [
                (word.text, bounds(np.array([char.polygon for char in word.chars]))) for word in spotter(image).words
            ]
            for word in (word for line in label.lines for word in line.words if word.chars is not None):
                for boxes in (boxes for text, boxes in found if text == word.text):
                    true = bounds(np.asarray(word.chars))
                    if box_iou(*(bounds(x.reshape(1, -1, 2)) for x in (true, boxes)))[0] > MIN_WORD_IOU:
                        ious += box_iou(true, boxes).tolist()
        print(f"{name}: {np.mean(ious):.3f} over {len(ious)} characters of words read right")


if __name__ == "__main__":
    main()
