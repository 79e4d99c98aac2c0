import pytest

from attnmt.common.pairs import Pair
from attnmt.corpus.synthetic import generate


class Phrasebook:
    """A translator whose every answer the test has chosen."""

    def __init__(self, answer):
        self.answer = answer

    def translate(self, texts, to=None):
        return [self.answer(text, to) for text in texts]

    translate_bare = translate


@pytest.fixture
def phrasebook():
    return Phrasebook


@pytest.fixture(scope="session")
def pairs():
    """Synthetic pairs with distinct sources."""
    distinct = {spanish: english for english, spanish in generate(150, seed=7)}
    return [Pair(spanish, english, "es", "en") for spanish, english in distinct.items()]
