from pathlib import Path

from matplotlib.image import imread

from attnmt import paths
from attnmt.corpus.config import CleanConfig, CorpusConfig
from attnmt.corpus.gather import gather
from attnmt.stages.clean import clean_corpus


def report(**settings):
    corpus = CorpusConfig(**settings)
    gather(corpus, paths.RAW, Path.cwd())
    clean_corpus(corpus, CleanConfig())
    assert imread("reports/data/report.png").shape[1] <= 960
    return Path("reports/data/report.md").read_text(encoding="utf-8")


def test_the_report_gives_counts_examples_overlap_and_advice(save):
    hostile = ("<script>$x$</script> | [a](b)", "<script>$x$</script> | [a](b) sí")
    rows = [("Go.", "Ve."), hostile, hostile, hostile, ("I am cold.", "Tengo frío.")]
    test = {"name": "cold", "path": save("test.tsv", rows[-1:])}
    text = report(source=save("a.tsv", rows), test=test)
    assert "es→en: 6 pairs read, 3 rows left out." in text
    assert "0 pairs were dropped for dev and 1 for test" in text
    assert "| train | 2 |" in text and "| test cold | 1 | 11 | 10 | 11 |" in text
    assert "| duplicate | 2 | 3 | a.tsv | \\<script\\>" in text and "<script>" not in text
    assert "- 2 training pairs are few" in text and "- The test set cold has 1 pair" in text


def test_a_warning_on_a_file_comes_first_in_the_advice(save):
    text = report(source=save("a.tsv", [(f"menu.item_{n}", "Abre " * n) for n in range(1, 30)]))
    assert "next\n\n- a.tsv: what is read as English (en) does not look like it" in text


def test_a_sound_corpus_needs_nothing():
    assert "Nothing here needs mending" in report(source="synthetic")
