"""Datasets in detectron2's catalog: HTS's own, and any that is registered in detectron2's standard format."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from detectron2.data import DatasetCatalog, MetadataCatalog
from detectron2.data.datasets import load_coco_json
from detectron2.structures import BoxMode

from hts.data.convert.readers import COCO_KEYS, coco_label
from hts.data.convert.writer import checked_word, labelled_level
from hts.data.dataset import Dataset, Split, select
from hts.errors import LabelError
from hts.evaluation.entries import Entry, blame, word_entry
from hts.io.documents import dumps
from hts.io.images import load_image


def register(name: str, dataset: Dataset) -> None:
    """`DatasetCatalog.get(name)` then gives the dataset's records. No file is read until it does."""
    DatasetCatalog.register(name, dataset.records)
    MetadataCatalog.get(name).set(dataset=dataset, thing_classes=["text"])


def register_hiertext(root: str | Path) -> None:
    """`hiertext_train`, `hiertext_validation` and `hiertext_test`, from the folder `hiertext` under `root`."""
    for part in ("train", "validation", "test"):
        if f"hiertext_{part}" not in DatasetCatalog:
            register(f"hiertext_{part}", Dataset(Path(root, "hiertext"), part=part))


@dataclass
class StandardDataset(Dataset):
    """The set that is registered under the name in `folder`, whose annotations each have a polygon and a text."""

    @property
    def name(self) -> str:
        return str(self.folder).replace("/", "-")

    @property
    def origin(self) -> str:
        return f"the dataset {self.folder}"

    def fingerprint(self) -> str:
        return hashlib.sha256(dumps(self._entries).encode()).hexdigest()[:10]

    def stream(self) -> Iterator[Entry]:
        return iter(select(self._entries, self.split))

    @cached_property
    def _entries(self) -> list[Entry]:
        metadata = MetadataCatalog.get(self.folder)
        if metadata.get("evaluator_type") == "coco" and metadata.get("json_file"):
            # `register_coco_instances` drops the keys that detectron2 does not know.
            records = load_coco_json(metadata.json_file, metadata.image_root, extra_annotation_keys=list(COCO_KEYS))
        else:
            records = DatasetCatalog.get(self.folder)
        entries = [self._entry(index, record) for index, record in enumerate(records)]
        shared = {"labelled_levels": [labelled_level(entries)], "case_sensitive": True, "crop": False}
        return [entry | shared for entry in entries]

    def _entry(self, index: int, record: dict[str, Any]) -> Entry:
        with blame(f"{self.origin}: image {record.get('file_name', index)}"):
            file, words = str(record["file_name"]), []
            width, height = (record["width"], record["height"]) if "width" in record else load_image(file).shape[1::-1]
            for annotation in record.get("annotations", []):
                if "bbox_mode" in annotation:
                    box = BoxMode.convert(list(annotation["bbox"]), annotation["bbox_mode"], BoxMode.XYWH_ABS)
                    annotation = annotation | {"bbox": box}
                words.append(checked_word(coco_label(file, annotation), (width, height), ordered=False))
        sizes = {"width": width, "height": height, "image_width": width, "image_height": height}
        return word_entry(str(record.get("image_id", index)), list(filter(None, words))) | sizes | {"file_name": file}


def registered(name: str, split: Split = "all") -> Dataset:
    if name not in DatasetCatalog:
        raise LabelError(f"no dataset is registered as {name}")
    own = MetadataCatalog.get(name).get("dataset")
    return StandardDataset(name, split) if own is None else own if split == "all" else replace(own, split=split)


def find_dataset(folder: str, split: Split = "all") -> Dataset:
    """The set that is registered under this name, or else the one in this folder."""
    return registered(folder, split) if folder in DatasetCatalog else Dataset(folder, split)
