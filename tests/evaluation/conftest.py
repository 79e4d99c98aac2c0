import pytest

from attnmt.common.pairs import Pair
from attnmt.corpus.synthetic import generate
from attnmt.inference.results import Translation


class Phrasebook:
    """A translator whose every answer the test has chosen."""

    def __init__(self, answer):
        self.answer = answer

    def translate_bare(self, texts, to=None):
        return [self.answer(text, to) for text in texts]

    def details(self, texts, to=None, **options):
        return [[Translation(self.answer(text, to), 0.0)] for text in texts]


@pytest.fixture
def phrasebook():
    return Phrasebook


@pytest.fixture(scope="session")
def pairs():
    """Synthetic pairs with distinct sources."""
    distinct = {spanish: english for english, spanish in generate(150, seed=7)}
    return [Pair(spanish, english, "es", "en") for spanish, english in distinct.items()]
