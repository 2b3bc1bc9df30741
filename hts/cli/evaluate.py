"""Score results against ground truth, both in HierText's format."""

import argparse
import json

from hts.evaluation.hiertext import LEVELS, Scores, evaluate
from hts.io.documents import read_json

MEASURES = {"Det": "detection", "E2E": "end-to-end, exact", "Folded": "end-to-end, folded", "Bag": "bag of words"}
COLUMNS = "Precision", "Recall", "Fscore", "Tightness", "PQ"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--gt", required=True, metavar="FILE", help="the ground truth, plain or .gz")
    parser.add_argument("--result", required=True, metavar="FILE", help="from `hts spot --format hiertext`")
    parser.add_argument("--json", action="store_true", help="print fractions as JSON in place of the table")


def run(args: argparse.Namespace) -> int:
    scores = evaluate(read_json(args.gt), read_json(args.result))
    print(json.dumps(scores, indent=2) if args.json else table(scores))
    return 0


def table(scores: Scores) -> str:
    rows = [f"{'HierText protocol, %':30}" + "".join(f"{column:>11}" for column in COLUMNS)]
    for level in (*LEVELS, "page"):
        values = scores.get(level, {})
        for measure, title in MEASURES.items():
            cells = [f"{100 * values[key]:11.1f}" for column in COLUMNS if (key := f"{measure}-{column}") in values]
            rows += [f"{level:10}{title:20}" + "".join(cells)] * bool(cells)
    if "H-PQ" in scores["page"]:
        rows.append(f"{'H-PQ':74}{100 * scores['page']['H-PQ']:11.1f}")
    return "\n".join(rows)
