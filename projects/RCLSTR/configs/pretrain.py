"""RCLSTR on the default mix of crops, without their labels."""

from detectron2.config import LazyCall as L

from projects.RCLSTR.moco import RCLSTR
from projects.RCLSTR.views import ViewBatches

from ....configs.compare.recognizer import dataloader, lr_multiplier, model, optimizer, train

model = L(RCLSTR)(recognizer=model.recognizer, rearrange=True, hierarchy=True, consistency=True)
dataloader.train.crops = L(ViewBatches)(sources=dataloader.train.crops.sources, batch_size=24)
optimizer.lr = 1e-3
train.output_dir = "output/compare/rclstr"
