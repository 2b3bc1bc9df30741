#!/bin/sh
# In the unpacked GPU bundle: train for some minutes, carrying on from the last slice, and export the weights.
# Usage: sh train_slice.sh MINUTES [key=value ...]
set -eu
cd "$(dirname "$0")"
minutes=${1:?usage: sh train_slice.sh MINUTES [key=value ...]}
shift
export PYTHONPATH="$PWD:$PWD/vendor" DETECTRON2_DATASETS="$PWD/datasets"
python3 projects/HTS/train_net.py --config-file configs/default/gpu.py --resume \
    "train.minutes=$minutes" "$@" train.output_dir=output/run
python3 -m hts export shipped "output/run/$(cat output/run/last_checkpoint)" -o output/model
