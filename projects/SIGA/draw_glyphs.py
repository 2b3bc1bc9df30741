"""Draw a trained model's text masks and glyph maps for synthetic crops: python -m projects.SIGA.draw_glyphs ..."""

import argparse
import os
from pathlib import Path
from random import Random

import numpy as np
import torch
from PIL import Image

from hts.data.synth.assets import Assets
from hts.data.synth.lines import SignLines
from hts.modeling.weights import load_half, read_halves
from hts.spotting.recognition.draft import draft
from projects.SIGA.losses import text_mask
from projects.SIGA.siga import Glyphs, SigaRecognizer

COLOURS = np.array([[230, 60, 60], [40, 170, 70], [50, 110, 240], [240, 170, 30]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint")
    parser.add_argument("picture", help="each row is a crop, its 2-means mask, the predicted mask and the glyphs")
    args = parser.parse_args()
    saved = read_halves([args.checkpoint])["recognizer"]
    model = SigaRecognizer(**{key: value for key, value in saved.settings.items() if key != "kind"}).eval()
    load_half(model, "recognizer", saved)
    seen: list[Glyphs] = []
    model.decoder.get_submodule("glyphs").register_forward_hook(lambda _module, _inputs, glyphs: seen.append(glyphs))
    root, rng, rows = Path(os.environ.get("DETECTRON2_DATASETS", "datasets")), Random(0), list[np.ndarray]()
    lines = SignLines(Assets(root / "synth", root / "backgrounds"))
    while len(rows) < 10:
        if (crop := lines(rng).image).shape[1] != 128:
            continue
        with torch.inference_mode():
            features, log_probs = model.encoder(batch := torch.tensor(crop[None]))
            offered, classes = (torch.tensor(x[0]) for x in draft(log_probs.numpy()))
            if not len(frames := offered.nonzero()[:, 0]):
                continue
            previous = torch.nn.functional.pad(classes[frames[:-1]], (1, 0))
            model.decoder(features, log_probs[:, frames], frames[None], previous[None])
        masks = [255 * mask[0, ..., None].numpy().repeat(3, 2) for mask in (text_mask(batch), seen[-1].text.sigmoid())]
        glyphs = np.einsum("lxy,lc->xyc", seen[-1].maps.softmax(1)[0, 1:], COLOURS[np.arange(len(frames)) % 4])
        cells = [part.transpose(1, 0, 2).repeat(2, 0).repeat(2, 1) for part in (*masks, glyphs)]
        rows.append(np.hstack([crop[..., None].repeat(3, 2), *cells]))
    Image.fromarray(np.vstack(rows).astype(np.uint8).repeat(2, 0).repeat(2, 1)).save(args.picture)


if __name__ == "__main__":
    main()
