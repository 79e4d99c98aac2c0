"""The benchmark's bookkeeping. Its timings are no test."""

import gzip

import pytest

from attnmt.errors import UserError
from attnmt.serving.limits import MAX_CHARACTERS, MAX_TEXTS
from benchmarks import compare, http_client, interfaces, ours, peer, training
from benchmarks.bench import Bench
from benchmarks.corpora import read_splits
from benchmarks.peer_recipes import RECIPES
from benchmarks.report import report

PEER = {
    "baseline": {"seconds": 900, "steps": 3300, "dev_bleu": 52.0, "bleu": 51.0},
    "short": {"seconds": 800, "steps": 2400, "dev_bleu": 51.6, "bleu": 50.2},
    "small": {"seconds": 200, "steps": 3300, "dev_bleu": 49.0, "bleu": 51.5},
}
COSTS = {"seconds": 80, "other_seconds": 20, "gigabytes": 1.0, "steps": 100}


@pytest.fixture
def table(tmp_path):
    (folder := tmp_path / "table").mkdir()
    for split in ("train", "dev", "test"):
        text = "\ufeffI see a cat.\tVeo un gato.\r\nI can see one cat.\tVeo un gato.\r\n"
        (folder / f"{split}.tsv").write_text(text, encoding="utf-8")
    return folder


@pytest.fixture
def parallel(tmp_path):
    (folder := tmp_path / "parallel").mkdir()
    for language, text in {"fr": "Un\tchat.\n\nOui.\n", "en": "A cat.\nAlone.\nYes.\n"}.items():
        (folder / f"train.{language}.gz").write_bytes(gzip.compress(text.encode()))
        (folder / f"dev.{language}").write_text(text)
        (folder / f"test2016.{language}").write_text(text)
    return folder


@pytest.fixture
def bench(table, tmp_path):
    return Bench(tmp_path / "work", read_splits(table))


def test_a_table_is_read_in_either_direction(table):
    assert read_splits(table)["test"][0] == ("Veo un gato.", "I see a cat.", "es", "en")
    assert read_splits(table, "es")["test"][0] == ("I see a cat.", "Veo un gato.", "en", "es")


def test_parallel_files_stay_aligned_past_an_empty_line(parallel):
    pairs = [("Un chat.", "A cat.", "fr", "en"), ("Oui.", "Yes.", "fr", "en")]
    assert read_splits(parallel) == {"train": pairs, "dev": pairs, "test": pairs}


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("dev.fr", b"Oui.\n", "differ in length"),
        ("dev.fr", b"\n\n\n", "no usable pairs in dev"),
        ("dev.fr", b"\xe9\n", "UTF-8"),
        ("train.fr.gz", b"plain", "cannot be read"),
        ("dev.de", b"Ja.\n", "found: de, en, fr"),
        ("test.fr", b"Oui.\n", "more than one test file"),
    ],
)
def test_a_faulty_folder_is_refused(parallel, file, content, message):
    (parallel / file).write_bytes(content)
    with pytest.raises(UserError, match=message):
        read_splits(parallel)


def test_missing_data_says_what_is_needed(tmp_path):
    with pytest.raises(UserError, match=r"needs train\.tsv"):
        read_splits(tmp_path)


def test_results_last_between_parts_but_not_across_data(bench):
    bench.record("peer", "baseline", PEER["baseline"])
    work, splits = bench.work.parent, bench.splits
    assert Bench(work, splits).results == {"peer": {"baseline": PEER["baseline"]}}
    assert Bench(work, splits | {"test": splits["test"][:1]}).results == {}
    assert bench.sources() == ["Veo un gato."]


def test_each_folder_gets_its_own_table(bench, table, parallel, capsys, monkeypatch):
    monkeypatch.setattr("os.environ", {"PATH": ""})
    bench.record("idle", "help", 0.1)
    compare.main([str(table), str(parallel), "--work", str(bench.work.parent), "--parts"])
    first, second = capsys.readouterr().out.split("## parallel, fr→en")
    assert "## table, es→en" in first and "attnmt --help" in first and not second.strip()


def test_size_chooses_the_parts_unless_they_are_given():
    small, large = (compare.for_corpus(compare.parse([]), size) for size in (False, True))
    assert "quick" in small.parts and "ct2" not in small.parts
    assert "reach" in large.parts and [RECIPES[name].steps for name in large.peer_configs] == [None]
    assert compare.for_corpus(compare.parse(["--parts", "ct2"]), False).parts == ["ct2"]


def test_the_peers_best_is_the_soonest_that_nearly_reaches_the_baseline_on_dev():
    assert training.contenders({"peer": PEER}) == ["short", "baseline"]


def test_a_step_is_timed_without_the_peers_start():
    log = (
        "[2027-01-09 23:59:00,000 INFO] Starting training\n"
        "[2027-01-09 23:59:50,500 INFO] Step 10/  100; acc: 4.5;\n"
        "[2027-01-10 00:00:35,500 INFO] Step 100/  100; acc: 9.5;\n"
    )
    assert peer.step_seconds(log) == 0.5


@pytest.mark.parametrize(("dev", "steps"), [([51.9, 52.0], [100, 125]), ([1] * 5, [196, 245])])
def test_the_ladder_stops_by_dev_bleu_alone(bench, monkeypatch, dev, steps):
    runs, asked = (COSTS | {"dev_bleu": bleu, "bleu": 60.0} for bleu in dev), []
    monkeypatch.setattr(ours, "new_project", lambda *given: asked.extend(given[-1]))
    monkeypatch.setattr(ours, "run_pipeline", lambda *_: next(runs))
    bench.results["peer"] = PEER
    training.train_to_reach(bench, compare.parse(["--steps", "100"]))
    assert len(asked) == len(dev) and asked[-2:] == [f"train.steps={each}" for each in steps]
    assert f"| ≥ 8× | {'yes' if dev[-1] >= 52 else 'NO'} |" in report(bench.results)


@pytest.mark.parametrize(("bleu", "met"), [(51.0, "yes"), (50.9, "NO")])
def test_being_sooner_counts_only_at_the_baselines_bleu(bleu, met):
    results = {"peer": PEER, "ours": {"quick": COSTS | {"dev_bleu": 52.0, "bleu": bleu}}}
    assert f"| 10.0× sooner | ≥ 6.5× | {met} |" in report(results)


def test_a_rate_is_shown_with_each_systems_bleu_and_length():
    run = {
        "ours": {"words": 3000, "sentences": 120, "bleu": 27.0, "length_ratio": 1.0},
        "peer": {"words": 1000, "sentences": 40, "bleu": 9.0, "length_ratio": 1.1},
        "peer_settings": {"batch": 512, "workers": 2, "threads": 1},
    }
    text = report({"ct2": {"beam 2+2x192": run, "greedy 2+2x192": run}})
    assert "| 1,000 (40 sentences/s), BLEU 9.0, length 1.10 | 3.0× faster | ≥ 4× | NO |" in text
    assert "| 3.0× faster | ≥ 2.5× | yes |" in text
    run["peer"]["length_ratio"] = 1.5
    assert "at unlike lengths | ≥ 2.5× |  |" in report({"ct2": {"greedy 2+2x192": run}})


def test_only_short_sentences_are_run_together(bench):
    pair = bench.splits["train"][0]
    for words, lengths in {5: {"short": 5, "long": 20}, 25: {"long": 25}}.items():
        bench.splits["train"] = [pair._replace(source=" ".join([str(n)] * words)) for n in range(8)]
        found = interfaces.inputs(bench, 3, 3)
        assert {key: len(pairs[0][0].split()) for key, pairs in found.items()} == lengths


def test_requests_fill_the_servers_limits():
    assert [len(some) for some in http_client.requests(["a"] * (MAX_TEXTS + 1))] == [MAX_TEXTS, 1]
    halves = ["a" * (MAX_CHARACTERS // 2)] * 3
    assert [len(some) for some in http_client.requests(halves)] == [2, 1]
