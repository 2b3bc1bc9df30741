import json
import re
import tracemalloc

import pytest
from conftest import SHARED, box, hts_command, needs_shared

import hts
from hts.evaluation.hiertext import evaluate, fold


def document(*words, image_id="a"):
    """Each (text, box) is a word, line and paragraph; one without text is illegible."""
    paragraphs = []
    for text, edges in words:
        item = {"text": text, "legible": bool(text), "vertices": box(*edges)}
        paragraphs.append({**item, "lines": [{**item, "words": [item]}]})
    return {"annotations": [{"image_id": image_id, "image_width": 200, "image_height": 99, "paragraphs": paragraphs}]}


def test_scores_worked_out_by_hand():
    truth = document(("V.I.P.", (0, 0, 40, 10)), ("room", (0, 20, 40, 30)), ("", (0, 50, 99, 70)))
    result = document(("vip", (0, 0, 30, 10)), ("room", (100, 20, 140, 30)), ("excused", (5, 55, 40, 65)))
    scores = evaluate(truth, result)
    word = scores["word"]
    assert (word["Det-Fscore"], word["E2E-Fscore"], word["Folded-Fscore"]) == (0.5, 0, 0.5)
    assert word["Det-PQ"] == pytest.approx(0.5 * 0.75)
    assert scores["line"]["Det-Tightness"] == pytest.approx(31 / 41)
    assert scores["page"]["H-PQ"] == pytest.approx(3 / (1 / 0.375 + 2 / (0.5 * 31 / 41)))
    assert scores["page"]["Bag-Fscore"] == pytest.approx(0.8)


def test_only_labelled_levels_are_scored():
    truth = document(("a", (0, 0, 9, 9))) | {"info": {"labelled_levels": ["word"]}}
    assert list(evaluate(truth, document())) == ["word", "page"]


def test_fold():
    assert fold("Café-Bar 2!") == "cafebar2"


def test_a_missing_image_is_named():
    with pytest.raises(hts.Error, match="image a: missing from the result"):
        evaluate(document(), document(image_id="b"))


def spoilt(change):
    result = document(("a", (0, 0, 9, 9)))
    change(result["annotations"], result["annotations"][0]["paragraphs"][0]["lines"][0])
    return result


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda entries, line: entries.append(entries[0]), "appears more than once in the result"),
        (lambda entries, line: line.update(words=[]), "of the result: a (line|paragraph) has no words"),
        (lambda entries, line: line["words"][0].pop("text"), 'the key "text" is missing'),
        (lambda entries, line: line["words"][0].update(text=None), "not a string"),
        (lambda entries, line: line["words"][0].update(vertices=[[0, 0], [1, 1]]), "fewer than three points"),
        (lambda entries, line: line["words"][0].update(vertices=[0, 0, 1, 1, 2, 2]), "pairs of numbers"),
        (lambda entries, line: line["words"][0].update(vertices=box(0, 0, float("nan"), 5)), "not a number"),
        (lambda entries, line: entries[0].update(paragraphs=None), "wrong kind"),
    ],
)
def test_a_malformed_result_is_reported_with_its_image(change, message):
    with pytest.raises(hts.LabelError, match=f"image a.*{message}"):
        evaluate(document(("a", (0, 0, 9, 9))), spoilt(change))


def test_the_flags_choose_what_the_score_file_holds(tmp_path, capsys):
    (file := tmp_path / "gt.jsonl").write_text(json.dumps(document(("a", (0, 0, 9, 9)))), encoding="utf-8-sig")
    command, output = ["eval", f"--gt={file}", f"--result={file}"], tmp_path / "scores.txt"
    assert hts_command(*command, "--output", output, "--eval_paragraphs=true", "--noe2e", "--num_workers=2") == 0
    assert re.findall(r"=+ (\w+)|E2E", output.read_text()) == ["word", "paragraph"]
    assert hts_command(*command, "--output", file) == hts_command(*command, "--lexicon=full") == 1
    assert "overwritten" in (errors := capsys.readouterr().err) and "--lexicon does not apply" in errors


def test_memory_does_not_grow_with_the_masks():
    page = document(*[("a", (k, k, 1500 + k, 1100 + k)) for k in range(24)])
    page["annotations"][0].update(image_width=1600, image_height=1200)
    tracemalloc.start()
    assert evaluate(page, page, ["line"])["line"]["Det-PQ"] == 1
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 14 * 1500 * 1100


@needs_shared
@pytest.mark.parametrize("case", ["totaltext", "dense", "dense.stride2"])
def test_parity_with_the_official_evaluator(case, tmp_path):
    folder, name = SHARED / "evaluator-parity", case.split(".")[0]
    truth = SHARED / "data/totaltext-test/gt.json.gz" if name == "totaltext" else folder / "dense.gt.json.gz"
    flags = (
        "--eval_lines",
        "--eval_paragraphs",
        "--e2e",
        f"--mask_stride={1 + ('2' in case)}",
        "--output",
        tmp_path / "s",
    )
    assert hts_command("eval", "--gt", truth, "--result", folder / f"{name}.result.json.gz", *flags) == 0
    ours, theirs = (path.read_text().split("\n") for path in (tmp_path / "s", folder / f"{case}.scores.txt"))
    for row, official in zip(ours, theirs, strict=True):
        (key, _, value), (official_key, _, official_value) = row.partition(": "), official.partition(": ")
        assert (key, float(value or 0)) == (official_key, pytest.approx(float(official_value or 0), abs=1e-6))
