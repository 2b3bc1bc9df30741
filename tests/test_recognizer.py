import itertools

import numpy as np
import pytest
import torch

from hts.alphabet import BLANK, UNKNOWN, Alphabet
from hts.data.crop_batches import CropBatches
from hts.data.crops import Crop
from hts.modeling.l2c2w.alignment import DELETE, PAD, anchor, force_align
from hts.modeling.l2c2w.losses import recognizer_losses, respell
from hts.modeling.l2c2w.recognizer import Recognizer
from hts.spotting.recognition.draft import draft


def collapse(path):
    return [c for c, _ in itertools.groupby(path) if c != BLANK]


def small():
    torch.manual_seed(0)
    return Recognizer(channels=(8, 8, 8), width=16, encoder_layers=1)


def crop(text, boxed=False, **flags):
    boxes = np.tile([4, 4, 20, 28.0], (len(text), 1)) if boxed else np.full((len(text), 4), np.nan)
    image = np.random.default_rng(0).integers(0, 255, (32, 64), np.uint8)
    return Crop(image, text, boxes, np.full((len(text.split()), 4), np.nan), **flags)


def collate(*crops):
    return CropBatches([], 1, 64).collate(list(crops))


def test_alphabet_round_trip():
    alphabet = Alphabet("ab€")
    assert alphabet.decode(alphabet.encode("a €b")) == "a €b"
    assert alphabet.encode("я") == [UNKNOWN]
    with pytest.raises(ValueError, match="once"):
        Alphabet("aa")


@pytest.mark.parametrize("seed", range(20))
def test_the_draft_holds_the_greedy_reading(seed):
    log_probs = torch.randn(3, 40, 4, generator=torch.Generator().manual_seed(seed)).mul(3).log_softmax(-1).numpy()
    for row, offered, classes in zip(log_probs, *draft(log_probs), strict=True):
        assert classes[offered & (row.argmax(-1) != BLANK)].tolist() == collapse(row.argmax(-1))


@pytest.mark.parametrize("seed", range(10))
def test_forced_alignment_matches_brute_force(seed):
    rng = np.random.default_rng(seed)
    log_probs, label = np.log(rng.dirichlet(np.ones(3), 6)), rng.integers(1, 3, rng.integers(0, 4)).tolist()
    paths = (path for path in itertools.product(range(3), repeat=6) if collapse(path) == label)
    best = max(paths, key=lambda path: log_probs[range(6), path].sum())
    padded = label + [BLANK] * (4 - len(label))
    [found] = force_align(log_probs[None, :, [BLANK, *padded]], np.array([padded]))
    assert tuple(BLANK if index == DELETE else label[index] for index in found) == best


def test_anchors_substitute_insert_and_delete():
    path = np.array([[DELETE, 0, DELETE, DELETE, 1, DELETE, DELETE, DELETE], [DELETE] * 8])
    offered = np.zeros((2, 8), bool)
    offered[0, [2, 7]] = True
    frames, index = anchor(path, offered)
    assert frames[0].tolist() == [2, 4, 7]
    assert index.tolist() == [[0, 1, DELETE], [PAD] * 3]


def test_a_careless_label_allows_other_spellings():
    batch, alphabet = (
        collate(crop("CAFE", case="careless", punctuated=False), crop("CAFE")),
        Alphabet(small().alphabet.characters),
    )
    printed = torch.nn.functional.one_hot(torch.tensor(alphabet.encode("Café.")), len(alphabet)).float().log()
    careless, careful = respell(printed.expand(2, -1, -1), batch)[..., :-1].argmax(-1).tolist()
    assert collapse(careless) == batch.labels[0].tolist()
    assert alphabet.decode(careful) == "Café."


def test_the_box_loss_counts_only_where_boxes_are_labelled():
    assert recognizer_losses(small(), [collate(crop("ab"))])["loss_char_box"] == 0
    assert recognizer_losses(small(), [collate(crop("ab", boxed=True))])["loss_char_box"] > 0


@pytest.mark.parametrize("text", ["", "x" * 40])
def test_empty_and_impossible_labels_give_finite_gradients(text):
    model = small()
    sum(recognizer_losses(model, [collate(crop(text, boxed=True))]).values()).backward()
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())


def test_the_decoder_is_causal():
    model = small().eval()
    torch.nn.init.normal_(model.decoder.class_head.weight)
    features, log_probs = model.encoder(torch.randint(255, (1, 32, 64)))
    frames = torch.tensor([[1, 4, 7, 9]])
    a, b = (
        model.decoder(features, log_probs[:, frames[0]], frames, torch.tensor([p]))[0]
        for p in ([0, 5, 6, 7], [0, 5, 9, 7])
    )
    assert torch.equal(a[:, :2], b[:, :2])
    assert not torch.allclose(a[:, 3], b[:, 3])
