"""PO and XLIFF. The samples are model-written."""

import shutil
import subprocess

import pytest
from lxml import etree

from attnmt.errors import UserError
from tests.documents.translators import backwards, read_by_model, shout, translated

HEADER = """# Un comentario.
msgid ""
msgstr ""
"Language: en\\n"
"Content-Type: text/plain; charset=UTF-8\\n"
"Plural-Forms: nplurals=2; plural=(n != 1);\\n"

"""
# What is in «» is added, and what is in ‹› is removed.
PO = """#. Para el traductor
#: a.c:1
#,« fuzzy,» c-format
msgid "%s tiene %lu \\"libros\\"\\n"
msgstr "«%s TIENE %lu \\"LIBROS\\"\\n»"

«#, fuzzy
»#| msgid "Abre"
msgctxt "menú"
msgid "_Abrir"
msgstr "«_ABRIR»"‹
""›

«#, fuzzy
»msgid "un gato"
msgid_plural "{n} gatos"
msgstr[0] "one cat"
msgstr[1] "«{N} GATOS»"

#, fuzzy
msgid   "Salir"
msgstr  "Quit"

#~ msgid "Viejo"
#~ msgstr ""
"""
TEMPLATE = """msgid ""
msgstr ""
"Content-Type: text/plain; charset=CHARSET\\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\\n"

#, c-format
msgid "\\n%s compró %d libros"
msgstr ""

#, python-format
msgid "%s vende %d"
msgstr ""

#, c-format
msgid "un gato"
msgid_plural "%d gatos"
msgstr[0] ""
msgstr[1] ""
"""


def version(sample, kept, dropped):
    first, *rest = sample.split(dropped[0])
    sample = first + "".join(part.partition(dropped[1])[2] for part in rest)
    return sample.replace(kept[0], "").replace(kept[1], "")


def test_only_empty_translations_are_filled_and_marked():
    source, target = HEADER + version(PO, "‹›", "«»"), HEADER + version(PO, "«»", "‹›")
    assert translated(source, "a.po", shout) == target
    assert translated(target, "a.po", backwards) == target
    latin = source.replace("UTF-8", "ISO-8859-1").replace("\n", "\r\n").encode("latin-1")
    assert translated(latin, "a.po", shout) == target.replace("\n", "\r\n").encode()


def test_directives_that_change_places_are_numbered_or_keep_their_order():
    result = translated(TEMPLATE, "a.pot", backwards)
    assert '"libros %2$d compró %1$s"' in result and 'msgstr "%s vende %d"' in result


def test_a_template_gets_the_language_and_its_plural_forms():
    result = translated(TEMPLATE, "a.pot", shout, [("es", "ru")])
    assert '"Language: ru\\n"' in result and "nplurals=3" in result
    assert result.count('] "%d GATOS"') == 3  # 21 takes the first form too.
    assert 'msgstr[0] "UN GATO"' in translated(TEMPLATE, "a.pot", shout)


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs gettext")
@pytest.mark.parametrize("language", ["en", "ja", "ru"])
def test_msgfmt_accepts_the_result_whatever_the_model_writes(language):
    result = translated(TEMPLATE, "a.pot", lambda x: backwards(x) + ' 5% "\\', [("es", language)])
    command = ["msgfmt", "--check", "--use-fuzzy", "-o", "-", "-"]
    done = subprocess.run(command, input=result.encode(), capture_output=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("flag", "message", "read"),
    [
        ("ruby", "veo %<n>.2f de %{nombre}", "veo de"),
        ("no-c", "el 50% de %1 en a.org/b%20a", "el 50% de en a.org/b%20a"),
        ("lisp", "veo ~A de ~5,'0D~%", "veo de"),
        ("qt", "veo %1 de %L2", "veo de"),
        ("boost", "veo %1% de %|2$+5|", "veo de"),
        ("go", "veo %[2]v de %[1]q", "veo de"),
        ("java", "veo '{' d''Ana", "veo d'Ana"),
        ("c", "  -a, --todo[=CUÁL] RUTA   usa -b con %s\\n", "usa con"),
    ],
)
def test_the_model_sees_neither_directives_nor_options(flag, message, read):
    source = f'{HEADER}#, {flag}-format\nmsgid "{message}"\nmsgstr ""\n'
    assert read_by_model(source, "a.po") == [read]
    assert translated(source, "a.po").endswith(f'msgstr "{message}"\n')


def test_an_apostrophe_is_doubled_for_java():
    source = f'{HEADER}#, java-format\nmsgid "no veo {{0}}"\nmsgstr ""\n'
    assert "don''t see {0}" in translated(source, "a.po", lambda _: "I don't see {0}")


@pytest.mark.parametrize(
    ("label", "read"),
    [("&Abrir", "Abrir"), ("Sa&lir", "Salir"), ("Guardar _como…", "Guardar como…")]
    + [(same, same) for same in ("I&D", "mi_nombre", "Tú &amp; yo", "__init__", "a & b")],
)
def test_the_model_does_not_see_an_access_key(label, read):
    source = f'{HEADER}msgid "{label}"\nmsgstr ""\n'
    assert read_by_model(source, "a.po") == [read]
    assert translated(source, "a.po").endswith(f'msgstr "{label}"\n')


def xliff_1(units):
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">'
        f'<file source-language="es" datatype="html" original="a"><body>{units}</body>'
        "</file></xliff>"
    )


INLINE_1 = (
    'veo <g id="1">el <x id="2"/> gato</g> <bpt id="3">&lt;b&gt;</bpt>de<ept id="3">&lt;/b&gt;'
    '</ept> <mrk mtype="protected">Ana</mrk>'
)
XLIFF_1 = xliff_1(
    f'<trans-unit id="1"><source>{INLINE_1}</source><note>nota</note></trans-unit><!-- c -->'
    '<trans-unit id="2"><source>uno</source><target state="final">one</target></trans-unit>'
    '<group translate="no"><trans-unit id="3"><source>dos</source></trans-unit></group>'
    '<trans-unit id="4"><source>sí. no.</source><seg-source><mrk mtype="seg" mid="1">sí.</mrk> '
    '<mrk mtype="seg" mid="2">no.</mrk></seg-source><target><mrk mtype="seg" mid="1">yes.</mrk> '
    '<mrk mtype="seg" mid="2"/></target></trans-unit>'
)
INLINE_2 = 'veo <pc id="1">el <ph id="2"/></pc> <sc id="3"/>gato<ec startRef="3"/>'
XLIFF_2 = (
    '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="es"><file id="f">'
    f'<unit id="u"><segment><source>{INLINE_2}</source></segment></unit></file></xliff>'
)
REVIEW = 'state="needs-review-translation" state-qualifier="mt-suggestion"'


def test_xliff_1_gets_targets_with_their_inline_elements():
    target = INLINE_1.replace("veo", "VEO").replace("el ", "EL ").replace("gato", "GATO")
    expected = (
        XLIFF_1.replace('original="a"', 'original="a" target-language="en"')
        .replace("<note>", f"<target {REVIEW}>{target.replace('>de<', '>DE<')}</target><note>")
        .replace("<target><mrk", f"<target {REVIEW}><mrk")
        .replace('mid="2"/>', 'mid="2">NO.</mrk>')
    )
    assert translated(XLIFF_1, "a.xlf", shout).splitlines()[1] == expected


def test_xliff_2_gets_a_target_and_a_state():
    expected = (
        XLIFF_2.replace('srcLang="es"', 'srcLang="es" trgLang="en"')
        .replace("<segment>", '<segment state="initial" subState="attnmt:needs-review">')
        .replace("</source>", f"</source><target>{INLINE_2}</target>")
    )
    assert translated(XLIFF_2, "a.xlf").splitlines()[1] == expected


@pytest.mark.parametrize("change", [backwards, lambda _: "sí", lambda text: text * 2])
def test_inline_elements_survive_any_translator(change):
    root = etree.fromstring(translated(XLIFF_1.encode(), "a.xlf", change))
    source, target = root.find(".//{*}source"), root.find(".//{*}target")
    names = [[etree.QName(x).localname for x in y.iterdescendants()] for y in (source, target)]
    assert sorted(names[0]) == sorted(names[1])
    assert names[1].index("bpt") < names[1].index("ept")


def test_an_external_entity_is_not_read(tmp_path):
    (tmp_path / "other.txt").write_text("hola")
    prolog = f'<!DOCTYPE xliff [<!ENTITY e SYSTEM "{(tmp_path / "other.txt").as_uri()}">]>'
    with pytest.raises(UserError, match="Entity 'e' not defined"):
        translated(prolog + XLIFF_2.replace("veo", "&e;"), "a.xlf")


ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.po", HEADER + 'msgid "a"\nmsgstr "cut', "line 9: not valid PO"),
        ("a.po", HEADER + 'msgid "a"\n', "line 8: not valid PO: missing msgstr"),
        ("a.po", 'msgstr "a"\n', "line 1: not valid PO"),
        ("a.po", HEADER.replace(": en", ": de"), "into de, and the model translates into en"),
        ("a.xlf", XLIFF_2.replace('"es"', '"fr"'), "line 1: the file is for translation from fr"),
        ("a.xlf", XLIFF_2[:-9], "not well-formed XML.*line 1"),
        ("a.xlf", "<tmx/>", "is not XLIFF"),
        ("a.xlf", xliff_1("<group>" * 300 + "</group>" * 300), "more than 256 deep"),
        ("a.xlf", f'<!DOCTYPE xliff [<!ENTITY e0 "a">{ENTITIES}]>' + xliff_1("&e9;"), "amplif"),
    ],
    ids=range(9),
)
def test_a_refusal_names_the_cause(name, content, cause):
    with pytest.raises(UserError, match=cause):
        translated(content, name)
