"""Which of a page's words are right, for fitting and checking their scores."""

from collections.abc import Sequence

import numpy as np

from hts.evaluation.entries import Entry
from hts.evaluation.hiertext import fold, items, pair_up
from hts.evaluation.shapes import polygon_overlaps
from hts.page import Word


def judge_words(record: Entry, words: Sequence[Word]) -> dict[int, bool]:
    """By index, whether each word that counts is right, as far as the labels of one of `Dataset.records` can tell."""
    true = items(record, [], True)["word"]
    spell = str if record["case_sensitive"] else fold
    if "word" not in record["labelled_levels"]:
        tokens = {spell(token) for item in true for token in item.text.split()}
        return {index: spell(word.text) in tokens for index, word in enumerate(words) if spell(word.text)}
    overlaps = polygon_overlaps([item.region.polygons[0] for item in true], [np.array(w.polygon) for w in words])
    excused, pairs = pair_up(overlaps, np.array([item.legible for item in true], bool))
    right = {j for i, j, _ in pairs if spell(true[i].text) == spell(words[j].text)}
    return {index: index in right for index, word in enumerate(words) if index not in excused and spell(word.text)}
