"""What a user of detectron2 expects: its inputs and outputs, its catalog, and its ImageNet backbones."""

import json
import pickle
import re

import numpy as np
import pytest
import torch
from conftest import ROOT, SMALL_CROPS, SMALL_SCENES, render
from detectron2.config import LazyConfig
from detectron2.data import DatasetCatalog
from detectron2.data.datasets import register_coco_instances
from detectron2.modeling.backbone.resnet import BasicStem, BottleneckBlock, ResNet
from detectron2.structures import BoxMode, Instances

import hts
from hts.data.hiertext import parse
from hts.modeling import resnet
from hts.modeling.udp.unified import PIXEL_STD
from hts.training.build import build_model
from hts.training.catalog import registered


@pytest.fixture(scope="module")
def model():
    cfg = LazyConfig.load(str(ROOT / "configs/default/hts.py"))
    return build_model(cfg).eval()


@pytest.mark.parametrize("dtype", [torch.uint8, torch.float32])
def test_a_tensor_gives_instances_at_the_size_asked_for(model, dtype):
    image = np.array(render([(40, 40, "Main Street"), (300, 240, "Exit")]))
    [plain] = model([{"image": image}])
    [scaled] = model([{"image": torch.tensor(image).permute(2, 0, 1).to(dtype), "height": 960, "width": 1920}])
    found = scaled["instances"]
    assert found.image_size == (960, 1920) and scaled["page"].text == plain["page"].text
    assert list(found.pred_texts) == ["Main", "Street", "Exit"] and found.line_ids.tolist() == [0, 0, 1]
    assert torch.allclose(found.pred_boxes.tensor, 3 * plain["instances"].pred_boxes.tensor, atol=0.1)
    assert list(found[found.line_ids == 1].pred_texts) == list(found[2].pred_texts) == ["Exit"]
    assert len(Instances.cat([found, found.to("cpu")]).pred_polygons) == 6


def test_a_blank_image_gives_no_instances(model):
    assert len(model([{"image": torch.full((3, 64, 64), 255)}])[0]["instances"]) == 0


def standard_records(folder):
    render([(10, 4, "Room 12")], (150, 48)).save(folder / "a.png")
    words = [
        {
            "segmentation": [[100, 40, 8, 40, 8, 8, 100, 8]],
            "bbox": [8, 8, 92, 32],
            "bbox_mode": BoxMode.XYWH_ABS,
            "text": "Room",
        },
        {"bbox": [104, 8, 144, 40], "bbox_mode": BoxMode.XYXY_ABS, "text": "12"},
    ]
    record = {
        "file_name": str(folder / "a.png"),
        "height": 48,
        "width": 150,
        "annotations": [w | {"category_id": 0} for w in words],
    }
    return [record | {"image_id": index} for index in range(10)]


def test_standard_records_and_coco_files_give_lines(tmp_path):
    records = standard_records(tmp_path)
    DatasetCatalog.register("rooms", lambda: records)
    annotation = {"id": 1, "image_id": 0, "category_id": 1, "bbox": [8, 8, 92, 32], "text": "Room"}
    images = [{"id": 0, "file_name": "a.png", "height": 48, "width": 150}]
    document = {"images": images, "annotations": [annotation], "categories": [{"id": 1, "name": "text"}]}
    (tmp_path / "coco.json").write_text(json.dumps(document))
    register_coco_instances("coco_rooms", {}, str(tmp_path / "coco.json"), str(tmp_path))
    for name, text, right in (("rooms", "Room 12", 144), ("coco_rooms", "Room", 100)):
        [line] = parse(registered(name).records()[0]).lines
        assert line.text == text and np.allclose(line.curves[0, [0, -1]], [[8, 8], [right, 8]], atol=1)
    assert len(registered("rooms", "val").records()) == 1
    del records[0]["annotations"][0]["text"]
    with pytest.raises(hts.LabelError, match=r'rooms: image .*a\.png: has no "text"'):
        registered("rooms").records()


def test_a_registered_set_trains(train_net, tmp_path):
    (tmp_path / "records.pickle").write_bytes(pickle.dumps(standard_records(tmp_path)))
    (tmp_path / "mine.py").write_text(f"""
import pickle, pathlib
from detectron2.config import LazyConfig
from detectron2.data import DatasetCatalog
if "mine" not in DatasetCatalog:
    file = pathlib.Path({str(tmp_path / "records.pickle")!r})
    DatasetCatalog.register("mine", lambda: pickle.loads(file.read_bytes()))
globals().update(LazyConfig.load({str(ROOT / "configs/default/finetune.py")!r}))
dataloader.folder = "mine"
""")
    log = train_net(tmp_path / "mine", *SMALL_SCENES, *SMALL_CROPS, "train.max_iter=2", root=tmp_path / "nothing")
    assert "loss_ctc" in log and "Scores on 1 images" in log


def small_resnet(norm, stride_in_1x1, **options):
    stages = ResNet.make_default_stages(50, BottleneckBlock, norm=norm, stride_in_1x1=stride_in_1x1, **options)
    network = ResNet(BasicStem(norm=norm), stages, out_features=list(resnet.STAGES)).eval()
    torch.manual_seed(0)
    for name, tensor in network.state_dict().items():
        if re.search(r"norm\.(weight|bias)", name):
            tensor.uniform_(0.2, 0.6)
    return network


@pytest.mark.parametrize(("norm", "stride_in_1x1"), [("GN", False), ("FrozenBN", True), ("BN", False)])
@torch.no_grad()
def test_our_resnet_is_detectron2s(norm, stride_in_1x1):
    theirs, images = small_resnet(norm, stride_in_1x1), torch.randn(1, 3, 64, 64)
    assert resnet.has_stride_in_1x1(theirs) == stride_in_1x1
    ours = resnet.ResNet(state := dict(theirs.state_dict()), stride_in_1x1).eval()
    ours.load_state_dict(state)
    assert torch.allclose(ours(images)["res5"], theirs(images)["res5"], atol=1e-3)


def caffe_name(name):
    for pattern, replacement in [
        (r"^stem.conv1.norm", "res_conv1_bn"),
        (r"^stem\.", ""),
        ("shortcut", "branch1"),
        (r"\.conv(\d)", lambda match: ".branch2" + "abc"[int(match[1]) - 1]),
        (r"\.norm", "_bn"),
        (r"bn\.weight", "bn_s"),
        (r"\.weight", "_w"),
        (r"\.bias", "_b"),
        (r"\.", "_"),
    ]:
        name = re.sub(pattern, replacement, name)
    return name


@pytest.mark.parametrize("caffe", [True, False])
@torch.no_grad()
def test_an_imagenet_backbone_gives_the_features_that_it_was_trained_to(tmp_path, caffe):
    trained = small_resnet("FrozenBN", caffe)
    arrays = {name: x.numpy() for name, x in trained.state_dict().items()}
    if caffe:
        for name in [name for name in arrays if "running_var" in name]:
            arrays[name][:] = 1
        saved = {caffe_name(name): x for name, x in arrays.items() if "running" not in name} | {"fc1000_b": np.zeros(9)}
    else:
        saved = {"model": arrays, "__author__": "torchvision", "matching_heuristics": True}
    (tmp_path / "R-50.pkl").write_bytes(pickle.dumps(saved, 2))
    cfg = LazyConfig.load(str(ROOT / "configs/paper/hts.py"))
    assert cfg.train.init_checkpoint.endswith("/R-50.pkl")
    cfg.train.init_checkpoint = str(tmp_path / "R-50.pkl")
    images = torch.randn(1, 3, 64, 64)  # RGB of unit spread, where Caffe took BGR as it came.
    own = (images * torch.tensor(PIXEL_STD)[:, None, None]).flip(1) if caffe else images
    assert torch.allclose(build_model(cfg).eval().detector.backbone(images)["res5"], trained(own)["res5"], 1e-3, 1e-3)


@pytest.mark.parametrize(
    ("content", "message"), [({"model": {"x": np.ones(2)}}, "does not fit"), ({"a": print}, "builtins.print")]
)
def test_other_pickles_are_refused(tmp_path, content, message):
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(content))
    cfg = LazyConfig.load(str(ROOT / "configs/paper/overfit.py"))
    cfg.train.init_checkpoint = str(tmp_path / "a.pkl")
    with pytest.raises(hts.ModelError, match=message):
        build_model(cfg)
