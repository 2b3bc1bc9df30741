"""Copies between the host and the device. A GPU runs ahead of Python only until Python waits for a result."""

from typing import Any

import torch
from torch import Tensor

from hts.arrays import Array


def fetch(*tensors: Tensor) -> list[Array]:
    """As arrays, with one wait for all of them."""
    copies = [tensor.detach().to("cpu", non_blocking=tensor.is_cuda) for tensor in tensors]
    if tensors[0].is_cuda:
        torch.cuda.current_stream(tensors[0].device).synchronize()
    return [copy.numpy() for copy in copies]


def send(values: Any, like: Tensor, dtype: torch.dtype | None = None) -> Tensor:
    """An array or a list on the device of `like`, without waiting for that to be idle, as `new_tensor` does."""
    return torch.as_tensor(values, dtype=dtype).to(like.device, non_blocking=True)
