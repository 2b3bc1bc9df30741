"""From files of labels and results to scores."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from hts.errors import LabelError
from hts.evaluation import hiertext
from hts.evaluation.crops import read_crop_texts, score_crops
from hts.evaluation.entries import Entry, by_id, pair_by_id, word_entry
from hts.evaluation.hiertext import Scores
from hts.evaluation.icdar import Protocol
from hts.evaluation.lexicons import KINDS, REJECT, Lexicon
from hts.io import icdar
from hts.io.atomic import write_whole
from hts.io.documents import read_json

File = str | os.PathLike[str]
Document = File | dict[str, Any]  # A file in HierText's format, plain or .gz, or what `json.load` gives for one.
LEXICONS = "lexicons.json.gz"


def _load(document: Document) -> Any:
    return document if isinstance(document, dict) else read_json(Path(document))


def evaluate_hiertext(
    gt: Document, result: Document, levels: Iterable[str] | None = None, mask_stride: int = 1, workers: int = 1
) -> Scores:
    """Fractions by level and name, such as `["word"]["Det-PQ"]`, and under "page" the bag measure and "H-PQ".

    `levels` are by default those that the ground truth labels. `workers` are processes; 0 is one for each core.
    """
    return hiertext.evaluate(_load(gt), _load(result), levels, mask_stride, workers)


def _is_native(document: Document) -> bool:
    return not isinstance(document, dict) and (Path(document).is_dir() or Path(document).suffix.lower() == ".zip")


def _entries(document: Document, name: str, corners: int | None) -> dict[str, Entry]:
    if isinstance(document, dict) or not _is_native(document):
        return by_id(_load(document), name)
    return {key: word_entry(key, words) for key, words in icdar.read_words(Path(document), corners).items()}


def with_lexicon(
    protocol: Protocol, kind: str | None, file: File | None, truths: Sequence[Entry], reject: float = REJECT
) -> Protocol:
    """The protocol with a lexicon from `file`. Without one, the full lexicon is every word that the labels score."""
    if kind is None:
        if file is not None:
            raise ValueError("a lexicon file needs its kind: " + ", ".join(KINDS))
        return protocol
    if kind not in KINDS or reject <= 0:
        raise ValueError(f"the lexicon is one of {KINDS}, and rejects at a distance above 0")
    if file is not None:
        return replace(protocol, lexicon=Lexicon.read(kind, Path(file), reject))
    if kind != "full":
        raise LabelError(f"the {kind} lexicon needs a file: name one, or put {LEXICONS} beside the ground truth")
    words = (word.text for entry in truths for word in protocol.truths(entry))
    return replace(protocol, lexicon=Lexicon(kind, words, reject))


def lexicon_beside(gt: Document, kind: str | None) -> Path | None:
    if isinstance(gt, dict) or kind in (None, "full"):
        return None
    return path if (path := Path(gt).parent / LEXICONS).exists() else None


def evaluate_icdar(
    gt: Document,
    result: Document,
    benchmark: str = "icdar2015",
    mode: str = "end-to-end",
    lexicon: str | None = None,
    lexicon_file: File | None = None,
    reject: float = REJECT,
    min_score: float = 0,
    clean: bool = False,
    submission: File | None = None,
) -> Scores:
    """Fractions such as "E2E-Fscore", under one key that names the protocol. The arguments are `hts eval`'s."""
    protocol = Protocol(benchmark, mode, None, min_score, clean)
    corners = 4 if benchmark == "icdar2015" else None
    true, predicted = _entries(gt, "the ground truth", corners), _entries(result, "the result", corners)
    if _is_native(result):  # A submission may leave out the files of images in which nothing was found.
        predicted = {key: word_entry(key, []) for key in true} | predicted
    pairs = pair_by_id(true, predicted)
    protocol = with_lexicon(protocol, lexicon, lexicon_file or lexicon_beside(gt, lexicon), [*true.values()], reject)
    scores = protocol.score(pairs)
    if submission is not None:
        images = ((key, protocol.predictions(entry)) for key, entry in predicted.items())
        write_whole(Path(submission), icdar.submission(images))
    return scores


def evaluate_crops(gt: File, result: File) -> Scores:
    """Fractions "Folded-Accuracy", "Exact-Accuracy" and "Char-IoU", under "Word crops". Files are rows of JSON."""
    return score_crops(pair_by_id(read_crop_texts(Path(gt)), read_crop_texts(Path(result))))
