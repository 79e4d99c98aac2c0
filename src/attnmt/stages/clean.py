"""The clean stage: data/raw in, data/clean/{train,dev,test}.tsv out."""

from typing import Any

from attnmt import paths
from attnmt.common.files import write_json
from attnmt.corpus.clean import clean_and_split
from attnmt.corpus.config import CleanConfig, CorpusConfig


def clean_corpus(corpus: CorpusConfig, clean: CleanConfig) -> dict[str, Any]:
    """Drop bad pairs and split the rest. Returns the counts, which reports/clean.json gets too.

    reports/skipped.tsv gives the file, line and reason of every row that was left out.
    """
    paths.REPORTS.mkdir(exist_ok=True)
    counts = clean_and_split(corpus, clean, paths.RAW, paths.CLEAN, paths.REPORTS / "skipped.tsv")
    write_json(paths.REPORTS / "clean.json", counts)
    return counts
