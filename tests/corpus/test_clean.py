from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from attnmt.common.folding import sentence_key
from attnmt.corpus import clean as cleaning
from attnmt.corpus import split
from attnmt.corpus.config import SPLITS, CleanConfig
from attnmt.errors import UserError


def numbered(stop, start=0):
    return [(f"Sentence {n}.", f"Oración {n}.") for n in range(start, stop)]


def assert_leak_free(splits):
    keys = [{sentence_key(text) for pair in splits[name] for text in pair[:2]} for name in SPLITS]
    assert all(keys)
    assert not any(first & second for first, second in combinations(keys, 2))


def sides(splits):
    return {pair: name for name in SPLITS for pair in splits[name]}


def hashed(sources, targets):
    columns = {"source_hash": sources, "target_hash": targets}
    return pd.DataFrame(columns, dtype=np.uint64).assign(source_lang="es", target_lang="en")


def test_faulty_pairs_are_dropped_and_reported(save, stages):
    good = [("¿Qué?", "What?"), ("¿qué?", "What?"), ("No.", "I don't think so.")]
    bad = [good[0], ("", "Alone."), ("a" * 700, "b" * 700), ("Sí.", "Yes, and so on. " * 5)]
    splits = stages(source=save("a.tsv", good + bad), columns=["es", "en"])
    assert [pair[:2] for pair in splits["train"]] == good
    reasons = {"empty side": 5, "duplicate": 4, "too long": 6, "length mismatch": 7}
    assert splits["counts"]["skipped"] == {reason.replace(" ", "_"): 1 for reason in reasons}
    listed = Path("skipped.tsv").read_text().splitlines()[1:]
    assert listed == [f"{reason}\t{line}\ta.tsv" for reason, line in reasons.items()]


@pytest.mark.parametrize(
    ("code", "short", "long"),
    [
        ("zh", "走。", "我昨天在图书馆看到了你的弟弟。"),
        ("ko", "가.", "어제 도서관에서 네 남동생을 봤어."),
        ("hi", "जाओ।", "मैंने कल पुस्तकालय में तुम्हारे छोटे भाई को देखा।"),
    ],
)
def test_lengths_are_judged_fairly_in_other_scripts(save, stages, code, short, long):
    english = "I saw your younger brother at the library yesterday."
    good = [("Go.", short), *((english * n, long * n) for n in (1, 2, 3))]
    source = save("a.tsv", [*good, (english * 2, short)])
    splits = stages(source=source, columns=["en", code], source_lang="en", target_lang=code)
    assert [pair[:2] for pair in splits["train"]] == good


def test_translations_of_one_sentence_stay_on_one_side(save, stages):
    variants = [(f"SENTENCE {n}!", f"Frase {n}.") for n in range(600)]
    variants += [(f"Phrase {n}.", f"¡oracion {n}!") for n in range(600)]
    splits = stages(source=save("a.tsv", numbered(600) + variants))
    assert_leak_free(splits)
    assert sum(splits["counts"][name] for name in SPLITS) == 1800


def test_a_sentence_keeps_its_side_when_pairs_are_added(save, stages):
    before = sides(stages(source=save("a.tsv", numbered(2000))))
    more = numbered(5000, 2000) + [(f"Sentence {n}.", f"Frase {n}.") for n in range(2000)]
    after = sides(stages(source=["a.tsv", save("b.tsv", more)]))
    assert before.items() <= after.items()


def test_sizes_suit_small_and_large_corpora():
    sources, targets = np.random.default_rng(1).integers(2**64, size=(2, 600_000), dtype=np.uint64)
    small = split.held_out(hashed(sources[:3000], targets[:3000]), CleanConfig())
    large = split.held_out(hashed(sources, targets), CleanConfig())
    assert 110 < small["dev"].sum() < 190 and 110 < small["test"].sum() < 190
    assert 900 < large["dev"].sum() < 2200 and 1800 < large["test"].sum() < 4400
    # What was trained on is never held out later.
    assert all((large[name][:3000] <= small[name]).all() for name in ("dev", "test"))


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 400), st.integers(0, 400)), min_size=100, max_size=200))
def test_no_split_leaks(edges):
    hashes = np.random.default_rng(1).integers(2**64, size=401, dtype=np.uint64)
    pairs = hashed(*hashes[np.array(edges).T])
    held = split.held_out(pairs, CleanConfig(held_out_share=0.25))
    assert not (held["dev"] & held["test"]).any()
    for chosen in held.values():
        assert not split.overlapping(pairs[~chosen], pairs[chosen]).any()


def test_given_dev_and_test_are_untouched_and_leave_train(save, stages):
    dev = [("Zebra.", "Cebra."), ("sentence 3", "Otra."), ("Zebra.", "Cebra."), ("a" * 700, "b")]
    test = [("Two  spaces.", "ORACION 5"), ("Zebra!", "Una cebra.")]
    splits = stages(
        source=save("a.tsv", numbered(300)), dev=save("dev.tsv", dev), test=save("test.tsv", test)
    )
    assert [(pair.target, pair.source) for pair in splits["dev"]] == dev
    assert [(pair.target, pair.source) for pair in splits["test"]] == test
    counts = splits["counts"]
    assert counts["train"] == 298 and counts["test_pairs_overlapping_dev"] == 1
    assert counts["skipped"]["overlaps_dev"] == counts["skipped"]["overlaps_test"] == 1


def test_dev_is_split_off_when_only_test_is_given(save, stages):
    splits = stages(source=save("a.tsv", numbered(1000)), test=save("test.tsv", numbered(100)))
    assert_leak_free(splits)
    assert len(splits["test"]) == 100


def test_several_directions_are_leak_free_together(save, stages):
    french = [(f"La phrase {n}.", f"Sentence {n}.") for n in range(500, 1500)]
    sources = [
        save("a.tsv", numbered(1000)),
        {"path": save("b.tsv", french), "columns": ["fr", "en"]},
    ]
    splits = stages(source=sources, more_directions=[("en", "es"), ("en", "fr")])
    assert_leak_free(splits)
    for name in SPLITS:
        assert {pair[2:] for pair in splits[name]} == {("es", "en"), ("en", "es"), ("en", "fr")}


def test_a_direction_without_pairs_is_refused(save, stages):
    with pytest.raises(UserError, match="no en-fr pairs"):
        stages(source=save("a.tsv", numbered(5)), more_directions=[("en", "fr")])


def test_samples_are_random_nested_and_share_dev_and_test(save, stages):
    save("a.tsv", numbered(1000))
    small, large, whole = (stages({"max_train_pairs": n}, source="a.tsv") for n in (100, 400, 5000))
    assert (len(small["train"]), len(large["train"])) == (100, 400)
    assert set(small["train"]) < set(large["train"]) < set(whole["train"])
    assert small["train"] != whole["train"][:100]
    assert (small["dev"], small["test"]) == (whole["dev"], whole["test"])


def test_nothing_is_held_out_of_eleven_pairs(save, stages, capsys):
    splits = stages(source=save("a.tsv", numbered(11)))
    assert [len(splits[name]) for name in SPLITS] == [11, 0, 0]
    assert "Nothing is held out" in capsys.readouterr().err


def test_a_corpus_past_the_limit_is_refused(save, stages, monkeypatch):
    monkeypatch.setattr(cleaning, "MAX_PAIRS", 10)
    with pytest.raises(UserError, match="limit of 10 pairs"):
        stages(source=save("a.tsv", numbered(11)))


def test_the_synthetic_corpus_goes_through(stages):
    splits = stages(source="synthetic", synthetic_pairs=1000)
    assert_leak_free(splits)
    assert sum(len(splits[name]) for name in SPLITS) == 1000
