"""Scores as text."""

from hts.evaluation.entries import LEVELS
from hts.evaluation.hiertext import Scores

MEASURES = {"Det": "detection", "E2E": "end-to-end, exact", "Folded": "end-to-end, folded", "Bag": "bag of words"}
COLUMNS = "Precision", "Recall", "Fscore", "Tightness", "PQ"
CROP_MEASURES = {
    "Folded-Accuracy": "accuracy, on letters and digits without case",
    "Exact-Accuracy": "accuracy, exact",
    "Char-IoU": "character-box IoU, on words read correctly",
}


def _row(title: str, values: dict[str, float], measure: str) -> list[str]:
    cells = [f"{100 * values[key]:11.1f}" for column in COLUMNS if (key := f"{measure}-{column}") in values]
    return [f"{title:30}" + "".join(cells)] * bool(cells)


def hiertext_table(scores: Scores, mask_stride: int = 1) -> str:
    title = "HierText protocol, %" if mask_stride == 1 else f"HierText, mask stride {mask_stride}, %"
    rows = [f"{title:30}" + "".join(f"{column:>11}" for column in COLUMNS)]
    for level in (*LEVELS, "page"):
        for measure, name in MEASURES.items():
            rows += _row(f"{level:10}{name}", scores.get(level, {}), measure)
    if "H-PQ" in scores["page"]:
        rows.append(f"{'H-PQ':74}{100 * scores['page']['H-PQ']:11.1f}")
    return "\n".join(rows)


def icdar_table(scores: Scores) -> str:
    [(protocol, values)] = scores.items()
    rows = [protocol, f"{'%':30}" + "".join(f"{column:>11}" for column in COLUMNS[:3])]
    return "\n".join(rows + _row("detection", values, "Det") + _row("detection and text", values, "E2E"))


def crop_table(scores: Scores) -> str:
    [(protocol, values)] = scores.items()
    return "\n".join([f"{protocol}, %", *(f"{CROP_MEASURES[key]:48}{100 * x:6.1f}" for key, x in values.items())])


def score_file(scores: Scores, e2e: bool) -> str:
    """What HierText's `eval.py` writes."""
    wanted = ("Det-", "E2E-") if e2e else ("Det-",)
    blocks = [
        [
            f"{'=' * 9} {level} {'=' * 9}",
            *(f"{k}: {x}" for k, x in sorted(scores[level].items()) if k.startswith(wanted)),
        ]
        for level in LEVELS
        if level in scores
    ]
    return "\n\n".join(map("\n".join, blocks)) + "\n"
