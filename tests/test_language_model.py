import itertools
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from conftest import ROOT, SIGN, hts_command
from fakes import ScriptedEngine

import hts
from hts.alphabet import MULTILINGUAL, REPLACEMENT, Alphabet
from hts.runtime.model_folder import DESCRIPTION, LANGUAGE_MODEL, SHIPPED, ModelFolder
from hts.spotting.recognition.decoding import DraftRecognizer
from hts.spotting.recognition.language_model import NOTHING, symbol
from hts.spotting.recognition.rescoring import MAX_SPELLINGS, likeliest_spellings
from hts.spotting.recognition.scripts import scripts_of

ALPHABET = Alphabet(MULTILINGUAL)


@pytest.fixture(scope="module")
def table():
    return ModelFolder.open(SHIPPED).language_model()


def revise(table, *positions):
    """The text and scores. `positions` are as `ScriptedEngine` takes them."""
    [found] = DraftRecognizer(ScriptedEngine(ALPHABET, *positions), ALPHABET, table).recognize(
        np.zeros((1, 32, 8), np.uint8)
    )
    assert ((found.scores >= 0) & (found.scores < 1.001)).all()
    return scripts_of(ALPHABET).spell(found.classes, np.zeros(1, int), [0]), found.scores


@pytest.mark.parametrize(
    ("positions", "text"),
    [
        (["COM", {"E": 0.7, "P": 0.3}, "ANY"], "COMPANY"),
        (["S", {"": 0.9, "I": 0.1}, "GN"], "SIGN"),
        (["Cir", {"i": 0.6, "": 0.4}, "cle"], "Circle"),
        (["the c", {"0": 0.6, "o": 0.3, "O": 0.1}, "ffee, ", {"t": 0.6, "f": 0.4}, "resh"], "the coffee, fresh"),
        (["Stra", {"6": 0.55, "s": 0.45}, "se-caf", {"é": 0.5, "e": 0.1, "c": 0.4}], "Strasse-café"),
        (["рестора", {"п": 0.6, "н": 0.4}], "ресторан"),
        (["καλημ", {"έ": 0.4, "ξ": 0.6}, "ρα"], "καλημέρα"),
    ],
)
def test_doubt_is_settled_by_spelling(table, positions, text):
    assert revise(table, *positions)[0] == text


@pytest.mark.parametrize(
    ("positions", "text"),
    [
        (["COM", {"E": 0.98, "P": 0.02}, "ANY"], "COMEANY"),
        (["recieve teh"], "recieve teh"),
        (["X7", {"8": 0.55, "B": 0.45}, "K2"], "X78K2"),
        (["10", {"8": 0.51, "3": 0.49}], "108"),
        ([{"1": 0.7, "i": 0.3}, {"5": 0.7, "s": 0.3}], "15"),
        (["U", {".": 0.6, "": 0.4}, "S", {".": 0.6, "": 0.4}, "A"], "U.S.A"),
        (["to", {" ": 0.6, "": 0.4}, "day"], "to day"),
        (["a", {REPLACEMENT: 0.6, "n": 0.4}, "d"], f"a{REPLACEMENT}d"),
        (["international" * 2, {"x": 0.6, "s": 0.4}], "international" * 2 + "x"),
    ],
)
def test_sure_letters_codes_marks_and_unknown_letters_stay(table, positions, text):
    assert revise(table, *positions)[0] == text


def test_scores_follow_the_choice(table):
    assert revise(table, "COM", {"E": 0.4, "P": 0.6}, "ANY")[1][3] > 0.95
    assert revise(table, "X7", {"8": 0.55, "B": 0.45}, "K2")[1] == pytest.approx([1, 1, 0.55, 1, 1], abs=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_the_likeliest_spellings_match_brute_force(seed):
    probs = np.random.default_rng(seed).dirichlet(np.ones(4), 5) * 0.96 + 0.01
    every = {way: probs[range(5), way].prod() for way in itertools.product(range(4), repeat=5)}
    spellings, beliefs = likeliest_spellings(probs)
    assert beliefs == pytest.approx(sorted(every.values(), reverse=True)[:MAX_SPELLINGS])
    assert beliefs == pytest.approx([every[tuple(way)] for way in spellings.tolist()])


@pytest.mark.parametrize("seed", range(5))
def test_deleted_positions_do_not_change_a_weight(table, seed):
    word = np.array([list(map(symbol, "harbour"))])
    spaced = np.insert(word, np.random.default_rng(seed).integers(0, 8, 4), NOTHING, axis=1)
    assert table.weights(spaced) == pytest.approx(table.weights(word))


def test_a_table_is_fitted_to_a_users_own_words(tmp_path, data_root, table):
    model, text = (
        shutil.copytree(SHIPPED, tmp_path / "model"),
        shutil.copytree(data_root / "synth/text", tmp_path / "t"),
    )
    (text / "words-en.txt").write_text("Zorblax\nthe")
    subprocess.run([sys.executable, ROOT / "tools/fit_spelling.py", model, text, data_root / "ic15-train"], check=True)
    own, doubt = ModelFolder.open(model).language_model(), ("Zorbla", {"s": 0.7, "x": 0.3})
    assert (revise(own, *doubt)[0], revise(table, *doubt)[0]) == ("Zorblax", "Zorblas")
    assert hts_command("export", model, "-o", tmp_path / "again") == 0
    assert np.array_equal(
        ModelFolder.open(tmp_path / "again").language_model().tables["LATIN"].known, own.tables["LATIN"].known
    )


def test_a_model_without_a_table_reads_as_one_with_spelling_off(tmp_path, spotter, capsys):
    model = shutil.copytree(SHIPPED, tmp_path / "model")
    (model / LANGUAGE_MODEL).unlink()
    with pytest.raises(hts.ModelError, match=LANGUAGE_MODEL):
        hts.Spotter(model)
    description = json.loads((model / DESCRIPTION).read_bytes())
    del description["sha256"][LANGUAGE_MODEL]
    (model / DESCRIPTION).write_text(json.dumps(description))
    assert hts.Spotter(model)(SIGN) == hts.Spotter(spelling=False)(SIGN)
    outputs = []
    for options in (["--model", model], ["--no-spelling"]):
        assert hts_command("spot", SIGN, "--format", "json", *options) == 0
        outputs.append(capsys.readouterr().out)
    assert outputs[0] == outputs[1]
