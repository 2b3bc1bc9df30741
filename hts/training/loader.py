"""The training and test loaders."""

import gc
import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from typing import Any

import cv2
import torch
from detectron2.utils import comm
from torch.utils.data import DataLoader, IterableDataset

from hts.data.dataset import Dataset
from hts.evaluation.crops import from_row
from hts.evaluation.entries import blame
from hts.io.documents import read_json_rows

Stream = Callable[[Random], Iterator[list[Any]]]


class _Steps(IterableDataset[list[Any]]):
    def __init__(self, streams: list[Stream]) -> None:
        self.streams, self.rank = streams, comm.get_rank()

    def __iter__(self) -> Iterator[list[Any]]:
        cv2.setNumThreads(0)
        gc.freeze()  # In a forked worker, a collection would copy every page of objects that the parent made.
        rng = Random(f"{torch.initial_seed()}/{self.rank}")  # PyTorch seeds each worker differently.
        for parts in zip(*(stream(rng) for stream in self.streams), strict=True):
            yield list(itertools.chain(*parts))


def build_train_loader(scenes: Stream | None, crops: Stream | None, num_workers: int = 0) -> DataLoader[list[Any]]:
    """Yields, for each step of each process, the detector's batch and the recognizer's in one list."""
    steps = _Steps([stream for stream in (scenes, crops) if stream is not None])
    # The default collation would turn the NumPy labels into tensors.
    return DataLoader(steps, batch_size=None, num_workers=num_workers, collate_fn=list)


def _own_share(records: list[dict[str, Any]]) -> list[list[dict[str, Any]]]:
    return [[record] for record in records[comm.get_rank() :: comm.get_world_size()]]


def build_test_loader(dataset: Dataset) -> list[list[dict[str, Any]]]:
    """This process's share of the dataset's records, one to a batch."""
    return _own_share(dataset.records())


def build_crop_loader(labels: str | Path) -> list[list[dict[str, Any]]]:
    """As `build_test_loader`, from rows of JSON with "image", "text" and perhaps "char_boxes"."""
    records = []
    for place, row in read_json_rows(labels):
        with blame(place):
            records.append({"file_name": str(Path(labels).parent / row["image"]), "crop": True, "truth": from_row(row)})
    return _own_share(records)
