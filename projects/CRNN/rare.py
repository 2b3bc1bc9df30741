"""RARE: a rectifier, CRNN's encoder, and a GRU that attends to it. Blank both starts and ends a text."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from hts.alphabet import BLANK, MULTILINGUAL, Alphabet
from hts.arrays import Array
from hts.data.batches import CropBatch
from hts.modeling.l2c2w.losses import stepwise_entropy, teacher_forcing
from hts.modeling.l2c2w.recognizer import standardise
from hts.modeling.l2c2w.self_decoding import SelfDecoding
from hts.structures import Reading
from projects.CRNN.crnn import CHANNELS, SequenceEncoder, at_frames
from projects.CRNN.rectifier import Rectifier

State = tuple[Tensor, Tensor]  # The GRU's state (B, hidden), and the last step's attention (B, T).


class RARE(SelfDecoding):
    def __init__(self, characters: str = MULTILINGUAL, channels: Sequence[int] = CHANNELS, hidden: int = 192) -> None:
        super().__init__()
        self.settings = {"kind": "rare", "characters": characters, "sizes": [*channels, hidden]}
        self.alphabet = Alphabet(characters)
        self.rectifier, self.encoder = Rectifier(), SequenceEncoder(channels, hidden)
        self.key, self.query, self.energy = nn.Linear(2 * hidden, 64), nn.Linear(hidden, 64), nn.Linear(64, 1)
        self.location = nn.Linear(15, 64)
        self.embedding = nn.Embedding(len(self.alphabet), 64)
        self.cell, self.class_head = nn.GRUCell(2 * hidden + 64, hidden), nn.Linear(hidden, len(self.alphabet))

    def start(self, crops: Tensor) -> tuple[Tensor, Tensor, State]:
        """Features (B, T, 2 * hidden), their keys, and the state before the first step."""
        features = self.encoder(self.rectifier(standardise(crops)))
        attention = torch.eye(1, features.shape[1], device=crops.device).expand(len(crops), -1)
        return features, self.key(features), (features.new_zeros(len(crops), self.cell.hidden_size), attention)

    def step(self, features: Tensor, keys: Tensor, state: State, previous: Tensor) -> State:
        """Attend by content and by where the last step did, then take in the glimpse and the class before (B,)."""
        hidden, attention = state
        around = nn.functional.pad(attention, (11, 3)).unfold(1, 15, 1)
        energies = self.energy((keys + self.query(hidden)[:, None] + self.location(4 * around)).tanh())
        attention = energies[..., 0].softmax(1)
        glimpse = (attention[:, None] @ features)[:, 0]
        return self.cell(torch.cat([glimpse, self.embedding(previous)], 1), hidden), attention

    def forward(self, crops: Tensor, previous: Tensor) -> Tensor:
        """Log-probabilities (B, L, C) of what follows each of the classes `previous` (B, L)."""
        features, keys, state = self.start(crops)
        states = [(state := self.step(features, keys, state, classes))[0] for classes in previous.T]
        return self.class_head(torch.stack(states, 1)).float().log_softmax(-1)

    @torch.inference_mode()
    def recognize(self, crops: Array) -> list[Reading]:
        features, keys, state = self.start(torch.tensor(crops, device=self.key.weight.device))
        classes = torch.full((len(crops),), BLANK, device=features.device)
        steps: list[tuple[Tensor, ...]] = []
        ended = classes != BLANK
        while len(steps) < features.shape[1] and not ended.all():
            state = self.step(features, keys, state, classes)
            scores, classes = self.class_head(state[0]).softmax(-1).max(-1)
            ended = ended | (classes == BLANK)
            steps.append((~ended, classes, scores, state[1].argmax(1)))
        columns = (torch.stack(column, 1).cpu().numpy() for column in zip(*steps, strict=True))
        return [at_frames(*row)[live] for live, *row in zip(*columns, strict=True)]


def rare_losses(recognizer: RARE, batches: list[CropBatch]) -> dict[str, Tensor]:
    entropies = [stepwise_entropy(recognizer(batch.crops, teacher_forcing(batch)), batch) for batch in batches]
    return {"loss_char": torch.cat(entropies).mean()}
