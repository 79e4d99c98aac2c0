"""The clean stage: data/raw in, data/clean/{train,dev,test}.tsv and a report on them out."""

from typing import Any

from attnmt import paths
from attnmt.common.files import write_json
from attnmt.corpus.clean import clean_and_split
from attnmt.corpus.config import CleanConfig, CorpusConfig


def clean_corpus(corpus: CorpusConfig, clean: CleanConfig) -> dict[str, Any]:
    """Drop bad pairs and split the rest. Returns the counts, which reports/clean.json gets too.

    reports/skipped.tsv gives the file, line, reason and text of every row that was left out, and
    reports/data sums it all up on one page.
    """
    cleaned = clean_and_split(corpus, clean, paths.RAW)
    cleaned.write(paths.CLEAN)
    write_json(paths.REPORTS / "clean.json", cleaned.counts)
    cleaned.tally.write(paths.REPORTS / "skipped.tsv", cleaned.monolingual_tally)
    # Only now, so that a corpus is refused without the wait for matplotlib.
    from attnmt.evaluation.data_report import write_data_report

    write_data_report(cleaned, paths.REPORTS / "data")
    return cleaned.counts
