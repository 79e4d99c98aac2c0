"""Finds where a file of translations has slipped against its set, by a lost or an added line."""

from collections.abc import Sequence
from itertools import groupby

from attnmt.evaluation.metrics import chrf_counts
from attnmt.evaluation.sentences import Sentence

# A slip is this many translations in a row, each of which fits a neighbour's reference better than
# its own by this much chrF. Neighbours may be alike, but not so many in a row.
MIN_ROWS = 4
MIN_GAIN = 15


def find_slip(outputs: Sequence[str], sentences: Sequence[Sentence]) -> int | None:
    """The first row from which the outputs translate the rows just before or after their own."""
    if len(sentences) <= MIN_ROWS:
        return None
    own = chrf_counts(outputs, sentences).sentence_scores()
    late = chrf_counts(outputs[1:], sentences[:-1]).sentence_scores() - own[1:]
    early = chrf_counts(outputs[:-1], sentences[1:]).sentence_scores() - own[:-1]
    starts = []
    for first, gains in ((1, late), (0, early)):
        for is_better, run in groupby(enumerate(gains, first), lambda row: row[1] > MIN_GAIN):
            if is_better and len(rows := list(run)) >= MIN_ROWS:
                starts.append(rows[0][0])
    return min(starts, default=None)
