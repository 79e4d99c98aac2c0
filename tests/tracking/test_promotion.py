"""The gate and the commands. Sampling at a high temperature makes a real model a bad one."""

import shutil
from pathlib import Path
from unittest.mock import Mock

import pytest

from attnmt.cli import main
from attnmt.common.files import write_json
from attnmt.common.pairs import SET_NAMES, Pair, write_pairs
from attnmt.evaluation import health
from attnmt.tracking import promotion, registry
from attnmt.translator import Translator

NAME = "attnmt-es-en"
WEAK = {"beam": 1, "temperature": 3.0}


def decisions(store, version):
    tags = store.client.get_model_version(NAME, str(version)).tags
    return [tags[key] for key in sorted(tags) if key.startswith("decision 20")]


def test_promote_refuse_force_and_roll_back(train, register, store, capsys):
    train()
    register(decode=WEAK)
    register(decode={"beam": 1})
    main(["promote"])
    assert registry.aliases(store, NAME) == {"champion": 2}
    assert "promoted against version 1: significantly better" in decisions(store, 2)[0]

    with pytest.raises(
        SystemExit, match="(?s)refused against version 2: significantly worse.*BLEU"
    ):
        main(["promote", "1"])
    register(decode={"beam": 1, "seed": 2})  # Greedy search draws nothing, so this is version 2.
    with pytest.raises(SystemExit, match=r"(?s)not significantly better.*\+0\.00"):
        main(["promote"])
    with pytest.raises(SystemExit, match="needs a --reason"):
        main(["promote", "--force"])
    with pytest.raises(SystemExit, match="already the champion"):
        main(["promote", "2"])
    assert registry.aliases(store, NAME) == {"champion": 2, "challenger": 3}

    main(["promote", "--force", "--reason", "a trial"])
    main(["rollback", "--reason", "trial over"])
    refusal, forced, undone = decisions(store, 3)
    assert refusal.startswith("refused") and undone.endswith("version 2. Reason: trial over")
    assert forced.startswith("promoted by force") and "Reason: a trial\n" in forced

    capsys.readouterr()
    main(["models"])
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert rows[3][:5] == [NAME, "2", "@champion", "51.2", "70.5"]

    main(["compare", "1", "@champion", "--examples", "1"])
    printed = capsys.readouterr().out
    assert printed.count("B is better") == 2
    assert "Sentences/s" in printed and "Largest gains with B" in printed


def test_auto_promote_applies_the_same_gate(train, register, store):
    train()
    register(decode=WEAK)
    few = {"auto_promote": True, "min_sentences": 10**6}
    assert "dev sentences are new to both" in register(decode={"beam": 2}, register=few)
    assert "/3 @champion" in register(decode={"beam": 1}, register={"auto_promote": True})
    assert registry.aliases(store, NAME) == {"champion": 3}


def test_compare_reads_a_users_file(project, capsys):
    (project / "mine.csv").write_text("es;en\nZzyx corre mucho.;Zzyx runs a lot.\n", "utf-8-sig")
    main(["compare", "models/model", "models/model", "--data", "mine.csv"])
    printed = capsys.readouterr().out
    assert "1 sentences" in printed and printed.count("not significant") == 2


def test_a_loss_on_a_named_set_bars_until_it_is_accepted(train, register, store, bundle, capsys):
    # The weak model's own words are the references of this set, so the better model loses on it.
    sources = sorted({pair.source for pair in bundle.dev()})
    weak = Translator(bundle.folder, **WEAK).translate(sources)
    (folder := Path("data/clean/dev")).mkdir(parents=True)
    write_pairs(
        folder / "odd.tsv", [Pair(*row, "es", "en") for row in zip(sources, weak, strict=True)]
    )
    write_json(folder.parent / SET_NAMES, {"dev": ["odd"]})
    train()
    register(decode=WEAK)
    shutil.rmtree("data")  # The champion has its own copy.
    register(decode={"beam": 1}, evaluate={"resamples": 100})

    with pytest.raises(SystemExit, match="no dev set od. The sets are: odd, dev"):
        main(["promote", "--allow-loss", "od"])
    with pytest.raises(
        SystemExit, match="(?s)better on dev; significantly worse on odd.*loss odd$"
    ):
        main(["promote"])
    main(["promote", "--allow-loss", "odd"])
    refusal, promotion = decisions(store, 2)
    assert refusal.startswith("refused") and "accepted with --allow-loss on odd" in promotion
    assert registry.aliases(store, NAME) == {"champion": 2}

    capsys.readouterr()
    main(["compare", "1", "2", "--examples", "0", "--tokenizer", "char"])
    odd, dev = capsys.readouterr().out.split("\ndev: ")
    assert odd.count("B is worse") == dev.count("B is better") == 2 and "tok:char" in dev


def test_a_broken_model_is_refused_though_there_is_no_champion(
    train, register, store, monkeypatch, short_limit
):
    monkeypatch.setattr(health, "_why_toy", lambda *_: None)
    train()
    register(decode=WEAK)
    store.client.delete_registered_model_alias(NAME, "champion")
    with pytest.raises(SystemExit, match="refused: it is broken.*decode.temperature is 3.0"):
        main(["promote", "1"])
    assert registry.aliases(store, NAME) == {}


def test_a_version_that_its_run_found_broken_is_refused(train, register, report, store):
    report("evaluation/health", faults=["It copies its source."])
    train()
    register()
    with pytest.raises(SystemExit, match="it is broken. It copies its source."):
        main(["promote", "1"])
    assert registry.aliases(store, NAME) == {}


def test_a_gate_that_was_interrupted_judges_on_the_next_run(train, register, store, monkeypatch):
    train()
    register(decode=WEAK)
    sections = {"decode": {"beam": 1}, "register": {"auto_promote": True}}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(promotion, "judge", Mock(side_effect=KeyboardInterrupt))
        register(**sections)
    assert "/2 @champion" in register(**sections)


def test_a_candidate_that_does_not_load_is_refused_on_record(train, register, store):
    train()
    register()
    register(decode={"beam": 1})
    (registry.fetch(2) / "step.onnx").write_bytes(b"")
    with pytest.raises(SystemExit, match="step.onnx"):
        main(["promote"])
    assert decisions(store, 2)[0].startswith("refused: it does not load")
