"""Back-translation, distillation and replay, through the whole pipeline."""

import shutil

import pytest

from attnmt.common.folding import sentence_key
from attnmt.common.pairs import read_pairs
from attnmt.corpus.synthetic import generate


def keys(project, *files):
    pairs = (pair for file in files for pair in read_pairs(project.folder / "data" / file))
    return {sentence_key(text) for pair in pairs for text in pair[:2]}


def test_an_ensemble_teaches_a_student_whose_run_and_card_name_it(project):
    project.set("synthesize.teacher=[1,models/model]")
    assert project.repro() == ["synthesize", "tokenize", "train", "export", "evaluate"]
    sources = [
        [pair.source for pair in read_pairs(project.folder / "data" / file)]
        for file in ("clean/train.tsv", "synthetic/distilled.tsv")
    ]
    assert sources[0] == sources[1]
    student, teacher = project.runs()
    assert student.data.tags["teacher_2.run_id"] == teacher.info.run_id
    assert teacher.info.run_id[:8] in student.data.tags["effect.distilled"]
    assert "made by `models:/attnmt-demo/1`" in project.versions()[0].description


@pytest.mark.slow
def test_back_translation_keeps_dev_and_test_clean_and_is_cached(project):
    held_out = list(read_pairs(project.folder / "data/clean/test.tsv"))
    text = [english for english, _ in generate(2500, seed=9)] + [x.target.upper() for x in held_out]
    (project.folder / "english.txt").write_text("\n".join(text))
    output = project.attnmt(
        "run", "-S", "corpus.monolingual=english.txt", "-S", "reverse.steps=150"
    )
    assert "Back-translation " in output and "against the best run without it" in output
    assert list(read_pairs(project.folder / "data/clean/test.tsv")) == held_out
    synthetic = keys(project, "synthetic/back_translated.tsv")
    assert len(synthetic) > 1000
    assert synthetic.isdisjoint(keys(project, "clean/dev.tsv", "clean/test.tsv"))
    assert "made by a reverse model" in project.versions()[0].description
    inputs = project.runs()[0].inputs.dataset_inputs
    assert "back_translated" in [each.dataset.name for each in inputs]

    project.set("train.seed=2")
    assert project.repro() == ["train", "export", "evaluate"]
    project.edit("english.txt", "\nOne more line.")
    assert "Resuming from step 150" in project.dvc("repro", "reverse")


@pytest.mark.slow
def test_fine_tuning_replays_the_parents_pairs_from_the_cache_or_names_the_fix(project):
    rows = "".join(f"{english}\t{spanish}\n" for english, spanish in generate(1500, seed=6))
    (project.folder / "more.tsv").write_text(rows)
    parents = keys(project, "clean/train.tsv")
    shutil.rmtree(project.folder / "data/clean")
    project.set("tokenize.parent=1", "corpus.source=more.tsv")

    cache = project.folder / ".dvc/cache"
    cache.rename(cache.with_name("away"))
    output = project.attnmt("run", succeeds=False)
    assert "dvc fetch" in output and "tokenize.replay=0" in output and "Traceback" not in output
    shutil.rmtree(cache, ignore_errors=True)
    cache.with_name("away").rename(cache)

    assert "| old |" in project.attnmt("run")
    [replayed] = (project.folder / "data/parent").glob("*.tsv")
    assert keys(project, replayed) == parents
    assert set(project.json("reports/scores.json")["domains"]) == {"old", "new"}
