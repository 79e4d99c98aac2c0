import pytest
from hypothesis import given
from hypothesis import strategies as st

from attnmt import Translator
from attnmt.common.pairs import Pair
from attnmt.inference.numbers import learn_verbatim, localise


@pytest.mark.parametrize(
    ("source", "target", "span", "expected"),
    [
        ("es", "en", "1.500", "1,500"),
        ("spa", "eng", "1.234,56", "1,234.56"),
        ("es", "en", "3,99 €", "3.99 €"),
        ("es-MX", "en", "1,500.25", "1,500.25"),
        ("en", "de-DE", "-0.5%", "-0,5%"),
        ("fr", "en", "1 500,5", "1,500.5"),
        ("en-IN", "de", "12,34,567", "12.34.567"),
        ("es", "en", "1500", "1500"),
        # Not well formed in the source's locale, ambiguous, or no amount at all.
        ("es", "en", "$20.50", "$20.50"),
        ("es", "en", "2,000", "2,000"),
        ("en", "es", "2.0.1", "2.0.1"),
        ("en", "es", "v2.5", "v2.5"),
        ("es", "en", "192.168.100.200", "192.168.100.200"),
        ("en", "es", "`1.5`", "`1.5`"),
        ("en", "es", "12:30", "12:30"),
        ("bzd", "es", "1.5", "1.5"),
    ],
)
def test_separators_are_swapped_only_where_the_value_is_clear(source, target, span, expected):
    assert localise(span, "", source, target, ()) == expected


@given(st.integers(1000, 10**8), st.integers(0, 99))
def test_there_and_back_is_the_same(whole, cents):
    english = f"{whole:,}.{cents:02}"
    french = localise(english, "", "en", "fr", ())
    assert french != english and localise(french, "", "fr", "en", ()) == english


def test_versions_stay_after_a_name_and_where_the_corpus_keeps_them():
    assert localise("3.14", "I use Python ", "en", "es", ()) == "3.14"
    pairs = [Pair("In version 3.2.", "En la versión 3.2.", "en", "es")] * 3
    verbatim = learn_verbatim([*pairs, Pair("It is 2.5 m.", "Mide 2,5 m.", "en", "es")])
    assert localise("2.7", "Since version ", "en", "es", verbatim) == "2.7"
    assert localise("2.7", "It is ", "en", "es", verbatim) == "2,7"


def test_an_amount_beside_a_sentence_is_localised(tiny_model):
    output = Translator(tiny_model).translate("1.500,50 €. Veo el gato.")
    assert output == "1,500.50 €. I see the cat."
