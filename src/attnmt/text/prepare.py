"""Learn a tokenizer from the training pairs, and write their ids."""

import math
import random
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from attnmt.common.pairs import Pair, read_pairs
from attnmt.common.processes import usable_cores
from attnmt.text.augment import Augmenter
from attnmt.text.config import TokenizeConfig
from attnmt.text.encode import SHARD, ShardEncoder, plain_view, write_ids
from attnmt.text.lexicon import Lexicon
from attnmt.text.symbols import language_tag
from attnmt.text.tokenizer import Tokenizer
from attnmt.text.vocabulary import Vocabulary

# Vocabularies and word statistics gain little from more pairs than this.
_SAMPLE = 200_000
_MEASURED = 20_000
# Each takes about half a gigabyte.
_MOST_WORKERS = 4


def prepare(
    clean: Path, out: Path, config: TokenizeConfig, parent: Tokenizer | None
) -> tuple[Tokenizer, np.ndarray]:
    """Write the tokenizer and ids to `out`. In `train`, row 2n is pair n and 2n+1 its variant.

    Returns the tokenizer, and the hash of each sentence in train.
    """
    sample, pairs = _sample(read_pairs(clean / "train.tsv"), random.Random(config.seed))
    tokenizer = parent or learn_tokenizer(sample, config)
    tokenizer.save(out)
    encoder = ShardEncoder(tokenizer, Augmenter(sample, tokenizer.lexicon), config.seed)
    workers = min(usable_cores(), _MOST_WORKERS, math.ceil(pairs / SHARD))
    return tokenizer, write_ids(clean, out, encoder, workers)


def learn_tokenizer(pairs: list[Pair], config: TokenizeConfig) -> Tokenizer:
    lexicon = Lexicon.learn(pairs)
    rows = [plain_view(pair, lexicon) for pair in pairs]
    directions = sorted({(pair.source_lang, pair.target_lang) for pair in pairs})
    languages = sorted({target for _, target in directions})
    tags = "".join(map(language_tag, range(len(languages)))) if len(languages) > 1 else ""

    vocabularies = []
    for side, size in enumerate((config.source_vocabulary, config.target_vocabulary)):
        texts = [row[side] for row in rows]
        size = size or _fitting_size(texts, side, config)
        vocabularies.append(Vocabulary.learn(texts, size, config.units, "" if side else tags))
    tokenizer = Tokenizer(vocabularies[0], vocabularies[1], lexicon, directions, 0, {})

    rows = rows[:: len(rows) // _MEASURED + 1] if len(languages) == 1 else rows
    sources, ratios = [], {}
    for to in languages:
        some = [row for row in rows if row[2] == to]
        lengths = list(map(len, tokenizer.encode_sources([row[0] for row in some], to)))
        ratios[to] = sum(map(len, tokenizer.encode_targets([row[1] for row in some]))) / sum(
            lengths
        )
        sources += lengths
    return replace(
        tokenizer,
        longest=int(np.percentile(sources, 99.9, method="higher")),
        length_ratio={to: round(ratio, 3) for to, ratio in ratios.items()},
    )


def _fitting_size(texts: list[str], side: int, config: TokenizeConfig) -> int:
    """Grows with the root of the text's size. Target entries cost more, being all scored."""
    if config.units == "words":
        return (16_000, 8_000)[side]
    alphabet = len(set().union(*texts))
    size = (5.5, 2.2)[side] * sum(len(text.encode()) for text in texts) ** 0.5
    return int(round(min(size, (16_000, 8_000)[side]) + alphabet, -2))


def _sample(pairs: Iterable[Pair], rng: random.Random) -> tuple[list[Pair], int]:
    """A reservoir sample, and the count of all. SentencePiece's sampling differs between runs."""
    sample: list[Pair] = []
    count = 0
    for count, pair in enumerate(pairs, 1):
        if count <= _SAMPLE:
            sample.append(pair)
        elif (place := rng.randrange(count)) < _SAMPLE:
            sample[place] = pair
    return sample, count
