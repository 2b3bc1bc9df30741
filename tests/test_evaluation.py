import numpy as np
import pytest
from conftest import SHARED, needs_shared

import hts
from hts.evaluation.hiertext import evaluate, fold
from hts.geometry.polygons import box_corners
from hts.io.documents import read_json


def document(*words, image_id="a"):
    """Each (text, box) is a word, line and paragraph; one without text is illegible."""
    paragraphs = []
    for text, box in words:
        item = {"text": text, "legible": bool(text), "vertices": box_corners(np.array(box)).tolist()}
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


@needs_shared
@pytest.mark.parametrize("case", ["totaltext", "dense", "dense.stride2"])
def test_parity_with_the_official_evaluator(case):
    folder, name = SHARED / "evaluator-parity", case.split(".")[0]
    truth = SHARED / "data/totaltext-test/gt.json.gz" if name == "totaltext" else folder / "dense.gt.json.gz"
    scores = evaluate(read_json(truth), read_json(folder / f"{name}.result.json.gz"), mask_stride=1 + ("2" in case))
    blocks = (folder / f"{case}.scores.txt").read_text().strip().split("\n\n")
    assert len(blocks) == 3
    for heading, *rows in map(str.splitlines, blocks):
        for key, value in (row.split(": ") for row in rows):
            assert scores[heading.strip("= ")][key] == pytest.approx(float(value), abs=1e-6), (heading, key)
