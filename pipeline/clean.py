"""Turn data/raw into data/clean/{train,dev,test}.tsv.

The counts go to reports/clean.json, a DVC metric. reports/skipped.tsv, an ordinary output, gives
the file, line and reason of every row that was left out.
"""

import json

from attnmt import paths
from attnmt.corpus.prepare import prepare
from attnmt.errors import clean_exit
from attnmt.params import load_params


def main() -> None:
    params = load_params()
    paths.REPORTS.mkdir(exist_ok=True)
    skipped = paths.REPORTS / "skipped.tsv"
    counts = prepare(params.corpus, params.clean, paths.RAW, paths.CLEAN, skipped)
    (paths.REPORTS / "clean.json").write_text(json.dumps(counts, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    with clean_exit():
        main()
