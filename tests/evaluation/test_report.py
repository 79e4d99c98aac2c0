import json
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from attnmt.common.files import write_json
from attnmt.common.pairs import SET_NAMES, write_pairs
from attnmt.evaluation.config import EvaluateConfig
from attnmt.evaluation.report import _summary, write_report
from attnmt.evaluation.sentences import select_pairs
from attnmt.translator import Translator

BRIEF = EvaluateConfig(resamples=100, examples=0, heat_maps=1)


def splits(folder, train, test):
    write_pairs(folder / "train.tsv", train)
    write_pairs(folder / "test.tsv", test)
    return folder


def read(path):
    return json.loads(path.read_bytes())


def test_the_stage_agrees_with_the_translator_and_with_sacrebleus_command(
    tiny_model, pairs, tmp_path
):
    test = [*pairs[:60], pairs[0]._replace(target='"Another $wording$," she said.')]
    translator = Translator(tiny_model)
    summary = write_report(translator, splits(tmp_path, [], test), EvaluateConfig(), tmp_path)

    folder = tmp_path / "evaluation"
    _, *rows = (line.split("\t") for line in (folder / "translations.tsv").read_text().splitlines())
    outputs = [row[-1] for row in rows]
    assert outputs == translator.translate([pair.source for pair in test])
    (tmp_path / "test.en").write_text("".join(f"{pair.target}\n" for pair in test))
    command = [sys.executable, "-m", "sacrebleu", tmp_path / "test.en", "-w", "2", "-f", "json"]
    theirs = json.loads(subprocess.check_output(command, input="\n".join(outputs), text=True))

    scores, signatures = read(tmp_path / "scores.json"), read(tmp_path / "signatures.json")
    assert scores["bleu_one_reference"] == theirs["score"]
    assert signatures["bleu_one_reference"] == theirs["signature"]
    assert signatures["bleu"].startswith("nrefs:var")
    assert (scores["sentences"], scores["pairs"], scores["held_out"]) == (60, 61, 1)
    assert f"BLEU {scores['bleu']:.1f}" in summary and "mean nothing" not in summary
    pictures = {path.stem for path in folder.glob("*.png")}
    assert pictures == {"attention", "bleu_by_length", "curves", "examples"}
    assert "## Worst" in (folder / "report.md").read_text()
    assert not {"sets", "dev_sets"} & scores.keys()

    health = read(folder / "health.json")
    assert (health["faults"], health["toy"], health["dev"]["bleu_in_training"]) == ([], True, 100)
    assert "toy model" in summary and "Training measured 100.0" in summary


def test_each_named_set_is_scored_by_itself(tiny_model, pairs, tmp_path):
    easy, hard = (
        pairs[:30],
        [pair._replace(target="Quite other words here.") for pair in pairs[30:45]],
    )
    sets = {"test": {"easy": easy, "hard": hard}, "dev": {"hard": easy[:12]}}
    for split, named in sets.items():
        (tmp_path / split).mkdir()
        for name, rows in named.items():
            write_pairs(tmp_path / split / f"{name}.tsv", rows)
    write_json(tmp_path / SET_NAMES, {split: list(named) for split, named in sets.items()})
    summary = write_report(Translator(tiny_model), splits(tmp_path, [], easy), BRIEF, tmp_path)

    scores = read(tmp_path / "scores.json")
    assert (
        scores["bleu"] == scores["sets"]["easy"]["bleu"] > 90 > 5 > scores["sets"]["hard"]["bleu"]
    )
    assert [each["sentences"] for each in scores["sets"].values()] == [scores["sentences"], 15]
    assert scores["dev_sets"]["hard"]["sentences"] == 12
    assert [line.partition(":")[0] for line in summary.splitlines()[:3]] == [
        "test easy",
        "test hard",
        "dev hard",
    ]
    assert "tok:13a" in read(tmp_path / "signatures.json")["sets"]["hard"]["bleu"]
    assert len((tmp_path / "evaluation/translations-test-hard.tsv").read_text().splitlines()) == 16


@pytest.mark.parametrize(("loss", "text"), [(-0.5, "nothing"), (0.04, "nothing"), (2, "up to 2")])
def test_noisy_typing_never_has_a_negative_cost(loss, text):
    names = ("bleu", "bleu_ci", "chrf", "chrf_ci", "bleu_one_reference", "bleu_bare_network")
    [line] = _summary("test", dict.fromkeys([*names, "sentences"], 1) | {"robustness_loss": loss})
    assert f"costs {text}" in line


def test_with_no_test_set_the_scores_are_said_to_mean_nothing(tiny_model, pairs, tmp_path):
    summary = write_report(
        Translator(tiny_model), splits(tmp_path, pairs[:11], []), BRIEF, tmp_path
    )
    scores = read(tmp_path / "scores.json")
    assert (scores["sentences"], scores["held_out"]) == (11, 0)
    assert "mean nothing" in summary


def test_a_model_without_attention_says_so(phrasebook, pairs, tmp_path):
    translator = phrasebook(lambda text, to: text)
    history = [{"step": 5, "train_loss": 2.0, "train_accuracy": 0.5}]
    translator.bundle = SimpleNamespace(
        learnt_from_a_model=False,
        history=lambda: history,
        best_validation=lambda: history[0],
        dev=list,
        model=SimpleNamespace(attends=False),
    )
    assert "no attention" in write_report(
        translator, splits(tmp_path, [], pairs[:3]), BRIEF, tmp_path
    )
    assert not (tmp_path / "evaluation/attention.png").exists()


@pytest.mark.parametrize(("seen", "kept", "held_out"), [(1, [1, 2], True), (3, [3], False)])
def test_pairs_that_a_parent_saw_are_left_out(pairs, tmp_path, seen, kept, held_out):
    bundle = SimpleNamespace(
        learnt_from_a_model=True, seen=lambda test: np.arange(len(test)) < seen
    )
    selection = select_pairs(bundle, splits(tmp_path, pairs[3:4], pairs[:3]))
    assert selection.pairs == [pairs[row] for row in kept]
    assert (selection.left_out, selection.held_out) == (seen, held_out)
    assert "parent" in selection.notes()[0]
