"""RCLSTR on the images in `dataloader.folder`."""

from detectron2.config import LazyCall as L

from hts.data.mix import Source
from projects.RCLSTR.views import CropFolder

from .pretrain import dataloader, lr_multiplier, model, optimizer, train

dataloader.folder = "???"
dataloader.train.crops.sources = [L(Source)(samples=L(CropFolder)(folder="${dataloader.folder}"))]
train.output_dir = "output/rclstr"
