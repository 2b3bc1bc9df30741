"""Many small records in one block of memory, which data-loading workers share."""

import json
import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch

from hts.arrays import Array
from hts.io.documents import dumps


class Packed:
    """Byte strings laid end to end.

    A forked worker copies each page of memory whose Python objects it touches, and a spawned one gets a pickled
    copy of everything but tensors. One tensor suffers from neither.
    """

    def __init__(self, content: Array, ends: Array) -> None:
        """`content` is uint8, and `ends` (N + 1,) begins with 0."""
        self._content, self._ends = torch.from_numpy(content), torch.from_numpy(ends)

    @classmethod
    def of_values(cls, values: Iterable[Any]) -> "Packed":
        """JSON values, for `value` to give back."""
        content, ends = bytearray(b" "), [0]
        for value in values:
            content[ends[-1] :] = zlib.compress(dumps(value).encode(), 1)
            ends.append(len(content))
        return cls(np.frombuffer(content, np.uint8), np.array(ends))

    def __len__(self) -> int:
        return len(self._ends) - 1

    def __getitem__(self, index: int) -> Array:
        start, stop = self._ends[index : index + 2].tolist()
        return self._content[start:stop].numpy()

    def value(self, index: int) -> Any:
        return json.loads(zlib.decompress(self[index].data))
