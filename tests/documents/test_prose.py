"""HTML and Markdown. The samples are model-written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import html
from markdown_it import MarkdownIt

from attnmt.errors import UserError
from tests.documents.translators import TAG, read_by_model, shout, translated

# What is in «» is prose.
PAGE = """<!DOCTYPE html>
<html lang="en"><head><title>«mi casa»</title>
<meta name=description content="«una casa»"><meta name="author" content="ana">
<style>p > b { color: red }</style><script>if (a<b) say("<p>hola</p>")</script></head>
<body><!-- un comentario -->
<p class=a>«veo» <a href="c" title="«la casa»">«la» <b>«casa»</b></a> &amp; <code>x &lt; y</code>.
<p translate="no">no <b>tocar</b><p>«sí» <span class="a notranslate">@gato</span> <kbd>fin</kbd>
<ul><li>«uno»<li translate=no>dos <i translate="yes">«tres»</i><li>«cuatro»</ul>
<img src="a.png" alt="«un perro»"><svg><title>icono</title></svg>
<pre>  un   texto\u200b</pre><textarea>hola</textarea><input type=submit value="«enviar»">
<textarea placeholder="«escribe»"></textarea><iframe title="«el mapa»"></iframe>
<select><optgroup label="«gatos»"><option>«uno»</select><code><b title="no">no</b></code>
</body></html>
"""
MARKDOWN = """---
title: mi casa
---

# «la casa» **«roja»** {#casa}

«veo» [«un» *«coche»*](coche_rojo.md "«el coche»") «con» `un código` «y» <a@b.org>,
«y también» \\* «dos» <kbd>teclas</kbd> «de» $x + y$.[^nota]

> [!NOTE]
> «cierra la puerta»
> «de la cocina».

1. «abre»
   - ![«un perro»](perro.png) [«mira»][libro]

| «nombre» | «color» |
|---|:-:|
| «gato» | «azul» \\| «verde» |

```sh
hola mundo
```

    más código

<div translate="no">

no traduzcas *esto*.

</div>

<p align="center">«pulsa» <b>«aquí»</b></p>

{% if a %}{{< foto titulo="mi casa" >}}
{{ 1 }} «tiene» {{ 2 }}

«mira» [[Mi casa]], ![[mi casa.png]] «y» [[«dos»]](dos.md).

::: tip
«un consejo»
:::

[libro]: libro.md "«un libro»"
[^nota]: «es viejo».
"""


def source_and_target(sample):
    parts = sample.replace("»", "«").split("«")
    return "".join(parts), "".join(x.upper() if at % 2 else x for at, x in enumerate(parts))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("name", "sample"), [("a.html", PAGE), ("a.md", MARKDOWN)])
def test_prose_changes_and_nothing_else(name, sample, newline):
    source, target = source_and_target("\ufeff" + sample.replace("\n", newline))
    assert translated(source, name) == source
    assert translated(source, name, shout) == target


def test_a_sentence_is_whole_across_lines_and_markup():
    assert read_by_model("<p>Veo <b>la\n  ca</b>sa<!-- c --> ro<wbr>ja.", "a.html") == [
        "Veo la casa roja."
    ]
    assert read_by_model("> - Veo **la\n>   casa** de\nAna.", "a.md") == ["Veo la casa de Ana."]


def test_a_page_gets_the_new_language_and_keeps_its_encoding():
    page = '<html lang=es><meta charset="iso-8859-1"><p>año'.encode("latin-1")
    result = translated(page, "a.html", lambda text: f"{text} 猫")
    assert result == b'<html lang="en"><meta charset="iso-8859-1"><p>a\xf1o &#29483;'


def test_only_translated_elements_get_the_new_language():
    page = '<p lang="{}">a <i lang=fr>b</i> <i lang="">c</i> <i lang=es translate=no>d</i>'
    assert translated(page.format("es-MX"), "a.html") == page.format("en")


def test_a_link_keeps_the_reference_that_its_text_was():
    assert translated("[libro]\n\n[libro]: a.md\n", "a.md", shout).startswith("[LIBRO][libro]\n")


@pytest.mark.parametrize(
    ("source", "written", "expected"),
    [
        ("Yo *soy* Ana", "I{}'m{} Ann", "*I'm* Ann"),
        ("Yo _soy_ Ana", "I {}a{}m Ann", "I _am_ Ann"),
        ("Yo *soy* Ana", "I {}a{}m Ann", "I *a*m Ann"),
        ("Yo **_soy_** Ana", "I{}{}'m{}{} Ann", "**_I'm_** Ann"),
        ("Un **gato** mío", "我的{}「猫」{}呢", "我的<strong>「猫」</strong>呢"),
    ],
)
def test_emphasis_still_renders_where_the_translation_puts_it(source, written, expected):
    assert translated(source, "a.md", lambda x: written.format(*TAG.findall(x))) == expected


@given(st.text('ab *_`[]()<>&#!"|\\~$-1.;', min_size=1).filter(str.strip))
def test_what_the_model_writes_stays_text(text):
    text = " ".join(text.split())
    page = html.fromstring(translated('<p title="uno">dos</p>', "a.html", lambda _: text))
    assert (page.text, page.get("title"), len(page)) == (text, text, 0)
    markdown = translated("dos\n", "a.md", lambda _: text)
    rendered = html.fromstring(MarkdownIt().enable("strikethrough").render(markdown))
    assert (rendered.tag, rendered.text, len(rendered)) == ("p", text, 0)


PIECES = ["a", " ", "\n", "<p>", "</p>", "<b>", "</b>", "<", ">", "&", "<!--", "<code>", "<g _0>"]
PIECES += ["*", "`", "[", "](b)", "|", "- ", "\t", "#", "<script>", "\\", "\n\n", "|-|", "![", "$"]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_soup_comes_back(text):
    for name in ("a.html", "a.md"):
        assert translated(text, name) == text
        assert translated(text, name, shout).lower().count("a") >= text.count("a")


def test_a_character_reference_of_any_length_is_read():
    assert read_by_model(f"<p>Veo &#{'9' * 5000};", "a.html") == ["Veo \ufffd"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.html", b"<p>uno\n<p>a\xf1o", "line 2: not utf-8"),
        ("a.html", b"\n<p>" + b"a " * 50_001, "line 2: a paragraph of more than 100,000"),
        ("a.md", b"\n" + b">" * 200 + b" a", "line 2: blocks are nested more than 100"),
        ("a.pdf", b"", "is a PDF document"),
        ("a.txt", b"<?xml version='1.0'?><tmx>", r"is a translation memory \(TMX\)"),
    ],
    ids=range(5),
)
def test_a_refusal_names_the_cause(name, content, cause):
    with pytest.raises(UserError, match=cause):
        translated(content, name)
