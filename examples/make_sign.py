"""Draw `sign.jpg`, in fonts that the model was not trained on. Run `make assets` first."""

import os
from pathlib import Path
from random import Random

import cv2
import numpy as np
from PIL import Image

from hts.data import augmentation
from hts.data.synth.fonts import Font
from hts.data.synth.scenes import Placement
from hts.data.synth.sheet import Sheet

FONTS = Path(os.environ.get("DETECTRON2_DATASETS", "datasets"), "synth/fonts/heldout")
WIDTH, HEIGHT = 1100, 700
GREEN, CREAM, GOLD, INK = (24, 72, 62), (244, 236, 214), (236, 190, 92), (40, 36, 34)
BLOCKS = [  # Lines, font, size, centre, curvature, angle, colour.
    (["HARBOUR BAKERY"], "figtree-latin-700", 62, (390, 150), 1 / 420, 0, GOLD),
    (["Fresh bread and coffee", "every morning since 1987"], "literata-latin-400", 38, (390, 345), 0, 0, CREAM),
    (["Open 7:30 to 18:00"], "maven-pro-latin-700", 42, (390, 555), -1 / 520, 0, GOLD),
    (["Today"], "literata-latin-700", 40, (905, 215), 0, 0.1, INK),
    (["Rye loaf 3.80", "Apple tart 2.50", "Flat white 2.90"], "catamaran-latin-400", 30, (890, 370), 0, 0.1, INK),
]


def main() -> None:
    rng = Random(0)
    image = np.full((HEIGHT, WIDTH, 3), (168, 132, 104), np.float32)
    image += 7 * augmentation.clouds(rng, (HEIGHT, WIDTH), 5)[..., None]
    cv2.ellipse(image, (390, 350), (355, 315), 0, 0, 360, GREEN, -1)
    cv2.ellipse(image, (390, 350), (343, 303), 0, 0, 360, GOLD, 4)
    cv2.fillConvexPoly(image, cv2.boxPoints(((895, 325), (265, 360), 5.7)).astype(np.int32), CREAM)
    x, y = np.meshgrid(np.arange(WIDTH, dtype=np.float32), np.arange(HEIGHT, dtype=np.float32))
    for texts, name, size, centre, curvature, angle, colour in BLOCKS:
        font, sheet = Font(FONTS / f"{name}-normal.woff"), Sheet(300, 800)
        for row, text in enumerate(texts):
            ink = font.render(text, em=size)
            sheet.write(ink, 400 - ink.mask.shape[1] / 2, 150 + size * (0.35 + 1.3 * (row - (len(texts) - 1) / 2)))
        cos, sin = np.cos(angle), np.sin(angle)
        view = np.array([[cos, -sin, centre[0]], [sin, cos, centre[1]], [0, 0, 1]])
        coverage = cv2.remap(sheet.mask, *Placement(np.array([400, 150]), curvature, view).to_sheet(x, y), 1) / 255
        image += coverage[..., None] * (colour - image)
    image = cv2.GaussianBlur(augmentation.light(rng, image, 500), (0, 0), 0.7) + 2 * augmentation.noise(
        rng, image.shape
    )
    Image.fromarray(augmentation.to_bytes(image)).save(Path(__file__).with_name("sign.jpg"), quality=82)


if __name__ == "__main__":
    main()
