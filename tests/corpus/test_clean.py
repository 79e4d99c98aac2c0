from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from attnmt.common.folding import sentence_key, strip_accents
from attnmt.common.pairs import named_sets, read_pairs
from attnmt.corpus import clean as cleaning
from attnmt.corpus import frames, split, tally
from attnmt.corpus.config import SPLITS, CleanConfig, CorpusConfig
from attnmt.corpus.spool import Spool
from attnmt.errors import UserError


def word(number):
    """A number in letters, since sentences that differ only in digits count as one."""
    return str(number).translate(str.maketrans("0123456789", "abcdefghij"))


def numbered(stop, start=0):
    return [
        (f"This is sentence {word(n)}.", f"Es la oración {word(n)}.") for n in range(start, stop)
    ]


def assert_leak_free(splits):
    keys = [{sentence_key(text) for pair in splits[name] for text in pair[:2]} for name in SPLITS]
    assert all(keys)
    assert not any(first & second for first, second in combinations(keys, 2))


def sides(splits):
    return {pair: name for name in SPLITS for pair in splits[name]}


def held_out(sources, targets, config):
    """The split of pairs whose sentences have these hashes."""
    keys, rows = Spool(Path()), np.arange(len(sources))
    for side in (sources, targets):
        keys.append(pd.DataFrame({"row": rows, "key": side}))
    groups = split.find_groups(keys, np.ones(len(rows), bool))
    return split.held_out(sources + targets, np.zeros(len(rows), np.int16), groups, config)


def test_faulty_pairs_are_dropped_and_reported(save, stages):
    good = [("¿Qué?", "What?"), ("¿qué?", "What?"), ("No.", "I don't think so.")]
    bad = [good[0], ("", "Alone."), ("a" * 700, "b" * 700), ("Sí.", "Yes, and so on. " * 5)]
    splits = stages(source=save("a.tsv", good + bad), columns=["es", "en"])
    assert [pair[:2] for pair in splits["train"]] == good
    reasons = {"empty side": 5, "duplicate": 4, "too long": 6, "length mismatch": 7}
    skipped = {reason: count for reason, count in splits["counts"]["skipped"].items() if count}
    assert skipped == {reason.replace(" ", "_"): 1 for reason in reasons}
    listed = [line.split("\t") for line in Path("skipped.tsv").read_text().splitlines()[1:]]
    assert [row[:3] for row in listed] == [
        [why, str(line), "a.tsv"] for why, line in reasons.items()
    ]
    assert [row[3] for row in listed[:3]] == [
        "||| Alone.",
        "¿Qué? ||| What?",
        f"{'a' * 200}… ||| {'b' * 200}…",
    ]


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
    variants = [(f"THIS IS SENTENCE {word(n)}!", f"Es la frase {word(n)}.") for n in range(600)]
    variants += [(f"This is phrase {word(n)}.", f"¡es la oracion {word(n)}!") for n in range(600)]
    splits = stages(source=save("a.tsv", numbered(600) + variants))
    assert_leak_free(splits)
    assert sum(splits["counts"][name] for name in SPLITS) == 1800


def test_a_sentence_keeps_its_side_when_pairs_are_added(save, stages):
    before = sides(stages(source=save("a.tsv", numbered(2000))))
    more = numbered(5000, 2000) + [
        (f"This is sentence {word(n)}.", f"Es la frase {word(n)}.") for n in range(2000)
    ]
    after = sides(stages(source=["a.tsv", save("b.tsv", more)]))
    assert before.items() <= after.items()


def test_sizes_suit_small_and_large_corpora():
    sources, targets = np.random.default_rng(1).integers(2**64, size=(2, 600_000), dtype=np.uint64)
    small = held_out(sources[:3000], targets[:3000], CleanConfig())
    large = held_out(sources, targets, CleanConfig())
    assert 110 < small["dev"].sum() < 190 and 110 < small["test"].sum() < 190
    assert 900 < large["dev"].sum() < 2200 and 1800 < large["test"].sum() < 4400
    # What was trained on is never held out later.
    assert all((large[name][:3000] <= small[name]).all() for name in ("dev", "test"))


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 400), st.integers(0, 400)), min_size=100, max_size=200))
def test_no_split_leaks(edges):
    hashes = np.random.default_rng(1).integers(2**64, size=401, dtype=np.uint64)
    pairs = hashes[np.array(edges)]
    held = held_out(*pairs.T, CleanConfig(held_out_share=0.25))
    assert not (held["dev"] & held["test"]).any()
    for chosen in held.values():
        assert not np.isin(pairs[chosen], pairs[~chosen]).any()


def test_given_dev_and_test_are_untouched_and_leave_train(save, stages):
    dev = [
        ("Zebra.", "Cebra."),
        ("this is sentence d", "Otra."),
        ("Zebra.", "Cebra."),
        ("a" * 700, "b"),
    ]
    test = [("Two  spaces.", "ES LA ORACION F"), ("Zebra!", "Una cebra.")]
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
    french = [
        (f"Voici la phrase {word(n)}.", f"This is sentence {word(n)}.") for n in range(500, 1500)
    ]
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


def test_a_sentence_inside_a_paragraph_stays_on_one_side(save, stages):
    paragraphs = [
        (
            f"I saw the {word(n)} dog. {english} It ran to {word(n)}.",
            f"Vi el perro {word(n)}. {spanish}",
        )
        for n, (english, spanish) in enumerate(numbered(400))
    ]
    splits = stages(source=save("a.tsv", numbered(800) + paragraphs))
    trained = " ".join(pair.target for pair in splits["train"])
    held = [pair.target for pair in splits["dev"] + splits["test"]]
    assert any("dog" in text for text in held)
    assert not any(part.strip() + "." in trained for text in held for part in text.split(".")[:-1])


def test_sentences_that_differ_in_what_is_masked_stay_on_one_side(save, stages):
    masked = ["12", "3.5", "`a.b`", "https://example.org/x", "{name}"]
    rows = [(f"{span} {en}", f"{span} {es}") for span in masked for en, es in numbered(300)]
    splits = stages(source=save("a.tsv", rows))
    texts = [{pair.target.split(" ", 1)[1] for pair in splits[name]} for name in SPLITS]
    assert all(texts) and sum(map(len, texts)) == 300


def test_a_sentence_with_tags_and_without_stays_on_one_side(save, stages):
    tagged = [tuple(f'<g id="1">{text}</g>' for text in row) for row in numbered(300)]
    splits = stages(source=save("a.tsv", numbered(300) + tagged))
    for name in SPLITS:
        texts = {pair.target for pair in splits[name]}
        plain = {text for text in texts if "<" not in text}
        assert plain and texts - plain == {f'<g id="1">{text}</g>' for text in plain}


def test_a_given_set_takes_its_sentences_out_of_paragraphs_but_not_a_stock_phrase(save, stages):
    dev = [("We sold 12 red houses in the valley. Thanks.", "Vendimos 12 casas rojas. Gracias.")]
    leak = ("It rained. We sold 7 red houses in the valley.", "Llovió. Se vendieron 7 casas rojas.")
    fair = ("I am fine. Thanks.", "Estoy bien. Gracias.")
    splits = stages(source=save("a.tsv", [leak, fair]), dev=save("dev.tsv", dev))
    assert [pair.target for pair in splits["train"]] == [fair[0]]


def test_long_paragraphs_are_split_where_their_sentences_line_up(save, stages):
    english = ["Call `a. B` to open the door.", "It has 3 locks.", "Then go into the big house."]
    spanish = [
        "Llama a `a. B` para abrir.",
        "Tiene 3 cerraduras.",
        "Luego entra en la casa grande.",
    ]
    unlike = [
        [spanish[0], spanish[2] + " Sí. Ya."],
        [spanish[0], "Tiene 8 cerraduras.", spanish[2]],
        ["Sí.", spanish[1], "Luego entra en la casa grande y cierra la puerta con mucho cuidado."],
    ]
    rows = [(" ".join(english), " ".join(each)) for each in (spanish, *unlike)]
    splits = stages({"max_characters": 60}, source=save("a.tsv", [*rows, ("Go.", "Ve.")]))
    assert [pair.target for pair in splits["train"]] == [*english, "Go."]
    assert [pair.source for pair in splits["train"]] == [*spanish, "Ve."]
    counts = splits["counts"]
    assert (counts["paragraphs_split"], counts["pairs_from_paragraphs"]) == (1, 3)
    assert counts["skipped"]["too_long"] == 3


def test_chunks_make_no_difference(save, stages, monkeypatch):
    rows = [(f"Go to 5 {word(n // 3)}. {en}", es) for n, (en, es) in enumerate(numbered(400))]
    for n in range(0, 400, 50):
        rows[n] = (
            f"The {word(n)} dog is rather big and very old. " * 4,
            f"El perro {word(n)} es grande. " * 4,
        )
    files = {"source": save("a.tsv", rows * 2), "dev": save("dev.tsv", rows[301:305])}
    whole = stages({"max_characters": 70}, **files)
    listed = Path("skipped.tsv").read_bytes()
    monkeypatch.setattr(frames, "CHUNK_ROWS", 137)
    monkeypatch.setattr(tally, "_BYTES_IN_MEMORY", 100)
    assert stages({"max_characters": 70}, **files) == whole
    assert Path("skipped.tsv").read_bytes() == listed
    counts = whole["counts"]
    assert counts["paragraphs_split"] and counts["skipped"]["overlaps_dev"] and counts["test"]
    assert sorted(path.name for path in Path("data").iterdir()) == ["clean", "raw"]


@pytest.mark.slow
def test_worker_processes_make_no_difference(stages, caplog):
    alone = stages(source="synthetic", synthetic_pairs=90_000)
    frames._pool().start(wait=True)
    assert stages(source="synthetic", synthetic_pairs=90_000) == alone
    assert not caplog.records


def test_named_sets_are_kept_apart_and_all_leave_train(save, stages):
    save("news.en", "This is sentence b.\n"), save("news.es", "Otra.\n")
    dev = [
        {"name": "talk", "path": save("talk.tsv", numbered(5, 2))},
        {"name": "news", "en": "news.en", "es": "news.es"},
        {"name": "talk", "path": save("more.tsv", numbered(6, 5))},
    ]
    splits = stages(source=save("a.tsv", numbered(20)), dev=dev)
    sets = named_sets(Path("data/clean"), "dev")
    assert [(name, len(list(read_pairs(path)))) for name, path in sets.items()] == [
        ("talk", 4),
        ("news", 1),
    ]
    assert splits["dev"] == list(read_pairs(sets["talk"]))
    assert splits["counts"]["sets"] == {"dev": {"talk": 4, "news": 1}}
    assert len(splits["train"]) == 15
    assert named_sets(Path("data/clean"), "test") == {}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"dev": [{"name": "a", "path": "a.tsv"}, "b.tsv"]}, "every entry"),
        ({"test": [{"name": name, "path": "a.tsv"} for name in "aA"]}, "only in case"),
        ({"test": {"name": "../a", "path": "a.tsv"}}, "not a name"),
        ({"source": {"name": "a", "path": "a.tsv"}}, "only entries of dev and test"),
    ],
)
def test_bad_names_are_refused(settings, cause):
    with pytest.raises(UserError, match=cause):
        CorpusConfig.parse(settings, "params.yaml")


@given(st.text() | st.text("aZ9 ñÉßİ¿«’…\u0301\u0338=_\xa0ŉ"))
def test_sentence_keys_are_those_that_saved_models_hold(text):
    letters = regex.sub(r"[^\p{L}\p{M}\p{N}]", "", strip_accents(text.casefold()))
    assert sentence_key(text) == (letters or text)
