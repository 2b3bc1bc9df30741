"""CRNN: convolutions, two BiLSTMs and CTC. B is the batch, T the frames, and C the classes."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from hts.alphabet import BLANK, MULTILINGUAL, Alphabet
from hts.arrays import Array
from hts.data.batches import CropBatch
from hts.geometry.align import CROP_HEIGHT
from hts.modeling.l2c2w.losses import ctc_entropy, respell
from hts.modeling.l2c2w.recognizer import standardise
from hts.modeling.l2c2w.self_decoding import SelfDecoding
from hts.modeling.layers import conv_block
from hts.spotting.recognition.draft import FRAME, draft
from hts.structures import Reading

CHANNELS = 16, 32, 64, 64, 128, 128, 128  # A quarter of the paper's, which makes a step cost about what L2C2W's does.


class SequenceEncoder(nn.Module):
    """From standardised crops (B, 1, 32, 4T) to features (B, T, 2 * hidden)."""

    def __init__(self, channels: Sequence[int], hidden: int) -> None:
        super().__init__()
        pools = {0: (2, 2), 1: (2, 2), 3: (2, 1), 5: (2, 1)}
        layers: list[nn.Module] = []
        for index, (inputs, outputs) in enumerate(zip([1, *channels[:5]], channels[:6], strict=True)):
            layers += [conv_block(inputs, outputs), *([nn.MaxPool2d(pools[index])] if index in pools else [])]
        last = nn.Conv2d(channels[5], channels[6], (2, 3), padding=(0, 1), bias=False)
        self.convolutions = nn.Sequential(*layers, last, nn.BatchNorm2d(channels[6]), nn.ReLU())
        self.recurrent = nn.LSTM(channels[6], hidden, 2, batch_first=True, bidirectional=True)

    def forward(self, x: Tensor) -> Tensor:
        return self.recurrent(self.convolutions(x)[:, :, 0].transpose(1, 2))[0]


def at_frames(classes: Array, scores: Array, frames: Array) -> Reading:
    """Neither baseline predicts boxes, so each character gets one of the usual size at its frame."""
    centres = (frames[:, None] + 0.5) * (FRAME / CROP_HEIGHT)
    boxes = centres * [1, 0, 1, 0] + np.array([-0.2, 0.15, 0.2, 0.85])
    return Reading(classes, scores, boxes, boxes)


class CRNN(SelfDecoding):
    def __init__(self, characters: str = MULTILINGUAL, channels: Sequence[int] = CHANNELS, hidden: int = 192) -> None:
        super().__init__()
        self.settings = {"kind": "crnn", "characters": characters, "sizes": [*channels, hidden]}
        self.alphabet = Alphabet(characters)
        self.encoder = SequenceEncoder(channels, hidden)
        self.ctc_head = nn.Linear(2 * hidden, len(self.alphabet))
        nn.init.constant_(self.ctc_head.bias[BLANK], 4)

    def forward(self, crops: Tensor) -> Tensor:
        """Log-probabilities (B, T, C) from grey crops (B, 32, 4T)."""
        return self.ctc_head(self.encoder(standardise(crops))).float().log_softmax(-1)

    @torch.inference_mode()
    def recognize(self, crops: Array) -> list[Reading]:
        log_probs = self(torch.tensor(crops, device=self.ctc_head.weight.device)).cpu().numpy()
        readings = []
        for row, offered, classes in zip(log_probs, *draft(log_probs), strict=True):
            frames = np.flatnonzero(offered & (row.argmax(-1) != BLANK))
            readings.append(at_frames(classes[frames], np.exp(row[frames].max(-1)), frames))
        return readings


def crnn_losses(recognizer: CRNN, batches: list[CropBatch]) -> dict[str, Tensor]:
    """CTC, as a mean over the characters."""
    total = torch.cat([ctc_entropy(respell(recognizer(batch.crops), batch), batch.labels) for batch in batches]).sum()
    return {"loss_ctc": total / max(1, sum(int((batch.labels != BLANK).sum()) for batch in batches))}
