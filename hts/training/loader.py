"""The training and test loaders."""

import itertools
from collections.abc import Callable, Iterator
from random import Random
from typing import Any

import cv2
import torch
from detectron2.utils import comm
from torch.utils.data import DataLoader, IterableDataset

from hts.data.hiertext import Dataset

Stream = Callable[[Random], Iterator[list[Any]]]


class _Steps(IterableDataset[list[Any]]):
    def __init__(self, streams: list[Stream]) -> None:
        self.streams, self.rank = streams, comm.get_rank()

    def __iter__(self) -> Iterator[list[Any]]:
        cv2.setNumThreads(0)
        rng = Random(f"{torch.initial_seed()}/{self.rank}")  # PyTorch seeds each worker differently.
        for parts in zip(*(stream(rng) for stream in self.streams), strict=True):
            yield list(itertools.chain(*parts))


def build_train_loader(scenes: Stream | None, crops: Stream | None, num_workers: int = 0) -> DataLoader[list[Any]]:
    """Yields, for each step of each process, the detector's batch and the recognizer's in one list."""
    steps = _Steps([stream for stream in (scenes, crops) if stream is not None])
    # The default collation would turn the NumPy labels into tensors.
    return DataLoader(steps, batch_size=None, num_workers=num_workers, collate_fn=list)


def build_test_loader(dataset: Dataset) -> list[list[dict[str, Any]]]:
    """This process's share of the dataset's records, one to a batch."""
    return [[record] for record in dataset.records()[comm.get_rank() :: comm.get_world_size()]]
