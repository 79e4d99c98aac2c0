"""Step 3: search for each segment's translation. All retrying is here."""

from collections.abc import Sequence

from attnmt.decoding.constraints import Task
from attnmt.decoding.searcher import Searcher
from attnmt.inference.loaded import LoadedModel
from attnmt.inference.parts import Candidate, Segment
from attnmt.inference.protect import Protector
from attnmt.inference.restore import is_complete

# The narrowest beam for a second search, which needs alternatives to what the constraints ban.
_RETRY_BEAM = 6


def decode(segments: Sequence[Segment], protector: Protector, nbest: int, scored: bool) -> None:
    """Fill in each segment's `candidates`: the best, and runners-up if `nbest` is above 1.

    Few segments lose a glossary term, a name or a bracket. Only those pay for a second search, with
    placeholders for terms and names, and tags for the brackets.
    """
    model, to, pending = protector.model, protector.to, segments
    while pending:
        found = _search([segment.task for segment in pending], model.searcher, scored=scored)
        for segment, candidate in zip(pending, found, strict=True):
            segment.candidates = [candidate]
        if pending is not segments:
            break
        for segment in segments:
            segment.names = dropped_names(segment, model)
        pending = [x for x in segments if x.names or not is_complete(x, x.best, model, to)]
        for segment in pending:
            model.punctuation.take_off_pairs(segment)
            segment.has_pairs = False
        protector.protect(pending, force_terms=True)
    if nbest > 1:
        found_each = _runners_up([segment.task for segment in segments], model.searcher, nbest)
        for segment, others in zip(segments, found_each, strict=True):
            segment.candidates += [one for one in others if is_complete(segment, one, model, to)]


def dropped_names(segment: Segment, model: LoadedModel) -> Sequence[tuple[str, str]]:
    """The frequent names of which the best candidate has no trace, with their translations."""
    if model.names.keys().isdisjoint(segment.task.source):
        return ()
    tokens = segment.best.hypothesis.tokens
    return [
        name
        for token in segment.task.source
        if (name := model.names.get(token)) and model.reliable[token].isdisjoint(tokens)
    ]


def _search(
    tasks: Sequence[Task], searcher: Searcher, draw: int = 0, scored: bool = True
) -> list[Candidate]:
    """Search freely, then under constraints wherever the result breaks one."""
    first = searcher.search(tasks, draw, scored)
    found = list(map(Candidate, first))
    broken = [row for row, task in enumerate(tasks) if not task.allows(first[row].tokens)]
    beam = max(searcher.config.beam, _RETRY_BEAM)
    retried = searcher.constrained([tasks[row] for row in broken], beam, not searcher.config.exact)
    for row, hypotheses in zip(broken, retried, strict=True):
        found[row] = Candidate(hypotheses[0], looped=tasks[row].loops(first[row].tokens))
    return found


def _runners_up(tasks: Sequence[Task], searcher: Searcher, count: int) -> list[list[Candidate]]:
    """Twice the `count`, since some will be alike: further samples, or else a wide beam."""
    if searcher.config.temperature:
        draws = [_search(tasks, searcher, draw) for draw in range(1, 2 * count)]
        return [list(found) for found in zip(*draws, strict=True)]
    wide = searcher.constrained(tasks, max(searcher.config.beam, 2 * count))
    return [list(map(Candidate, hypotheses)) for hypotheses in wide]
