"""The gate and the commands. Sampling at a high temperature makes a real model a bad one."""

from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest

from attnmt.cli import main
from attnmt.common.pairs import Pair
from attnmt.tracking import promotion, registry
from attnmt.tracking.gate import judge, unseen_pairs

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

    with pytest.raises(SystemExit, match="refused against version 2: significantly worse.*BLEU"):
        main(["promote", "1"])
    register(decode={"beam": 1, "seed": 2})  # Greedy search draws nothing, so this is version 2.
    with pytest.raises(SystemExit, match=r"not significantly better.*\+0\.00"):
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
    assert forced.startswith("promoted by force") and forced.endswith("Reason: a trial")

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


def trained_on(*sentences, directions=(("es", "en"),)):
    def seen(pairs):
        return np.array([pair.source in sentences or pair.target in sentences for pair in pairs])

    return SimpleNamespace(directions=directions, seen=seen)


def test_only_sentences_new_to_both_models_count():
    rows = [("uno", "one"), ("dos", "two"), ("dos", "a pair"), ("tres", "three"), ("tres", "three")]
    pairs = [Pair(*row, "es", "en") for row in rows] + [Pair("un", "a", "fr", "en")]
    assert unseen_pairs(trained_on("uno"), trained_on("two"), pairs) == [pairs[3]]


def test_another_language_pair_is_refused():
    french = SimpleNamespace(bundle=trained_on(directions=[("fr", "en")]))
    verdict = judge(SimpleNamespace(bundle=trained_on()), french, 100)
    assert not verdict.passed
    assert verdict.text == "it translates fr to en, and the champion es to en"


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
