"""SRT and WebVTT. The samples are model-written."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from attnmt.errors import UserError
from tests.documents.translators import read_by_model, shout, translated

SRT = """1
00:00:01,000 --> 00:00:03,000
Ayer vino mi amiga
María a <i>mi casa</i>

2
0:00:03.100 --> 0:00:05.000 X1:10
con un libro.

3
00:00:06,000 --> 00:00:08,000
{\\an8}- ¿Dónde vives?
- En Lima
4
00:00:20,000 --> 00:00:21,000
<i>No sé si...</i>

5
00:00:21,000 --> 00:00:22,000
<i>...iré.</i>
"""
VTT = """WEBVTT - un título

NOTE una nota
de dos líneas

STYLE
::cue { color: red }

uno
00:01.000 --> 00:02.000 align:start
<v Ana>Tú &amp; yo

00:02.000 --> 00:03.000
<v Luis>Nosotros <c.red>dos</c>.
"""


def test_a_sentence_is_whole_across_lines_and_cues_but_not_speakers_or_pauses():
    assert read_by_model(SRT, "a.srt") == [
        "Ayer vino mi amiga María a mi casa con un libro.",
        "- ¿Dónde vives?",
        "- En Lima",
        "No sé si iré.",
    ]
    assert read_by_model(VTT, "a.vtt") == ["Tú & yo", "Nosotros dos."]


def test_only_the_words_change():
    for name, sample in (("a.srt", SRT), ("a.vtt", VTT), ("a.srt", SRT.replace("\n", "\r\n"))):
        assert translated(sample, name) == sample
    words = re.sub(r"<.*?>|{.*?}|(\w+)", lambda x: x[0].upper() if x[1] else x[0], SRT)
    assert translated(SRT, "a.srt", shout) == words
    expected = VTT.replace("Tú &amp; yo", "TÚ &amp; YO").replace("Nosotros", "NOSOTROS")
    assert translated(VTT, "a.vtt", shout) == expected.replace(">dos<", ">DOS<")
    assert translated(SRT.encode("utf-16"), "a.srt") == ("\ufeff" + SRT).encode()


def cues(*texts):
    times = (f"00:00:{at:02},000 --> 00:00:{at + 1:02},000" for at in range(len(texts)))
    return "".join(f"{n}\n{x}\n{y}\n\n" for n, (x, y) in enumerate(zip(times, texts, strict=True)))


@pytest.mark.parametrize(
    ("source", "translation", "laid_out"),
    [
        (["Sí. Veo el", "gato."], "Yes, it is so. I see it.", ["Yes, it is so. I see", "it."]),
        (["Si vienes,", "te doy el libro."], "If you go, I pay.", ["If you go,", "I pay."]),
        (["veo a", "mi gato"], "我看见猫", ["我看", "见猫"]),
        (["muchas\ngracias", "a ti"], "thanks", ["thanks", "thanks"]),
        (["veo <b>a</b>", "un gato"], "<g _0>I see it</g _1>", ["<b>I see</b>", "<b>it</b>"]),
    ],
)
def test_a_translation_is_laid_out_as_its_source(source, translation, laid_out):
    assert translated(cues(*source), "a.srt", lambda _: translation) == cues(*laid_out)


WORDS = st.lists(st.sampled_from(["a", "casa,", "extraordinario", "sí."]), min_size=1, max_size=8)


@given(st.lists(WORDS.map(" ".join), min_size=1, max_size=5), WORDS)
def test_no_cue_is_left_empty_and_no_word_is_lost(source, words):
    blocks = translated(cues(*source), "a.srt", lambda _: " ".join(words)).strip().split("\n\n")
    texts = [block.split("\n")[2] for block in blocks]
    assert len(texts) == len(source) and all(texts)
    assert " ".join(texts[: len(words)]).split() == words


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.srt", SRT.replace("0:00:05.000", "soon"), "line 7: cannot read the times"),
        ("a.srt", SRT + "\n6\n", "line 22: '6' is not followed by a cue's times"),
        ("a.srt", "Hola.\n", "line 1: 'Hola.' is not followed"),
        ("a.vtt", SRT, "line 1: a WebVTT file starts with WEBVTT"),
    ],
    ids=range(4),
)
def test_a_malformed_file_is_refused_with_its_line(name, content, cause):
    with pytest.raises(UserError, match=cause):
        translated(content, name)
