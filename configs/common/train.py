"""The optimizer, its schedule and the settings of a run."""

from detectron2.config import LazyCall as L

from hts.alphabet import MULTILINGUAL
from hts.training.optimizer import Muon
from hts.training.schedule import Trapezoid

optimizer = L(Muon)(lr=2e-3, weight_decay=0.1, backbone_factor=0.5)
lr_multiplier = L(Trapezoid)(warmup=0.01, decay=0.8)

train = dict(
    output_dir="output/hts",
    init_checkpoint="shipped",  # A model folder, a checkpoint, a list of them, or "shipped". Empty starts afresh.
    alphabet=MULTILINGUAL,  # Of a new recognizer. One with initial weights keeps its own.
    add_characters="",  # The alphabet grows by these,
    add_from=None,  # and by those in the labels of this Dataset.
    export=False,  # Whether to end by writing the folder `model` in `output_dir`.
    max_iter=10_000,
    start_iter=0,  # Where in the schedule a run begins, for carrying on from exported weights.
    minutes=0,  # Above 0: save and stop after this long; `--resume` carries on.
    device="auto",  # CUDA when present.
    precision="auto",  # Or float32, bfloat16, float16.
    clip=5.0,
    uses=1,  # Of each batch. The later ones are augmented afresh on the device.
    checkpointer=dict(period=200, max_to_keep=3),
    eval_period=0,  # 0 evaluates at the end only.
    log_period=20,
    seed=-1,  # Negative draws a new seed, so that a resumed run sees new samples.
)
