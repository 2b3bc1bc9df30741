"""The default networks. Their arguments and default sizes are in the two classes."""

from detectron2.config import LazyCall as L

from hts.modeling.l2c2w.recognizer import Recognizer
from hts.modeling.udp.detector import Detector
from hts.training.meta_arch import HTS

model = L(HTS)(detector=L(Detector)(pretrained=False), recognizer=L(Recognizer)(characters="${train.alphabet}"))
