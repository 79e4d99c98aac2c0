"""Learn the vocabularies, and write token ids to data/tokenized."""

from attnmt.stages.runner import run_stage
from attnmt.stages.tokenize import tokenize_corpus

if __name__ == "__main__":
    run_stage(tokenize_corpus)
