"""Step 4: turn each candidate's tokens into text with its tags, and put each line back together."""

import unicodedata
from collections.abc import Mapping, Sequence

from attnmt.inference.alignment import line_attention, projection, token_attention, word_attention
from attnmt.inference.doubts import doubts_about
from attnmt.inference.loaded import LoadedModel
from attnmt.inference.numbers import localise
from attnmt.inference.parts import AlreadyTranslated, Candidate, Line, Segment, Tag
from attnmt.inference.punctuation import keeps_pairs
from attnmt.inference.results import Translation
from attnmt.text.lexicon import WORD
from attnmt.text.patterns import Pattern
from attnmt.text.placeholders import fill_placeholders, find_whole
from attnmt.text.symbols import PLACEHOLDERS

_CLOSING = Pattern(r"(?r)[\p{Terminal_Punctuation}\s]*+")
_STOP_AFTER_A_PLACEHOLDER = Pattern(rf"(?<=[{PLACEHOLDERS}]) ?\p{{Sentence_Terminal}}$")
_ENDS_A_SENTENCE = Pattern(r"\p{Sentence_Terminal}\W{0,3}$")
_CAPITALS_ONLY = Pattern(r"(?:\P{L}*+\p{Lu}){3,}+\P{L}*")
_OPENS_WITH_A_CAPITAL = Pattern(r"\p{P}*+\p{Lu}")
_FIRST_OF_A_LOWER_CASE_WORD = Pattern(r"\A[¿¡\"\p{Pi}\p{Ps}]*+\p{Ll}(?=[\p{Ll}\p{M}]*+\b)")
_UNPRINTABLE = Pattern(r"[\p{Cc}\u2028\u2029\ufffd]")


def restore(segments: Sequence[Segment], model: LoadedModel, to: str, attention: bool) -> None:
    """Fill in the text of each candidate of each segment and, if asked, its `attention`."""
    pairs = [(segment, candidate) for segment in segments for candidate in segment.candidates]
    outputs = model.tokenizer.target.decode([candidate.hypothesis.tokens for _, candidate in pairs])
    to_align = []
    for (segment, candidate), output in zip(pairs, outputs, strict=True):
        candidate.written, candidate.final, unplaced = _fill(segment, output, model, to)
        candidate.text = segment.escape("".join(candidate.final))
        if attention or unplaced or segment.tags:
            to_align.append((segment, candidate, unplaced))
    if not to_align:
        return
    pairs = [(segment, candidate) for segment, candidate, _ in to_align]
    found = token_attention(pairs, model.searcher, model.tokenizer, model.attends)
    for (segment, candidate, unplaced), weights in zip(to_align, found, strict=True):
        if attention:
            candidate.attention = word_attention(segment, candidate, weights)
        if tags := sorted([*segment.tags, *unplaced], key=lambda tag: tag.position):
            aligned = projection(segment, candidate, weights, model.profile)
            candidate.text = aligned.with_tags(tags, segment.escape)


def is_complete(segment: Segment, candidate: Candidate, model: LoadedModel, to: str) -> bool:
    """Whether a candidate has the segment's glossary terms, brackets and quotes."""
    if not segment.terms and not segment.has_pairs:
        return True
    [output] = model.tokenizer.target.decode([candidate.hypothesis.tokens])
    _, final, unplaced = _fill(segment, output, model, to)
    text = "".join([*final, *(tag.text for tag in unplaced)])
    has_terms = all(find_whole(term.target, text) for term in segment.terms)
    return has_terms and (not segment.has_pairs or keeps_pairs(segment.text, text))


def _fill(
    segment: Segment, output: str, model: LoadedModel, to: str
) -> tuple[list[str], list[str], list[Tag]]:
    """The output in corresponding parts, as the model wrote it and as the reader gets it.

    What had to be copied and was not comes third, to be placed by alignment.
    """
    source, lexicon = segment.text, model.tokenizer.lexicon
    style = model.profile.styles[to]
    has_case = style.case == "mixed" and style.opens_with_a_capital
    if not output.isprintable():
        output = _UNPRINTABLE.sub(" ", output)
    # The model writes sentences. A part of one, or a word, loses its full stop or its capital.
    is_word = " " not in source and WORD.fullmatch(source)
    if not segment.closes or is_word:
        output = _with_own_ending(output, source)
    if not segment.opens or (is_word and source.islower()):
        output = lexicon.in_mid_sentence(output)
    elif has_case and (source.istitle() if is_word else not segment.closes and source[0].isupper()):
        output = output[:1].upper() + output[1:]
    elif has_case and _OPENS_WITH_A_CAPITAL.match(source):
        output = _FIRST_OF_A_LOWER_CASE_WORD.sub(lambda found: found[0].title(), output)
    shouts = source.isupper() and has_case and model.profile.source_case == "mixed"
    if shouts := shouts and bool(_CAPITALS_ONLY.fullmatch(source)):
        output = output.upper()
    if not segment.protected.placeholders:
        return [output], [output if output.strip() else source], []

    values, unplaced = _values(segment, output, model, to)
    if shouts:
        kinds = (placeholder.kind for placeholder in segment.protected.placeholders.values())
        values = [x.upper() if kind == "term" else x for x, kind in zip(values, kinds, strict=True)]
    # A full stop that nobody typed would read as part of a link or a code.
    if source.endswith(segment.protected.typed[max(segment.protected.placeholders)]):
        output = _STOP_AFTER_A_PLACEHOLDER.sub("", output)
    written, final = fill_placeholders(output, values)
    if not any(map(str.strip, final)):
        return written, [*[""] * len(final[1:]), source], []
    return written, final, unplaced


def _with_own_ending(output: str, source: str) -> str:
    """The output with no closing punctuation but the source's, such as a label's colon."""
    start, own = _CLOSING.match(output).start(), _CLOSING.match(source)[0].strip()
    own = unicodedata.normalize("NFKC", own)
    is_same = own and unicodedata.normalize("NFKC", output[start:].strip()) == own
    return output if is_same else output[:start] + own


def _values(
    segment: Segment, output: str, model: LoadedModel, to: str
) -> tuple[list[str], list[Tag]]:
    """What each placeholder becomes, and a tag for each that the output should have and lacks."""
    typed, style = segment.protected.typed, model.profile.styles[to]
    values, unplaced = [], []
    for number, (place, (value, kind)) in enumerate(segment.protected.placeholders.items()):
        symbol, before = PLACEHOLDERS[number : number + 1], "".join(typed[:place])
        if kind == "span":
            value = localise(value, before, segment.language, to, model.profile.verbatim_numbers)
        elif kind == "word" and style.case == "lower":
            value = value.lower()
        elif (
            style.opens_with_a_capital
            and segment.opens
            and value.islower()
            and output[:1] == symbol
        ):
            value = value[0].upper() + value[1:] if _ENDS_A_SENTENCE.search(output) else value
        # The model may write a placeholder against a word, which only the source's own may be.
        last = output.partition(symbol or "\0")[0][-1:]
        values.append(
            " " + value if before.endswith(" ") and last.lower() != last.upper() else value
        )
        if kind != "word" and not (symbol and symbol in output):
            unplaced.append(Tag(len(before), segment.escape(value), "word"))
    return values, unplaced


def join_line(
    line: Line, objects: Mapping[int, str], model: LoadedModel, nbest: int, attention: bool
) -> list[Translation]:
    """The line's best translation, then distinct runners-up, which each change one segment."""
    best = {at: part.best for at, part in enumerate(line) if isinstance(part, Segment)}
    top = _join(line, objects, best, model, attention)
    if nbest == 1:
        return [top]
    swaps = [
        best | {at: other}
        for at, part in enumerate(line)
        if isinstance(part, Segment)
        for other in part.candidates[1:]
        if other.text != part.best.text
    ]
    ranked = {top.text: top}
    for chosen in sorted(swaps, key=lambda chosen: -_score(chosen)):
        if len(ranked) < nbest and _score(chosen) <= top.score:
            translation = _join(line, objects, chosen, model, attention)
            ranked.setdefault(translation.text, translation)
    return list(ranked.values())


def _score(chosen: Mapping[int, Candidate]) -> float:
    log_prob, tokens = 0.0, 0
    for candidate in chosen.values():
        log_prob += candidate.hypothesis.log_prob
        tokens += len(candidate.hypothesis.tokens)
    return log_prob / max(tokens, 1)


def _join(
    line: Line,
    objects: Mapping[int, str],
    chosen: Mapping[int, Candidate],
    model: LoadedModel,
    attention: bool,
) -> Translation:
    """The line with the `chosen` candidate in each segment's place."""
    texts: list[str] = []
    doubts: list[str] = []
    for at, part in enumerate(line):
        # Full-width punctuation has its space built in, and other sentences need one between them.
        ends_wide = at - 1 in chosen and _is_wide(texts[-1][-1:])
        if isinstance(part, Segment):
            space = " " * (at - 1 in chosen and not ends_wide)
            texts.append(space + chosen[at].text)
            doubts += doubts_about(part, chosen[at], model.reliable)
        else:
            texts.append("" if ends_wide and part == " " else part)
            doubts += ["already_translated"] * isinstance(part, AlreadyTranslated)
    text = "".join(texts)
    return Translation(
        text.translate(objects) if objects else text,
        _score(chosen),
        line_attention(line, chosen) if attention else None,
        tuple(dict.fromkeys(doubts)) if doubts else (),
    )


def _is_wide(character: str) -> bool:
    return (
        bool(character)
        and unicodedata.east_asian_width(character) in "FW"
        and not character.isalnum()
    )
