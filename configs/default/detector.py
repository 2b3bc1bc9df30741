from detectron2.config import LazyCall as L
from hts.training.meta_arch import HTS
from hts.modeling.udp.detector import Detector
from ..common.data import dataloader
from ..common.train import optimizer, lr_multiplier, train
model = L(HTS)(detector=L(Detector)(pretrained=True), recognizer=None)
dataloader.train.crops = None
