"""Homoglyphs share a class, and every word comes back in one script."""

import itertools
import unicodedata
from dataclasses import replace

import numpy as np
import pytest
from fakes import ScriptedEngine, read_lines

from hts.alphabet import HOMOGLYPHS, LATIN, MULTILINGUAL, Alphabet
from hts.spotting.layout.lines import build_lines
from hts.spotting.recognition.decoding import DraftRecognizer
from hts.spotting.recognition.scripts import script_of
from hts.spotting.settings import Settings
from hts.structures import reading_array

ALPHABET = Alphabet(MULTILINGUAL)


def spelt(*texts, alphabet=ALPHABET):
    return tuple(
        line.text
        for line in build_lines(read_lines(*texts, alphabet=alphabet), [(999, 999)], alphabet, Settings()).lines
    )


def decoded(*positions):
    [found] = DraftRecognizer(ScriptedEngine(ALPHABET, *positions), ALPHABET).recognize(np.zeros((1, 32, 8)))
    lines = replace(read_lines("a"), readings=reading_array([found]))
    return build_lines(lines, [(999, 999)], ALPHABET, Settings(), min_score=0).lines[0]


def test_homoglyphs_share_a_class():
    assert len(MULTILINGUAL) == 504 and not HOMOGLYPHS.keys() & set(MULTILINGUAL)
    assert len(set(ALPHABET.encode("AАΑ"))) == len(set(ALPHABET.encode("ГΓ"))) == 1


@pytest.mark.parametrize(
    "page",
    [
        ["Ресторан «Москва» открыт с утра, а бар — нет"],
        ["РЕСТОРАН", "Добро пожаловать"],
        ["Це її місто, і він тут"],
        ["Ово је његов град"],
        ["ΠΑΝΕΠΙΣΤΗΜΙΟ ΑΘΗΝΩΝ", "ΚΑΙ ΤΟ", "το φως, ο κόσμος"],
        ["Компания Apple и её iPhone, XX век, XIX век"],
        ["A cop, a pea, ТОРТ".replace("ТОРТ", "TOP")],
        ["The word дом means a house, or a home"],
        ["5 µg and 10 µm", "4.7 k\N{OHM SIGN} or 8 Ω", "TNF-α at p<0.05"],
        ["Đà Nẵng, ĐƯỜNG"],
        ["MEĐU kućama"],
        ["MAÐUR og kona"],
        ["Wrocław İstanbul Åberg Dvořák 1¼ m²"],
    ],
)
def test_text_survives_its_classes(page):
    assert spelt(*page) == tuple(page)


def test_a_stray_letter_does_not_turn_a_page_of_codes_cyrillic():
    assert spelt("Order list for the north depot", "AB 12 ж", "PE-100")[1:] == ("AB 12 ж", "PE-100")


def test_crops_read_together_are_spelt_apart():
    lines = replace(read_lines("Добро пожаловать", "TOP", alphabet=ALPHABET), image_ids=np.arange(2))
    assert build_lines(lines, [(999, 999)] * 2, ALPHABET, Settings()).lines[1].text == "TOP"


def test_an_alphabet_with_its_own_cyrillic_classes_keeps_them():
    assert spelt("сор cop", alphabet=Alphabet(LATIN + "сорт")) == ("сор cop",)


def test_a_doubtful_letter_of_another_script_gives_way_and_scores_low():
    line = decoded("при", {"n": 0.7, "п": 0.3}, "ев")
    assert line.text == "припев" and line.chars[3].score == pytest.approx(0.3)
    assert decoded("wal", {"к": 0.8, "k": 0.2}, "ing").text == "walking"


def test_sure_letters_of_two_scripts_are_two_words():
    assert decoded("Яndex").text == "Я ndex"


@pytest.mark.parametrize("seed", range(30))
def test_no_run_of_letters_ever_mixes_scripts(seed):
    rng, pool = np.random.default_rng(seed), list("aeopcABHNZinbdбжиптГПαβκνλμΩ- 1")
    positions = [dict(zip(rng.choice(pool, 3, False), rng.dirichlet([0.3] * 3) + 1e-6, strict=True)) for _ in range(25)]
    for word in decoded(*positions).words:
        for _, run in itertools.groupby(word.text, str.isalpha):
            scripts = set(map(script_of, run)) - {None}
            assert len(scripts) < 2, list(map(unicodedata.name, word.text))
