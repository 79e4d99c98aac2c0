"""Step 3: search for each segment's translation. All retrying is here."""

from collections.abc import Sequence

from attnmt.decoding.batch import Hypothesis
from attnmt.decoding.constraints import Task
from attnmt.decoding.searcher import Searcher
from attnmt.inference.protect import Protector
from attnmt.inference.restore import has_terms
from attnmt.inference.segment import Candidate, Segment

# The narrowest beam for a second search, which needs alternatives to what the constraints ban.
_RETRY_BEAM = 6


def decode(
    segments: Sequence[Segment], searcher: Searcher, protector: Protector, nbest: int, scored: bool
) -> None:
    """Fill in each segment's `candidates`: the best, and runners-up if `nbest` is above 1.

    Few segments break a constraint or lack a glossary term, so only those pay for a second search.
    """
    tokenizer, pending = protector.tokenizer, segments
    for force_terms in (False, True):
        if force_terms:
            pending = [s for s in segments if s.terms and not has_terms(s, s.best, tokenizer)]
            protector.protect(pending, force_terms=True)
        found = _search([segment.task for segment in pending], searcher, scored=scored)
        for segment, hypothesis in zip(pending, found, strict=True):
            segment.candidates = [Candidate(hypothesis)]
    if nbest > 1:
        found_each = _runners_up([segment.task for segment in segments], searcher, nbest)
        for segment, hypotheses in zip(segments, found_each, strict=True):
            others = map(Candidate, hypotheses)
            segment.candidates += [one for one in others if has_terms(segment, one, tokenizer)]


def _search(
    tasks: Sequence[Task], searcher: Searcher, draw: int = 0, scored: bool = True
) -> list[Hypothesis]:
    """Search freely, then under constraints wherever the result breaks one."""
    found = searcher.search(tasks, draw, scored)
    broken = [row for row, task in enumerate(tasks) if not task.allows(found[row].tokens)]
    beam = max(searcher.config.beam, _RETRY_BEAM)
    retried = searcher.constrained([tasks[row] for row in broken], beam)
    for row, hypotheses in zip(broken, retried, strict=True):
        found[row] = hypotheses[0]
    return found


def _runners_up(tasks: Sequence[Task], searcher: Searcher, count: int) -> list[list[Hypothesis]]:
    """Twice the `count`, since some will be alike: further samples, or else a wide beam."""
    if searcher.config.temperature:
        draws = [_search(tasks, searcher, draw) for draw in range(1, 2 * count)]
        return [list(found) for found in zip(*draws, strict=True)]
    return searcher.constrained(tasks, max(searcher.config.beam, 2 * count))
