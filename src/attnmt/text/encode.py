"""Turns the splits into files of ids, a shard at a time, on several cores if there are many."""

from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import dataclass
from functools import partial
from itertools import count, islice
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from attnmt.common.folding import sentence_hashes
from attnmt.common.pairs import Pair, read_pairs
from attnmt.common.processes import Pool
from attnmt.text.augment import Augmenter
from attnmt.text.ids import pack, pack_ids
from attnmt.text.lexicon import Lexicon
from attnmt.text.placeholders import protect_pair, protect_source
from attnmt.text.symbols import BACK_TRANSLATED, END, PLACEHOLDERS
from attnmt.text.tokenizer import Tokenizer
from attnmt.text.vocabulary import Vocabulary

SHARD = 200_000
_CHUNK = 20_000
_CACHED_WORDS = 200_000
_END = pack([END])


def write_ids(
    files: Mapping[str, Path], out: Path, encoder: ShardEncoder, workers: int
) -> np.ndarray:
    """Encode files of pairs into `out`: `dev`, and all other kinds as train. Returns its hashes."""
    encoded: Iterator[Encoded] = map(encoder.encode, _shards(files))
    if workers > 1:
        pool = Pool(encoder, partial(copy, encoder), workers)
        pool.start(wait=True)
        encoded = pool.map(ShardEncoder.encode, _shards(files))
    hashes = []
    for shard in encoded:
        hashes.append(shard.hashes)
        for name, data in shard.files:
            with (out / name).open("ab") as file:
                file.write(data)
    return np.concatenate(hashes)


class Shard(NamedTuple):
    """`size` pairs of a file from a byte `offset` on, which a worker reads by itself."""

    path: Path
    kind: str
    number: int
    offset: int
    size: int

    @property
    def split(self) -> str:
        return "dev" if self.kind == "dev" else "train"

    def pairs(self) -> Iterator[Pair]:
        return islice(read_pairs(self.path, self.offset), self.size)


class Encoded(NamedTuple):
    files: list[tuple[str, bytes]]  # what to append to each
    hashes: np.ndarray  # of the sentences, if they are trained on


def _shards(files: Mapping[str, Path]) -> Iterator[Shard]:
    for kind, path in files.items():
        with path.open("rb") as file:
            next(file)
            for number in count():
                offset = file.tell()
                if not (size := sum(1 for _ in islice(file, SHARD))):
                    break
                yield Shard(path, kind, number, offset, size)


@dataclass(frozen=True)
class ShardEncoder:
    """Encodes pairs and their variants. Each shard has its own seed, whichever worker takes it."""

    tokenizer: Tokenizer
    augmenter: Augmenter
    seed: int

    def encode(self, shard: Shard) -> Encoded:
        files, rows = [], self._views(shard)
        source, target = WordCache(self.tokenizer.source), WordCache(self.tokenizer.target)
        synthetic = [BACK_TRANSLATED] * (shard.kind == "back_translated")
        tags = {to: pack(self.tokenizer.tag(to) + synthetic) for to in self.tokenizer.targets}
        while chunk := list(islice(rows, _CHUNK)):
            sources = [tags[to] + source.encode(text) + _END for text, _, to in chunk]
            targets = [target.encode(text) + _END for _, text, _ in chunk]
            files += pack_ids(f"{shard.split}.source", sources)
            files += pack_ids(f"{shard.split}.target", targets)
        trained = shard.pairs() if shard.split == "train" else iter(())
        return Encoded(files, sentence_hashes(text for pair in trained for text in pair[:2]))

    def _views(self, shard: Shard) -> Iterator[tuple[str, str, str]]:
        lexicon, rng = self.tokenizer.lexicon, Random(self.seed + shard.number)
        for pair in shard.pairs():
            yield (plain := plain_view(pair, lexicon))
            if shard.kind == "back_translated":  # Its source is noisy enough.
                yield plain
            elif shard.split == "train":
                source, target, terms = self.augmenter.vary(pair, rng)
                # Few sentences have two placeholders, so the symbols take turns at being first.
                turn = rng.randrange(len(PLACEHOLDERS))
                protected = protect_source(source, lexicon, terms)
                yield (
                    *protect_pair(protected, target, PLACEHOLDERS[turn:] + PLACEHOLDERS[:turn]),
                    pair.target_lang,
                )


class WordCache(dict[str, bytes]):
    """Each word's packed ids. No token reaches across a space, so a text's ids are its words'."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary

    def encode(self, text: str) -> bytes:
        return b"".join(map(self.__getitem__, text.split(" "))) if text else b""

    def __missing__(self, word: str) -> bytes:
        if len(self) >= _CACHED_WORDS:
            self.clear()
        # The empty word stands for a space. SentencePiece would put a second one before it.
        ids = self._vocabulary.encode_one(word or " ")
        self[word] = packed = pack(ids if word else ids[: len(ids) // 2])
        return packed


def plain_view(pair: Pair, lexicon: Lexicon) -> tuple[str, str, str]:
    return *protect_pair(protect_source(pair.source, lexicon), pair.target), pair.target_lang
