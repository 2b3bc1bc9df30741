"""Adding characters to a trained recognizer."""

import torch
from torch import Tensor

from hts.alphabet import UNKNOWN

_BY_CLASS = "ctc_head.weight", "ctc_head.bias", "class_head.weight", "class_head.bias", "embedding.weight"
HANDICAP = 7.0


def grow(state: dict[str, Tensor], added: int) -> dict[str, Tensor]:
    """The weights with `added` more classes at the end.

    A new character was an unknown one until now, so it starts as a copy of that class, made so much less likely
    that every reading stays as it was.
    """
    grown = dict(state)
    head = "ctc_head.bias" if any(key.endswith("ctc_head.bias") for key in state) else "class_head.bias"
    for key, old in state.items():
        if key.endswith(_BY_CLASS):
            rows = old[UNKNOWN].expand(added, *old.shape[1:])
            grown[key] = torch.cat([old, rows - HANDICAP * key.endswith(head)])
    return grown
