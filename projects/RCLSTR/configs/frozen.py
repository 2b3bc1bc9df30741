"""Train only the heads, on the encoder of `train.init_checkpoint`; without one, on a random encoder."""

from detectron2.config import LazyCall as L

from projects.RCLSTR.probes import FrozenRecognizer

from ....configs.compare.recognizer import dataloader, lr_multiplier, model, optimizer, train

model.recognizer = L(FrozenRecognizer)(characters="${train.alphabet}")
optimizer.lr = 5e-3
train.update(output_dir="output/compare/frozen", max_iter=500)
