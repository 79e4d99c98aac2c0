"""Learn a tokenizer from the training pairs, and write their ids."""

import math
import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from attnmt.common.pairs import Direction, Pair, Part, read_pairs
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
    files: Mapping[str, Path],
    parts: Sequence[Part],
    out: Path,
    config: TokenizeConfig,
    parent: Tokenizer | None,
) -> tuple[Tokenizer, np.ndarray]:
    """Write the tokenizer and ids to `out`. In `train`, row 2n is pair n and 2n+1 its variant.

    `files` has pairs by kind: `train`, which is made of `parts`, any of `back_translated` and
    `replay`, and `dev`. Returns the tokenizer, which is the `parent` if that has all the
    directions, and the hash of each sentence that is to be trained on.
    """
    rng, pairs = random.Random(config.seed), read_pairs(files["train"])
    sample: list[Pair] = []
    entries: list[Pair] = []
    for (
        part
    ) in parts:  # A small part gets more than its share of the sample, as it does of training.
        share = part.pairs**0.5 / sum(each.pairs**0.5 for each in parts)
        drawn = _sample(islice(pairs, part.pairs), math.ceil(share * _SAMPLE), rng)
        (entries if part.role == "dictionary" else sample).extend(drawn)
    if parent and {pair[2:] for pair in sample} <= set(parent.directions):
        tokenizer = parent
    else:
        synthetic = read_pairs(files["back_translated"]) if "back_translated" in files else ()
        # Only the targets of those are real text.
        more = entries, entries + _sample(synthetic, _SAMPLE, rng)
        tokenizer = learn_tokenizer(sample, config, more, parent)
    tokenizer.save(out)
    encoder = ShardEncoder(tokenizer, Augmenter(sample, tokenizer.lexicon), config.seed)
    shards = math.ceil(sum(part.pairs for part in parts) / SHARD)
    return tokenizer, write_ids(files, out, encoder, min(usable_cores(), _MOST_WORKERS, shards))


def learn_tokenizer(
    pairs: list[Pair],
    config: TokenizeConfig,
    more: tuple[Sequence[Pair], Sequence[Pair]] = ((), ()),
    parent: Tokenizer | None = None,
) -> Tokenizer:
    """`more` has pairs for each side's vocabulary that do not show how sentences are written.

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
        texts += [plain_view(pair, lexicon)[side] for pair in more[side]]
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
    """Grows with the root of the text's size. Target entries cost more, being all scored.

    A small text gets more than that: most of its words stay whole, so that their embeddings can
    start from their translations, and subword dropout teaches the pieces.
    """
    if units == "words":
        return (16_000, 8_000)[side]
    alphabet = len(set().union(*texts))
    size = (5.5, 2.2)[side] * sum(len(text.encode()) for text in texts) ** 0.5
    size = max(size, min(2.5 * size, (8_000, 3_000)[side]))
    return int(round(min(size, (16_000, 8_000)[side]) + alphabet, -2))


def _sample(pairs: Iterable[Pair], size: int, rng: random.Random) -> list[Pair]:
    """A reservoir sample, with every direction. SentencePiece's sampling differs between runs."""
    sample: list[Pair] = []
    last: dict[Direction, Pair] = {}
    for count, pair in enumerate(pairs, 1):
        last[pair[2:]] = pair
        if count <= size:
            sample.append(pair)
        elif (place := rng.randrange(count)) < size:
            sample[place] = pair
    drawn = {pair[2:] for pair in sample}
    return sample + [pair for direction, pair in last.items() if direction not in drawn]
