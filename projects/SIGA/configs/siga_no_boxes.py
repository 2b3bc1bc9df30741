"""SIGA without box labels: characters are boxed from their glyph maps."""

from .siga import dataloader, lr_multiplier, model, optimizer, train

model.recognizer.glyph_boxes = True
model.recognizer_criterion.box_labels = False
train.output_dir = "output/compare/siga-no-boxes"
