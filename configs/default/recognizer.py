from detectron2.config import LazyCall as L
from hts.training.meta_arch import HTS
from hts.modeling.l2c2w.recognizer import Recognizer
from ..common.data import dataloader
from ..common.train import optimizer, lr_multiplier, train
model = L(HTS)(detector=None, recognizer=L(Recognizer)())
dataloader.train.scenes = None
