"""Step 4: turn each candidate's tokens into text, and put each line back together."""

from collections.abc import Mapping, Sequence

import regex

from attnmt.inference.alignment import line_attention
from attnmt.inference.results import Translation
from attnmt.inference.segment import Candidate, Line, Segment
from attnmt.text.lexicon import WORD, Lexicon
from attnmt.text.placeholders import fill_placeholders, find_whole
from attnmt.text.symbols import PLACEHOLDERS
from attnmt.text.tokenizer import Tokenizer

_CLOSING = regex.compile(r"[\p{Sentence_Terminal},;:\s]*$")
_PLACEHOLDER_AND_STOP = tuple(f"{symbol}." for symbol in PLACEHOLDERS)
_CAPITALS_ONLY = regex.compile(r"(?:\P{L}*+\p{Lu}){3,}+\P{L}*")
_UNPRINTABLE = regex.compile(r"[\p{Cc}\u2028\u2029\ufffd]")
_UNSPACED_END = regex.compile(r"[。！？，]$")


def restore(segments: Sequence[Segment], tokenizer: Tokenizer) -> None:
    """Fill in the text of each candidate of each segment."""
    pairs = [(segment, candidate) for segment in segments for candidate in segment.candidates]
    outputs = tokenizer.target.decode([candidate.hypothesis.tokens for _, candidate in pairs])
    for (segment, candidate), output in zip(pairs, outputs, strict=True):
        candidate.written, candidate.final = _restore(segment, output, tokenizer.lexicon)


def has_terms(segment: Segment, candidate: Candidate, tokenizer: Tokenizer) -> bool:
    """Whether the candidate's text will hold the translation of each of the segment's terms."""
    if not segment.terms:
        return True
    [output] = tokenizer.target.decode([candidate.hypothesis.tokens])
    text = "".join(_restore(segment, output, tokenizer.lexicon)[1])
    return all(find_whole(term.target, text) for term in segment.terms)


def _restore(segment: Segment, output: str, lexicon: Lexicon) -> tuple[list[str], list[str]]:
    """The output in corresponding parts, as the model wrote it and as the reader gets it."""
    source, placeholders = segment.text, list(segment.protected.placeholders.values())
    if not output.isprintable():
        output = _UNPRINTABLE.sub(" ", output)
    # The model writes whole sentences, so a part of one loses its full stop or its capital.
    if not segment.closes:
        output = _CLOSING.sub("", output)
    if not segment.opens and (first := WORD.match(output)):
        word = first[0] if first[0] in lexicon.proper else first[0].lower()
        output = word + output[first.end() :]
    # A full stop that nobody typed would read as part of a link or a code.
    if placeholders and source.endswith(placeholders[-1].value):
        output = output[:-1] if output.endswith(_PLACEHOLDER_AND_STOP) else output
    upper_case = source.isupper() and bool(_CAPITALS_ONLY.fullmatch(source))
    written, final = fill_placeholders(output, placeholders, upper_case)
    # Should even the constrained search leave a placeholder out, its text must not be lost.
    for number, placeholder in enumerate(placeholders):
        placed = number < len(PLACEHOLDERS) and PLACEHOLDERS[number] in output
        if placeholder.kind != "word" and not placed:
            written.append("")
            final.append(f" {placeholder.value}")
    return written, final if any(map(str.strip, final)) else [*[""] * len(final[1:]), source]


def join_line(line: Line, nbest: int, attention: bool) -> list[Translation]:
    """The line's best translation, then distinct runners-up, which each change one segment."""
    best = {at: part.best for at, part in enumerate(line) if isinstance(part, Segment)}
    log_prob, tokens = 0.0, 0
    for candidate in best.values():
        log_prob += candidate.hypothesis.log_prob
        tokens += len(candidate.hypothesis.tokens)
    top = _join(line, best, log_prob / max(tokens, 1), attention)
    if nbest == 1:
        return [top]

    def score_with(at: int, other: Candidate) -> float:
        old, new = best[at].hypothesis, other.hypothesis
        count = tokens - len(old.tokens) + len(new.tokens)
        return (log_prob - old.log_prob + new.log_prob) / count

    swaps = [
        (score_with(at, other), at, other)
        for at, part in enumerate(line)
        if isinstance(part, Segment)
        for other in part.candidates[1:]
        if other.text != part.best.text
    ]
    ranked = {top.text: top}
    for score, at, other in sorted(swaps, key=lambda swap: -swap[0]):
        if len(ranked) < nbest and score <= top.score:
            translation = _join(line, best | {at: other}, score, attention)
            ranked.setdefault(translation.text, translation)
    return list(ranked.values())


def _join(
    line: Line, chosen: Mapping[int, Candidate], score: float, attention: bool
) -> Translation:
    """The line with the `chosen` candidate in each segment's place."""
    texts = [part if isinstance(part, str) else chosen[at].text for at, part in enumerate(line)]
    cut = False
    for at, candidate in chosen.items():
        cut |= candidate.hypothesis.cut
        if at + 1 < len(line):  # Chinese puts no space between sentences, and English does.
            unspaced = _UNSPACED_END.search(texts[at])
            if unspaced and texts[at + 1] == " ":
                texts[at + 1] = ""
            elif not unspaced and at + 1 in chosen:
                texts[at + 1] = " " + texts[at + 1]
    weights = line_attention(line, chosen, texts) if attention else None
    return Translation("".join(texts), score, weights, cut)
