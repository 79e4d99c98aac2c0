"""Drop bad pairs, and split the rest into data/clean."""

from attnmt.stages.clean import clean_corpus
from attnmt.stages.runner import run_stage

if __name__ == "__main__":
    run_stage(clean_corpus)
