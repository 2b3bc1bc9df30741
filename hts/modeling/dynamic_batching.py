"""Dynamic batching: calls that several threads make at once are run as one."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future

import torch
from torch import Tensor

Forward = Callable[..., Sequence[Tensor]]


class DynamicBatcher:
    """Wraps a network whose inputs and outputs all have the batch as their first axis.

    No call waits for company: those of one shape that arrive while the device is busy share its next turn.
    """

    def __init__(self, forward: Forward, device_lock: threading.Lock) -> None:
        self._forward, self._device_lock, self._guard = forward, device_lock, threading.Lock()
        self._waiting: dict[tuple[torch.Size, ...], list[tuple[Sequence[Tensor], Future[Sequence[Tensor]]]]] = {}

    def __call__(self, *inputs: Tensor) -> Sequence[Tensor]:
        shapes, own = tuple(x.shape[1:] for x in inputs), Future[Sequence[Tensor]]()
        with self._guard:
            self._waiting.setdefault(shapes, []).append((inputs, own))
        with self._device_lock:
            if not own.done():
                with self._guard:
                    batches, futures = zip(*self._waiting.pop(shapes), strict=True)
                try:
                    outputs = self._forward(*map(torch.cat, zip(*batches, strict=True)))
                    parts = [output.split([len(batch[0]) for batch in batches]) for output in outputs]
                except BaseException as error:
                    for future in futures:
                        future.set_exception(error)
                    raise
                for future, result in zip(futures, zip(*parts, strict=True), strict=True):
                    future.set_result(result)
        return own.result()
