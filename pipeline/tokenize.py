"""Learn the tokenizer from data/clean/train.tsv, and write token ids to data/tokenized."""

from attnmt import paths
from attnmt.errors import clean_exit
from attnmt.model.bundle import Bundle
from attnmt.params import load_params
from attnmt.stages.tokenize import write_inputs
from attnmt.tracking.references import locate


def main() -> None:
    config = load_params().tokenize
    parent = None if config.parent is None else Bundle.open(locate(config.parent))
    write_inputs(paths.CLEAN, paths.TOKENIZED, config, parent)


if __name__ == "__main__":
    with clean_exit():
        main()
