import html

import pytest
from hypothesis import given
from hypothesis import strategies as st

from attnmt.inference.markup import Html


@pytest.mark.parametrize(
    ("source", "texts"),
    [
        ("<p>Uno\n  dos.</p> <p> Tres </p>", ["Uno dos.", "Tres"]),
        ('<a title="a > b" href=x>Uno</a>', ["Uno"]),
        ("<!-- <b>no</b> --><SCRIPT>if (a<b) no()</SCRIPT><code>no</code>Uno", ["Uno"]),
        ("1 < 2 &amp; ma&ntilde;ana", ["1 < 2 & mañana"]),
        ("Uno <b", ["Uno"]),
        ("<a " * 30_000, []),
    ],
    ids=range(6),
)
def test_only_text_is_translated(source, texts):
    assert Html(source).texts == texts


@given(st.text())
def test_a_translation_stays_text(translation):
    filled = Html("<i> uno </i>").fill(iter([translation]))
    inside = filled.removeprefix("<i> ").removesuffix(" </i>")
    assert "<" not in inside
    assert html.unescape(inside) == translation
