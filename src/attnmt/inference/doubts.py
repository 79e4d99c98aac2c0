"""Says why a translation may be wrong. The thresholds were chosen on dev sets."""

from collections.abc import Mapping

from attnmt.inference.parts import Candidate, Segment

# A mean log-probability below this is a very low score.
LOW_SCORE = -1.2
# Of a source's reliably translated tokens, this share may be missing, and never fewer than one.
UNCOVERED_SHARE = 0.25


def doubts_about(
    segment: Segment, candidate: Candidate, reliable: Mapping[int, frozenset[int]]
) -> list[str]:
    """The keys of `results.DOUBTS` that apply.

    `reliable` maps a source token to target tokens of which the corpus nearly always has one.
    """
    tokens, log_prob = hypothesis = candidate.hypothesis
    doubts = ["cut"] if hypothesis.cut else []
    if candidate.looped:
        doubts.append("loop")
    if log_prob < LOW_SCORE * len(tokens):
        doubts.append("low_score")
    written, expected, missing = set(tokens), 0, 0
    for token in segment.task.source:
        if translations := reliable.get(token):
            expected += 1
            missing += translations.isdisjoint(written)
    if missing and missing >= UNCOVERED_SHARE * expected and not (segment.terms or segment.names):
        doubts.append("uncovered")
    return doubts
