"""The paper's configuration, on HierText. projects/HTS/README.md lists its departures and its switches."""

from detectron2.config import LazyCall as L
from detectron2.modeling.backbone import BasicStem, ResNet
from detectron2.solver import WarmupParamScheduler
from fvcore.common.param_scheduler import CosineParamScheduler

from hts.data.mix import Source
from hts.data.scene_batches import RealScenes
from hts.data.strips import RealLines
from hts.data.synth.lines import PrintLines, SignLines
from hts.data.whole_scenes import WholeScenes
from hts.modeling.l2c2w.stepwise import StepwiseLosses, StepwiseRecognizer
from hts.modeling.udp.unified import UnifiedDetector
from hts.modeling.udp.unified_losses import UnifiedLosses
from hts.training.catalog import registered
from hts.training.meta_arch import HTS
from hts.training.optimizer import adamw

from ..common.data import assets, dataloader, root
from ..common.train import train

model = L(HTS)(
    detector=L(UnifiedDetector)(
        # Initial weights with batch norm turn "GN" into "FrozenBN", and all bring their own `stride_in_1x1`.
        backbone=L(ResNet)(
            stem=L(BasicStem)(in_channels=3, out_channels=64, norm="GN"),
            stages=L(ResNet.make_default_stages)(depth=50, stride_in_1x1=False, norm="GN"),
            out_features=["res2", "res3", "res4", "res5"],
        ),
        size=1600,
        queries=384,
        outline="lsdm",  # Or "direct", one head in place of LSDM; or "mask", masks in place of polygons.
    ),
    recognizer=L(StepwiseRecognizer)(characters="${train.alphabet}", height=40),
    detector_criterion=L(UnifiedLosses)(),
    recognizer_criterion=L(StepwiseLosses)(),
)

hiertext = L(registered)(name="hiertext_train")
height = "${model.recognizer.height}"

dataloader.train.scenes = L(WholeScenes)(
    sources=[L(Source)(samples=L(RealScenes)(dataset=hiertext))],
    batch_size=1,
    size="${model.detector.size}",
    unit="line",  # Or "word": words in place of lines.
)
dataloader.train.crops.sources = [
    L(Source)(share=0.3, samples=L(SignLines)(assets=assets, height=height)),
    L(Source)(share=0.2, samples=L(PrintLines)(assets=assets, height=height)),
    L(Source)(share=0.5, samples=L(RealLines)(dataset=hiertext, cache=f"{root}/cache", height=height)),
]
dataloader.train.num_workers = 4
dataloader.test.dataset = L(registered)(name="hiertext_validation")

optimizer = L(adamw)(lr=1e-3, weight_decay=0.05)
lr_multiplier = L(WarmupParamScheduler)(
    scheduler=L(CosineParamScheduler)(start_value=1, end_value=0.01), warmup_factor=0.01, warmup_length=0.01
)

train.init_checkpoint = "detectron2://ImageNetPretrained/MSRA/R-50.pkl"
train.update(output_dir="output/paper", max_iter=100_000, clip=10.0)
train.checkpointer.period = 2000
