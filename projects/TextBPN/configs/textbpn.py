"""The detector with TextBPN++'s priors and boundary transformer, on the comparison's data and budget."""

from detectron2.config import LazyCall as L

from projects.TextBPN.detector import BoundaryDetector, boundary_losses

from ....configs.compare.detector import dataloader, lr_multiplier, model, optimizer, train

model.detector = L(BoundaryDetector)(pretrained=True, outline="refined")
model.detector_criterion = boundary_losses
train.output_dir = "output/compare/textbpn"
