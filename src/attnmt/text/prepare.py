"""Learn a tokenizer from the training pairs, and write their ids."""

import math
import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from attnmt.common.pairs import Direction, Pair, read_pairs
from attnmt.common.processes import usable_cores
from attnmt.text.augment import Augmenter
from attnmt.text.config import TokenizeConfig, Units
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
    train: Mapping[str, Path],
    dev: Path,
    out: Path,
    config: TokenizeConfig,
    parent: Tokenizer | None,
) -> tuple[Tokenizer, np.ndarray]:
    """Write the tokenizer and ids to `out`. In `train`, row 2n is pair n and 2n+1 its variant.

    `train` has files of pairs by kind: `train`, and any of `back_translated` and `replay`.
    Returns the tokenizer, which is the `parent` if that has all the directions, and the hash of
    each sentence in them.
    """
    sample, pairs, directions = _sample(read_pairs(train["train"]), random.Random(config.seed))
    if parent and directions <= set(parent.directions):
        tokenizer = parent
    else:
        synthetic = read_pairs(train["back_translated"]) if "back_translated" in train else ()
        more = _sample(synthetic, random.Random(config.seed))[0]
        tokenizer = learn_tokenizer(sample, config, more, parent)
    tokenizer.save(out)
    encoder = ShardEncoder(tokenizer, Augmenter(sample, tokenizer.lexicon), config.seed)
    workers = min(usable_cores(), _MOST_WORKERS, math.ceil(pairs / SHARD))
    return tokenizer, write_ids({**train, "dev": dev}, out, encoder, workers)


def learn_tokenizer(
    pairs: list[Pair],
    config: TokenizeConfig,
    back_translated: Sequence[Pair] = (),
    parent: Tokenizer | None = None,
) -> Tokenizer:
    """Only the targets of `back_translated` pairs count, as only they are real text.

    A `parent` gives its units, and its vocabulary of a side on which it has all the languages.
    """
    lexicon = Lexicon.learn(pairs)
    rows = [plain_view(pair, lexicon) for pair in pairs]
    directions = sorted({(pair.source_lang, pair.target_lang) for pair in pairs})
    languages = sorted({target for _, target in directions})
    tags = "".join(map(language_tag, range(len(languages)))) if len(languages) > 1 else ""

    vocabularies, units = [], parent.units if parent else config.units
    for side, size in enumerate((config.source_vocabulary, config.target_vocabulary)):
        if parent and _suits(parent, directions, side):
            vocabularies.append((parent.source, parent.target)[side])
            continue
        texts = [row[side] for row in rows]
        texts += [plain_view(pair, lexicon)[1] for pair in back_translated] if side else []
        size = size or _fitting_size(texts, side, units)
        vocabularies.append(Vocabulary.learn(texts, size, units, "" if side else tags))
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


def _suits(parent: Tokenizer, directions: list[Direction], side: int) -> bool:
    """Whether the parent's vocabulary of this side has the languages, and the tags for them."""
    has_tags = side or len({target for _, target in directions}) <= len(parent.targets)
    known = {direction[side] for direction in parent.directions}
    return bool(has_tags) and known.issuperset(direction[side] for direction in directions)


def _fitting_size(texts: list[str], side: int, units: Units) -> int:
    """Grows with the root of the text's size. Target entries cost more, being all scored."""
    if units == "words":
        return (16_000, 8_000)[side]
    alphabet = len(set().union(*texts))
    size = (5.5, 2.2)[side] * sum(len(text.encode()) for text in texts) ** 0.5
    return int(round(min(size, (16_000, 8_000)[side]) + alphabet, -2))


def _sample(pairs: Iterable[Pair], rng: random.Random) -> tuple[list[Pair], int, set[Direction]]:
    """A reservoir sample, and the count and the directions of all.

    SentencePiece's own sampling differs between runs.
    """
    sample: list[Pair] = []
    count, directions = 0, set()
    for count, pair in enumerate(pairs, 1):
        directions.add(pair[2:])
        if count <= _SAMPLE:
            sample.append(pair)
        elif (place := rng.randrange(count)) < _SAMPLE:
            sample[place] = pair
    return sample, count, directions
