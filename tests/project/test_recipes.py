"""Tiny corpora, several directions and fine-tuning, through the whole pipeline."""

import pytest

from attnmt.common.pairs import read_pairs
from attnmt.corpus.synthetic import generate

pytestmark = pytest.mark.slow


def write_corpus(path, pairs):
    path.write_text("".join(f"{english}\t{spanish}\n" for english, spanish in pairs))


def test_the_plain_lstm_memorises_eleven_pairs(new_project):
    project, pairs = new_project(), generate(11, seed=5)
    write_corpus(project.folder / "tiny.tsv", pairs)
    output = project.attnmt("run", "--preset=lstm-plain", "--set=corpus.source=tiny.tsv")
    assert "last weights are kept" in output
    assert "mean nothing" in output
    translations = project.attnmt("translate", *(english for english, _ in pairs))
    assert translations.splitlines() == [spanish for _, spanish in pairs]


def test_a_model_of_two_directions_is_scored_in_each_and_can_be_fine_tuned(new_project):
    project = new_project("new", "corpus.more_directions=[[en,es]]")
    project.attnmt("run")
    assert set(project.json("reports/scores.json")["directions"]) == {"es-en", "en-es"}
    (parent,) = project.runs()

    write_corpus(project.folder / "more.tsv", generate(1500, seed=6))
    trained = list(read_pairs(project.folder / "data/clean/train.tsv"))
    seen = [pair[:2] for pair in trained if pair.source_lang == "en"][:5]
    write_corpus(project.folder / "test.tsv", seen + generate(40, seed=7))
    project.set("corpus.test=test.tsv")
    project.attnmt("run", "--set=tokenize.parent=@champion", "--set=corpus.source=more.tsv")
    child, _ = project.runs()
    assert child.data.tags["parent.run_id"] == parent.info.run_id
    assert project.json("reports/scores.json")["left_out"] >= 10
    assert {alias: int(n) for alias, n in project.aliases().items()} == {
        "champion": 1,
        "challenger": 2,
    }
