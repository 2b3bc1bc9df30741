"""Train the whole recognizer on 1,000 real lines, from `train.init_checkpoint` or from scratch."""

from detectron2.config import LazyCall as L

from hts.data.mix import Source
from projects.RCLSTR.probes import FewLines

from ....configs.common.data import root, totaltext
from ....configs.compare.recognizer import dataloader, lr_multiplier, model, optimizer, train

dataloader.train.crops.sources = [L(Source)(samples=L(FewLines)(dataset=totaltext, cache=f"{root}/cache", count=1000))]
train.update(output_dir="output/compare/few-labels", max_iter=500)
