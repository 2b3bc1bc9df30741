"""Larger networks for a GPU: a ResNet-18 detector from ImageNet's weights, and a recognizer from scratch."""

from .gpu import dataloader, lr_multiplier, model, optimizer, train

model.detector.update(backbone="resnet18.a1_in1k", channels=[64, 96, 128], query_width=192, query_layers=2)
model.detector.pretrained = True
model.recognizer.update(channels=[64, 128, 256], width=384, encoder_layers=6, heads=6)

optimizer.lr = 1.2e-3
train.update(output_dir="output/large", init_checkpoint="", max_iter=20_000)
