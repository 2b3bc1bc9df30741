"""The ICDAR 2015, Total-Text and word-crop protocols."""

import json
import zipfile
from random import Random

import numpy as np
import pytest
from conftest import box, hts_command, render

import hts
from hts.evaluation import evaluate_crops, evaluate_icdar
from hts.evaluation.entries import word_entry
from hts.evaluation.icdar import clean, reads_as
from hts.geometry.polygons import signed_area
from hts.io import icdar


def document(*words):
    """Words as (text, vertices), or as texts set one below the other."""
    words = [w if isinstance(w, tuple) else (w, box(0, 20 * i, 50, 20 * i + 10)) for i, w in enumerate(words)]
    return {"annotations": [word_entry("img_1", [{"text": t, "vertices": v, "legible": True} for t, v in words])]}


def scores(truth, result, **options):
    [values] = evaluate_icdar(truth, result, **options).values()
    return values["E2E-Precision"], values["E2E-Recall"]


@pytest.mark.parametrize(
    ("truth", "prediction", "right"),
    [
        ("Sale!", "SALE", True),
        ("(a)", "a)", True),
        ("sale", "sale!", False),
        ("sale!!", "sale", False),
        ("a-", "a", False),
    ],
)
def test_a_mark_at_either_end_of_the_truth_is_optional(truth, prediction, right):
    assert reads_as(truth, prediction) == right


def test_word_spotting_keeps_only_dictionary_words():
    texts = "Joe's", "-café-", '"well-read,"', "at", "24h", "V.I.P.", "a×b", "λόγος"
    assert list(map(clean, texts)) == ["Joe", "café", "well-read", "", "", "", "", "λόγος"]


def test_the_modes_differ_on_short_words_and_possessives():
    truth, result = document("Joe's", "at", "home", "###"), document("Joe's", "of", "HOME", "blur")
    assert scores(truth, result) == (2 / 3, 2 / 3)
    assert scores(truth, result, mode="word-spotting") == (1 / 2, 1 / 2)
    assert scores(truth, result, mode="word-spotting", clean=True) == (1, 1)


def test_the_first_fit_uses_up_the_truth_and_halves_fail():
    truth = document(("word", box(0, 0, 40, 10)))
    assert scores(truth, document(("ward", box(0, 0, 30, 10)), ("word", box(0, 0, 40, 10)))) == (0, 0)
    assert scores(truth, document(("word", box(0, 0, 20, 10)))) == scores(truth, document()) == (0, 0)
    half_excused = ("x", box(30, 20, 70, 30))
    assert scores(document("word", "###"), document("word", half_excused)) == (1 / 2, 1)


@pytest.mark.parametrize("kind", ["strong", "weak", "generic", "full"])
def test_a_lexicon_corrects_one_edit_and_rejects_two(kind, tmp_path):
    words = ["market", "street"]
    (file := tmp_path / "lists.json").write_text(
        json.dumps({"strong": {"img_1": words}, "weak": words, "generic": words})
    )
    files = document("Market", "Street"), document("Markel", "Slreel")
    options = {"lexicon": kind, "lexicon_file": None if kind == "full" else file}
    assert scores(*files, **options) == (1, 1 / 2)
    assert scores(*files, **options, reject=float("inf")) == (1, 1)
    assert f"{kind} lexicon" in next(iter(evaluate_icdar(*files, **options)))


def test_a_submission_has_clockwise_corners_and_scores_as_its_source(tmp_path):
    arch = [[0, 14], [25, 10], [50, 14], [50, 30], [25, 26], [0, 30]]
    words = ('"a,b"', arch), ("1,000", box(0, 40, 50, 50)[::-1])
    truth, path = document((words[0][0], box(0, 10, 50, 30)), words[1]), tmp_path / "submit.zip"
    assert scores(truth, document(*words), submission=path) == scores(truth, path) == (1, 1)
    rows = zipfile.ZipFile(path).read("res_img_1.txt").decode().splitlines()
    assert [signed_area(np.array(row.split(",")[:8], int).reshape(4, 2)) for row in rows] == [1000, 500]


@pytest.mark.parametrize("seed", range(40))
def test_rows_survive_writing_and_reading(seed, tmp_path):
    rng = Random(seed)
    text = "".join(rng.choices('a1,"\\é-.', k=rng.randint(1, 8)))
    polygon = np.array([[rng.randint(-9, 999) for _ in "xy"] for _ in range(4)])
    (path := tmp_path / "a.zip").write_bytes(icdar.submission([("a", [(polygon, text)])]))
    for corners in (4, None):
        [word] = icdar.read_words(path, corners)["a"]
        assert (word["vertices"], word["text"]) == (polygon.tolist(), text)


def write_rows(path, *rows):
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def test_crop_scores_worked_out_by_hand(tmp_path):
    truth = {"image": "images/a.png", "text": "A-b", "char_boxes": [[0, 0, 4, 4], [4, 0, 5, 4], [5, 0, 9, 4]]}
    read = {"image": "a.png", "text": "ab", "char_boxes": [[0, 0, 4, 4], [5, 0, 7, 4]]}
    gt = write_rows(tmp_path / "gt.jsonl", truth, {"image": "b.png", "text": "no"})
    result = write_rows(tmp_path / "result.jsonl", read, {"image": "b.png", "text": "on"})
    expected = {"Folded-Accuracy": 0.5, "Exact-Accuracy": 0, "Char-IoU": pytest.approx(0.75)}
    assert evaluate_crops(gt, result) == {"Word crops": expected}
    with pytest.raises(hts.LabelError, match=r"image b\.png: missing from the result"):
        evaluate_crops(gt, write_rows(result, read))


def test_crops_are_read_and_scored_from_the_command_line(tmp_path, capsys):
    render([(6, 0, "Exit")], (70, 40)).save(tmp_path / "a.png")
    gt, result = write_rows(tmp_path / "labels.jsonl", {"image": "a.png", "text": "EXIT"}), tmp_path / "result.jsonl"
    assert hts_command("spot", tmp_path, "--crops", "--format=json", "-o", result) == 0
    assert hts_command("eval", "--protocol=crops", "--gt", gt, "--result", result) == 0
    assert [row.split()[-1] for row in capsys.readouterr().out.splitlines()] == ["%", "100.0", "0.0"]


def test_detection_in_word_spotting_excuses_only_what_is_illegible():
    words = [
        {"vertices": box(0, y, 50, y + 9), "text": text, "legible": text != "###"}
        for y, text in ((0, "Exit"), (20, "12"), (40, "###"))
    ]
    truth, result = ({"annotations": [word_entry("a", own)]} for own in (words, words[:1]))
    [found] = evaluate_icdar(truth, result, "totaltext", "word-spotting").values()
    assert (found["Det-Recall"], found["E2E-Recall"]) == (0.5, 1)
