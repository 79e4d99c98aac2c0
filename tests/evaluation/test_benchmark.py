"""The benchmark's bookkeeping. Its timings are no test."""

import pytest

from attnmt.errors import UserError
from benchmarks.bench import Bench, read_splits
from benchmarks.report import report
from benchmarks.training import contenders

PEER = {
    "baseline": {"seconds": 500, "bleu": 51.0},
    "short": {"seconds": 400, "bleu": 50.6},
    "small": {"seconds": 200, "bleu": 49.0},
}


@pytest.fixture
def data(tmp_path):
    for split in ("train", "dev", "test"):
        text = "\ufeffI see a cat.\tVeo un gato.\r\nI can see one cat.\tVeo un gato.\r\n"
        (tmp_path / f"{split}.tsv").write_text(text, encoding="utf-8")
    return tmp_path


def test_the_peers_best_is_the_soonest_that_nearly_reaches_the_baseline():
    assert contenders({"peer": PEER}) == ["short", "baseline"]


@pytest.mark.parametrize(("bleu", "met"), [(51.0, "yes"), (50.9, "NO")])
def test_being_sooner_counts_only_at_the_baselines_bleu(bleu, met):
    ours = {"quick": {"seconds": 80, "other_seconds": 20, "bleu": bleu}}
    assert f"| 5.0× sooner | ≥ 4× | {met} |" in report({"peer": PEER, "ours": ours})


def test_results_last_between_parts_but_not_across_data(data):
    splits = read_splits(data)
    assert splits["test"][0][:2] == ("Veo un gato.", "I see a cat.")
    Bench(data / "work", splits).record("peer", "baseline", PEER["baseline"])
    bench = Bench(data / "work", splits)
    assert bench.results["peer"] == {"baseline": PEER["baseline"]}
    assert bench.sources == ["Veo un gato."]
    with pytest.raises(UserError, match="other data"):
        Bench(data / "work", splits | {"test": splits["test"][:1]})


def test_a_folder_of_other_files_is_not_taken_over(data):
    with pytest.raises(UserError, match="other files"):
        Bench(data, read_splits(data))


def test_missing_data_names_the_ways_on(tmp_path):
    with pytest.raises(UserError, match="dvc repro clean"):
        read_splits(tmp_path)
