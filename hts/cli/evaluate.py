"""Score results under HierText's, ICDAR 2015's or Total-Text's protocol, or as word crops."""

import argparse
import gc
import json
from pathlib import Path

from hts.errors import Error
from hts.io.atomic import Inputs, write_whole

LEVEL_FLAGS = {"eval_lines": "line", "eval_paragraphs": "paragraph"}
HIERTEXT_ONLY = (*LEVEL_FLAGS, "e2e", "mask_stride", "num_workers")
ICDAR_ONLY = "mode", "lexicon", "lexicon_file", "reject", "min_score", "clean", "submission"


def boolean(text: str) -> bool:
    """As `eval.py`'s flags spell one."""
    if text.lower() not in ("true", "t", "1", "false", "f", "0"):
        raise ValueError(text)
    return text.lower() in ("true", "t", "1")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--gt", required=True, metavar="FILE", help="the ground truth, plain or .gz")
    parser.add_argument("--result", required=True, metavar="FILE", help="from `hts spot --format hiertext`")
    parser.add_argument("--protocol", choices=["hiertext", "icdar2015", "totaltext", "crops"], default="hiertext")
    parser.add_argument("--output", type=Path, metavar="FILE", help="HierText's score file; JSON for other protocols")
    parser.add_argument("--json", action="store_true", help="print fractions as JSON in place of the table")
    group = parser.add_argument_group("HierText", "Without --output or a level flag, all labelled levels are scored.")
    for name, what in (("eval_lines", "lines"), ("eval_paragraphs", "paragraphs"), ("e2e", "text, in --output")):
        group.add_argument(f"--{name}", nargs="?", const=True, type=boolean, metavar="BOOL", help=f"also score {what}")
        group.add_argument(f"--no{name}", dest=name, action="store_const", const=False, help=argparse.SUPPRESS)
    group.add_argument("--mask_stride", type=int, metavar="N", help="default: 1, which published results must use")
    group.add_argument("--num_workers", type=int, metavar="N", help="processes; 0 is one for each core; default: 1")
    group = parser.add_argument_group("ICDAR 2015 and Total-Text", "Either file may also be a zip or folder of .txt.")
    group.add_argument("--mode", choices=["end-to-end", "word-spotting"], help="default: end-to-end")
    group.add_argument("--lexicon", choices=["none", "strong", "weak", "generic", "full"], help="default: none")
    group.add_argument("--lexicon-file", metavar="PATH", help="default: lexicons.json.gz beside the ground truth")
    group.add_argument("--reject", type=float, metavar="D", help="drop words this far from the lexicon; default: 1.5")
    group.add_argument("--min-score", type=float, metavar="S", help="drop words that score less; default: 0")
    group.add_argument(
        "--clean", action="store_const", const=True, help="clean predictions as word spotting does truths"
    )
    group.add_argument("--submission", type=Path, metavar="ZIP", help="also write the scored predictions for upload")


def run(args: argparse.Namespace) -> int:
    from hts import evaluation
    from hts.evaluation import report

    own = {"hiertext": HIERTEXT_ONLY, "crops": ()}.get(args.protocol, ICDAR_ONLY)
    given = {name: value for name in HIERTEXT_ONLY + ICDAR_ONLY if (value := getattr(args, name)) is not None}
    if stray := [name for name in given if name not in own]:
        flag = stray[0].replace("_", "-") if stray[0] in ICDAR_ONLY else stray[0]
        raise Error(f"--{flag} does not apply to --protocol {args.protocol}")
    inputs = Inputs(filter(None, [args.gt, args.result, args.lexicon_file]))
    for target in filter(None, [args.output, args.submission]):
        inputs.spare(target)
    gc.disable()  # It would walk the millions of parsed objects again and again.
    try:
        if args.protocol == "hiertext":
            official = args.output or given.keys() & LEVEL_FLAGS.keys()
            levels = ["word", *(level for flag, level in LEVEL_FLAGS.items() if given.get(flag))] if official else None
            stride = given.get("mask_stride", 1)
            scores = evaluation.evaluate_hiertext(args.gt, args.result, levels, stride, given.get("num_workers", 1))
            table = report.hiertext_table(scores, stride)
        elif args.protocol == "crops":
            table = report.crop_table(scores := evaluation.evaluate_crops(args.gt, args.result))
        else:
            options = {name: value for name, value in given.items() if value != "none"}
            table = report.icdar_table(
                scores := evaluation.evaluate_icdar(args.gt, args.result, args.protocol, **options)
            )
    except ValueError as error:
        raise Error(str(error)) from error
    finally:
        gc.enable()
    as_json = json.dumps(scores, indent=2)
    if args.output:
        content = report.score_file(scores, bool(args.e2e)) if args.protocol == "hiertext" else as_json + "\n"
        write_whole(args.output, content.encode())
    print(as_json if args.json else table)
    return 0
