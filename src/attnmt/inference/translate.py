"""A sentence's way through the model: segment, protect, decode, restore."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from attnmt.decoding.config import DecodeConfig
from attnmt.decoding.devices import choose_engine
from attnmt.decoding.searcher import Searcher
from attnmt.errors import UserError
from attnmt.inference.alignment import align
from attnmt.inference.decode import decode
from attnmt.inference.glossary import Glossary
from attnmt.inference.protect import Protector
from attnmt.inference.restore import join_line, restore
from attnmt.inference.results import Translation
from attnmt.inference.segment import segments_of, split_line, tidy
from attnmt.model.bundle import Bundle
from attnmt.text.placeholders import protect_pair, protect_source
from attnmt.text.tokenizer import Tokenizer


@dataclass(frozen=True)
class LoadedModel:
    """All that translating needs in memory. Threads may share one."""

    tokenizer: Tokenizer
    searcher: Searcher
    glossary: Glossary | None

    @classmethod
    def load(
        cls, bundle: Bundle, device: str, terms: Mapping[str, str], decoding: DecodeConfig
    ) -> Self:
        tokenizer = Tokenizer.load(bundle.folder)
        glossary = Glossary(terms, tokenizer.lexicon) if terms else None
        engine = choose_engine(bundle, device, decoding.exact)
        return cls(tokenizer, Searcher(engine, decoding), glossary)

    @classmethod
    def reload(cls, bundle: Bundle, terms: Mapping[str, str], decoding: DecodeConfig) -> Self:
        """Load a copy for a worker process, unless the folder has been overwritten since."""
        model = cls.load(bundle, "cpu", terms, decoding)
        if Bundle.open(bundle.folder).id != bundle.id:
            raise UserError(f"{bundle.folder} now holds another model")
        return model


def translate(
    model: LoadedModel,
    texts: Sequence[str],
    to: str,
    nbest: int = 1,
    attention: bool = False,
    scored: bool = True,
) -> list[list[Translation]]:
    """Give each text up to `nbest` translations, best first. Unless `scored`, scores may be NaN."""
    tokenizer = model.tokenizer

    # 1. Segment: cut each line into sentences, and the text between them, which is kept.
    language = next(source for source, target in tokenizer.directions if target == to)
    lines = [split_line(text, language, tokenizer.lexicon) for text in texts]

    # 2. Protect: put placeholders for what must be copied, and encode the result as token ids.
    protector = Protector(tokenizer, to, model.glossary)
    lines = protector.protect_lines(lines)
    segments = segments_of(lines)

    # 3. Decode: search for each segment's target tokens, and again if they break a constraint.
    decode(segments, model.searcher, protector, nbest, scored)

    # 4. Restore: turn tokens into text, fill the placeholders, and join each line's segments.
    restore(segments, tokenizer)
    if attention:
        align(segments, model.searcher, tokenizer)
    return [join_line(line, nbest, attention) for line in lines]


def score(model: LoadedModel, pairs: Sequence[tuple[str, str]], to: str) -> list[float]:
    """The mean log-probability of each target's tokens, given its source."""
    tokenizer = model.tokenizer
    pairs = [protect_pair(protect_source(tidy(x), tokenizer.lexicon), tidy(y)) for x, y in pairs]
    found = model.searcher.score(
        tokenizer.encode_sources([source for source, _ in pairs], to),
        tokenizer.encode_targets([target for _, target in pairs]),
    )
    return [one.log_prob / len(one.tokens) for one in found]
