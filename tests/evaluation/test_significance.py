import pytest

from attnmt.errors import UserError
from attnmt.evaluation import significance
from attnmt.evaluation.config import EvaluateConfig


def compare(first, second, pairs):
    return significance.compare(first, second, pairs, EvaluateConfig(resamples=200))


@pytest.fixture
def wrong_on(phrasebook, pairs):
    def make(spoilt):
        answers = {
            pair.source: "No idea at all." if pair in spoilt else pair.target for pair in pairs
        }
        return phrasebook(lambda text, to: answers[text])

    return make


def test_a_clear_gain_is_significant_and_its_reverse_is_a_loss(wrong_on, pairs):
    weak, strong = wrong_on(pairs[:40]), wrong_on(pairs[-1:])
    forward, backward = compare(weak, strong, pairs), compare(strong, weak, pairs)
    for difference in (forward.bleu, forward.chrf):
        assert difference.better and not difference.worse
        assert 0 < difference.low < difference.gain < difference.high
    assert backward.bleu.worse and not backward.bleu.better
    assert backward.bleu.high == pytest.approx(-forward.bleu.low)

    gains = [change.gain for change in forward.gains]
    assert len(gains) == 5 and gains == sorted(gains, reverse=True)
    [worse] = forward.losses
    assert (worse.source, worse.first) == pairs[-1][:2]
    assert forward.first_speed > 0 and forward.second_speed > 0


def test_identical_models_do_not_differ(wrong_on, pairs):
    result = compare(wrong_on(pairs[:40]), wrong_on(pairs[:40]), pairs)
    assert (result.bleu.low, result.bleu.gain, result.bleu.high) == (0, 0, 0)
    assert not result.bleu.better and not result.bleu.worse
    assert result.gains == result.losses == [] and result.bleu.p == 1


def test_one_better_sentence_is_not_significant(wrong_on, pairs):
    result = compare(wrong_on(pairs[:40]), wrong_on(pairs[:39]), pairs)
    assert result.bleu.gain > 0 and not result.bleu.better


def test_pairing_finds_a_gain_that_is_small_beside_each_scores_spread(wrong_on, pairs):
    assert compare(wrong_on(pairs[:60]), wrong_on(pairs[:52]), pairs).bleu.better


def test_no_sentences_is_refused(wrong_on):
    with pytest.raises(UserError, match="no sentences"):
        compare(wrong_on([]), wrong_on([]), [])


def test_a_handful_of_sentences_proves_nothing(wrong_on, pairs):
    result = compare(wrong_on(pairs), wrong_on([]), pairs[:3])
    assert result.bleu.low > 0 and result.bleu.verdict == "not significant"
