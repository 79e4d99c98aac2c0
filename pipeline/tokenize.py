"""Learn the tokenizer from data/clean/train.tsv, and write token ids to data/tokenized."""

from attnmt import paths
from attnmt.bundle import Bundle
from attnmt.errors import clean_exit
from attnmt.params import load_params
from attnmt.references import locate
from attnmt.tokenized import write_inputs


def main() -> None:
    config = load_params().tokenize
    parent = None if config.parent is None else Bundle.open(locate(config.parent))
    write_inputs(paths.CLEAN, paths.TOKENIZED, config, parent)


if __name__ == "__main__":
    with clean_exit():
        main()
