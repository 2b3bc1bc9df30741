"""L2C2W with SIGA, on the comparison's data and budget."""

from detectron2.config import LazyCall as L

from projects.SIGA.losses import SigaLosses
from projects.SIGA.siga import SigaRecognizer

from ....configs.compare.recognizer import dataloader, lr_multiplier, model, optimizer, train

model.recognizer = L(SigaRecognizer)(characters="${train.alphabet}", glyph_boxes=False)
model.recognizer_criterion = L(SigaLosses)(box_labels=True)
train.output_dir = "output/compare/siga"
