"""Turns the splits into files of ids, a shard at a time, on several cores if there are many."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from functools import partial
from itertools import count, groupby, islice
from pathlib import Path
from random import Random
from typing import NamedTuple

from attnmt.common.pairs import Pair, read_pairs
from attnmt.common.processes import Pool
from attnmt.text.augment import Augmenter
from attnmt.text.ids import pack_ids
from attnmt.text.lexicon import Lexicon
from attnmt.text.placeholders import protect_pair, protect_source
from attnmt.text.symbols import PLACEHOLDERS
from attnmt.text.tokenizer import Tokenizer

SHARD = 200_000
_CHUNK = 20_000


def write_ids(clean: Path, out: Path, encoder: ShardEncoder, workers: int) -> None:
    """Encode train.tsv and dev.tsv of the folder `clean`, into `out`."""
    encoded: Iterator[list[tuple[str, bytes]]] = map(encoder.encode, _shards(clean))
    if workers > 1:
        pool = Pool(encoder, partial(copy, encoder), workers)
        pool.start(wait=True)
        encoded = pool.map(ShardEncoder.encode, _shards(clean))
    for files in encoded:
        for name, data in files:
            with (out / name).open("ab") as file:
                file.write(data)


class Shard(NamedTuple):
    split: str
    number: int
    pairs: list[Pair]


def _shards(clean: Path) -> Iterator[Shard]:
    for split in ("train", "dev"):
        pairs = read_pairs(clean / f"{split}.tsv")
        for number in count():
            if not (some := list(islice(pairs, SHARD))):
                break
            yield Shard(split, number, some)


@dataclass(frozen=True)
class ShardEncoder:
    """Encodes pairs and their variants. Each shard has its own seed, whichever worker takes it."""

    tokenizer: Tokenizer
    augmenter: Augmenter
    seed: int

    def encode(self, shard: Shard) -> list[tuple[str, bytes]]:
        files, rows = [], self._views(shard)
        while chunk := list(islice(rows, _CHUNK)):
            sources, targets = encode_views(chunk, self.tokenizer)
            files += pack_ids(f"{shard.split}.source", sources)
            files += pack_ids(f"{shard.split}.target", targets)
        return files

    def _views(self, shard: Shard) -> Iterator[tuple[str, str, str]]:
        lexicon, rng = self.tokenizer.lexicon, Random(self.seed + shard.number)
        for pair in shard.pairs:
            yield plain_view(pair, lexicon)
            if shard.split == "train":
                source, target, terms = self.augmenter.vary(pair, rng)
                # Few sentences have two placeholders, so the symbols take turns at being first.
                turn = rng.randrange(len(PLACEHOLDERS))
                protected = protect_source(source, lexicon, terms)
                yield (
                    *protect_pair(protected, target, PLACEHOLDERS[turn:] + PLACEHOLDERS[:turn]),
                    pair.target_lang,
                )


def plain_view(pair: Pair, lexicon: Lexicon) -> tuple[str, str, str]:
    return *protect_pair(protect_source(pair.source, lexicon), pair.target), pair.target_lang


def encode_views(
    rows: list[tuple[str, str, str]], tokenizer: Tokenizer
) -> tuple[list[list[int]], list[list[int]]]:
    sources = []
    for to, run in groupby(rows, key=lambda row: row[2]):
        sources += tokenizer.encode_sources([row[0] for row in run], to)
    return sources, tokenizer.encode_targets([row[1] for row in rows])
