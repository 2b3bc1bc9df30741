"""The known datasets, in detectron2's catalog."""

from pathlib import Path

from detectron2.data import DatasetCatalog, MetadataCatalog

from hts.data.dataset import Dataset
from hts.errors import LabelError


def register(name: str, dataset: Dataset) -> None:
    """`DatasetCatalog.get(name)` then gives the dataset's records. No file is read until it does."""
    DatasetCatalog.register(name, dataset.records)
    MetadataCatalog.get(name).set(dataset=dataset, thing_classes=["text"])


def register_hiertext(root: str | Path) -> None:
    """`hiertext_train`, `hiertext_validation` and `hiertext_test`, from the folder `hiertext` under `root`."""
    for part in ("train", "validation", "test"):
        if f"hiertext_{part}" not in DatasetCatalog:
            register(f"hiertext_{part}", Dataset(Path(root, "hiertext"), part=part))


def registered(name: str) -> Dataset:
    if name not in DatasetCatalog or not hasattr(MetadataCatalog.get(name), "dataset"):
        raise LabelError(f"no dataset of text is registered as {name}")
    return MetadataCatalog.get(name).dataset
