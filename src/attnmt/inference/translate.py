"""A sentence's way through the model: segment, protect, decode, restore."""

from collections.abc import Sequence

from attnmt.inference.decode import decode
from attnmt.inference.loaded import LoadedModel
from attnmt.inference.markup import take_off_markup
from attnmt.inference.parts import Format, segments_of
from attnmt.inference.protect import Protector
from attnmt.inference.restore import join_line, restore
from attnmt.inference.results import Translation
from attnmt.inference.segment import tidy
from attnmt.text.lexicon import WORD
from attnmt.text.placeholders import fill_placeholders, protect_pair, protect_source


def translate(
    model: LoadedModel,
    texts: Sequence[str],
    to: str,
    nbest: int = 1,
    attention: bool = False,
    scored: bool = True,
    format: Format = "text",
) -> list[list[Translation]]:
    """Give each text up to `nbest` translations, best first. Unless `scored`, scores may be NaN."""
    # 1. Segment: take the markup off, and cut each text into sentences and what is kept.
    split = [model.segmenters[to].split(text, format) for text in texts]

    # 2. Protect: put placeholders for what must be copied, and encode the result as token ids.
    protector = Protector(model, to)
    lines = protector.protect_lines([line for line, _ in split])
    segments = segments_of(lines)

    # 3. Decode: search for each segment's target tokens, and again if something is missing.
    decode(segments, protector, nbest, scored)

    # 4. Restore: fill the placeholders, put the markup back by alignment, and join the sentences.
    restore(segments, model, to, attention)
    return [
        join_line(line, objects, model, nbest, attention)
        for line, (_, objects) in zip(lines, split, strict=True)
    ]


def translate_bare(model: LoadedModel, texts: Sequence[str], to: str) -> list[str]:
    """What the network gives by itself: each text whole, read as in training, searched once."""
    tokenizer, protector = model.tokenizer, Protector(model, to)
    protected = [protect_source(text, tokenizer.lexicon) for text in texts]
    sources = tokenizer.encode_protected(protected, to)
    tasks = list(map(protector.task, sources, protected, strict=True))
    found = model.searcher.search(tasks, scored=False)
    outputs = tokenizer.target.decode([hypothesis.tokens for hypothesis in found])
    return [
        "".join(fill_placeholders(output, each.values())[1])
        for output, each in zip(outputs, protected, strict=True)
    ]


def score(model: LoadedModel, pairs: Sequence[tuple[str, str]], to: str) -> list[float]:
    """The mean log-probability of each target's tokens, given its source."""
    tokenizer = model.tokenizer
    read = [_read_pair(model, _plain(source), _plain(target), to) for source, target in pairs]
    found = model.searcher.score(
        tokenizer.encode_sources([source for source, _ in read], to),
        tokenizer.encode_targets([target for _, target in read]),
    )
    return [one.log_prob / len(one.tokens) for one in found]


def _plain(text: str) -> str:
    """A sentence without its markup."""
    paragraphs = (
        segments_of([take_off_markup(text, False)[0]]) if "<" in text or "](" in text else []
    )
    return tidy(" ".join(paragraph.text for paragraph in paragraphs)) or tidy(text)


def _read_pair(model: LoadedModel, source: str, target: str, to: str) -> tuple[str, str]:
    """Both sides as the model would read and write them. It writes no sentence in capitals."""
    lexicon = model.tokenizer.lexicon
    if source.isupper() and target.isupper() and model.profile.styles[to].case == "mixed":
        target = WORD.sub(
            lambda word: word[0].title() if word[0].title() in lexicon.proper else word[0].lower(),
            target,
        )
        target = WORD.sub(lambda word: word[0].capitalize(), target, count=1)
    protected = protect_source(source, lexicon)
    if model.punctuation.needs_respelling(source):
        model.punctuation.respell(protected)
        target = model.punctuation.respell_shared(source, target)
    return protect_pair(protected, target)
