"""The check of languages and the filters, on model-written sentences."""

import re
from pathlib import Path

import pytest

from attnmt.cli import main
from attnmt.corpus.filters import numbers_disagree
from attnmt.corpus.glossary import read_glossary
from attnmt.corpus.identify import other_language
from attnmt.errors import UserError

TEXTS = {
    "en": "The children are playing in the garden.|We do not know where she lives now.|"
    "My brother bought a new car yesterday.|I would like a glass of water, please.|"
    "The train leaves early in the morning.",
    "es": "Los niños están jugando en el jardín.|No sabemos dónde vive ella ahora.|"
    "Mi hermano compró un coche nuevo ayer.|Quisiera un vaso de agua, por favor.|"
    "El tren sale temprano por la mañana.",
    "fr": "Les enfants jouent dans le jardin.|Nous ne savons pas où elle habite maintenant.|"
    "Mon frère a acheté une voiture hier.|Je voudrais un verre d'eau, s'il vous plaît.|"
    "Le train part tôt le matin.",
    "pt": "As crianças estão brincando no jardim.|Não sabemos onde ela mora agora.|"
    "Meu irmão comprou um carro novo ontem.|Eu queria um copo de água, por favor.|"
    "O trem sai de manhã bem cedo.",
    "zh": "孩子们正在花园里玩耍。|我们不知道她现在住在哪里。|我哥哥昨天买了一辆新车。|"
    "请给我一杯水。|火车一大早就出发。",
    # Syllables, which stand for a language that the identifier does not know.
    "chr": "ᎠᏂᏲᏟ ᏓᎾᏁᎶᎲᏍᎦ ᎠᏫᏒᏅᎢ.|Ꮭ ᏲᏥᎦᏔᎭ ᎡᎲᎢ.|ᏦᏍᏓᏓᏅᏟ ᎤᏩᏒᎩ ᏒᎯ.|ᎠᎹ ᎠᏆᏚᎵᎭ ᎠᏆᏗᏔᏍᏗ.|ᎠᏥᎸ ᏓᏆᎴᎷ ᏑᎾᎴᎢ.",
}
TEXTS = {code: text.split("|") for code, text in TEXTS.items()}


def table(*codes):
    return list(zip(*(TEXTS[code] for code in codes), strict=True))


@pytest.mark.parametrize("code", ["es", "fr", "pt", "zh", "chr"])
def test_right_columns_pass_and_swapped_ones_are_refused(save, read, code):
    save("a.tsv", table(code, "en"))
    assert read("a.tsv", (code, "en"), columns=[code, "en"])[0] == table(code, "en")
    with pytest.raises(UserError, match=rf"is English.*set corpus.columns=\[{code},en\]"):
        read("a.tsv", (code, "en"), columns=["en", code])


@pytest.mark.parametrize(
    ("codes", "direction", "advice"),
    [
        (("en", "fr"), ("es", "en"), r"is French.*columns=\[en,fr\].*corpus.source_lang=fr\."),
        (("fr", "en"), ("en", "es"), r"columns=\[fr,en\].*corpus.target_lang=fr\."),
        (("en", "fr"), ("fr", "en"), r"columns=\[en,fr\] \([^)]*\)\. If"),
        (("en", "pt"), ("es", "en"), "is Portuguese"),
    ],
)
def test_another_language_is_refused_with_the_settings_to_use(save, read, codes, direction, advice):
    with pytest.raises(UserError, match=advice):
        read(save("a.tsv", table(*codes)), direction)


def test_the_advice_fits_the_kind_of_file(save, read):
    with pytest.raises(UserError, match=r"own labels \(en to es, es to en\)"):
        read(save("a.tsv", [("English", "Spanish"), *table("es", "en")]))
    files = {"en": save("a", "\n".join(TEXTS["es"])), "es": save("b", "\n".join(TEXTS["en"]))}
    with pytest.raises(UserError, match="name the files as {es: a, en: b}"):
        read(files)
    with pytest.raises(UserError, match=r"columns=\[null,es,en\] \(--columns _,es,en"):
        read(save("a.tsv", table("fr", "es", "en")), columns=[None, "en", "es"])


def test_a_catalogue_that_names_the_wrong_language_is_told_to_change_it(save, read):
    def catalogue(*codes):
        entries = [("", "Language: es\\n"), *table(*codes)]
        return save("a.po", "".join(f'msgid "{a}"\nmsgstr "{b}"\n\n' for a, b in entries))

    with pytest.raises(UserError, match=r"own labels \(en to es, es to en\)"):
        read(catalogue("es", "en"))
    with pytest.raises(UserError, match=r"columns=\[fr,es\]"):
        read(catalogue("fr", "es"))


def numbered(*codes):
    """Forty different rows."""
    return [tuple(f"{text} {n}" for text in row) for n in range(8) for row in table(*codes)]


@pytest.mark.parametrize("place", [0, 1])
def test_a_column_of_labels_is_passed_over(save, read, place):
    rows, topics = numbered("en", "es"), ["news", "small talk", "sport", "news"] * 10
    wide = [(*row[:place], topic, *row[place:]) for row, topic in zip(rows, topics, strict=True)]
    assert read(save("a.tsv", wide))[0] == rows


@pytest.mark.parametrize(
    ("rows", "warning"),
    [
        (numbered("en", "es"), None),
        (table("en", "chr"), "what is read as Spanish (es) does not look like it"),
        (
            [(f"menu.item_{n}", text) for n, (text,) in enumerate(numbered("es"))],
            "what is read as English (en) does not look like it",
        ),
        (
            numbered("en", "es") + numbered("es", "en")[:20],
            "its columns look swapped from about line 41 to 60",
        ),
    ],
)
def test_a_doubtful_column_or_a_swapped_part_gets_a_warning(save, capsys, rows, warning):
    main(["corpus", save("a.tsv", rows), "--columns", "en,es"])
    found = re.findall(r"warning: a.tsv: ([^.]*)", capsys.readouterr().err)
    assert found == ([warning] if warning else [])


@pytest.mark.parametrize(
    ("text", "code"), [("es", "gl"), ("pt", "gl"), ("zh", "yue"), ("es", "lad"), ("es", "es-MX")]
)
def test_a_relative_or_an_unknown_language_is_never_refused(save, read, text, code):
    rows = table("en", text)
    assert read(save("a.tsv", rows), ("en", code), columns=["en", code])[0] == rows


def test_other_language():
    assert other_language(TEXTS["fr"], "spa") == "fr"
    assert other_language([text.upper() for text in TEXTS["fr"]], "es") == "fr"
    assert other_language(TEXTS["en"], "hi") == "en"
    assert other_language(TEXTS["en"], "hi-Latn") is None
    assert other_language(TEXTS["fr"][:1], "es") is None
    assert other_language([], "es") is None
    assert other_language(["ve " * 2000, "Hola."], "es") is None


def test_repeats_and_copies_are_no_evidence(save, read):
    rows = [("a", "b"), ("Go.", "Ve.")] * 200 + table("en", "en") * 3 + table("en", "es")[:1]
    assert len(read(save("a.tsv", rows))[0]) == len(rows)


def test_the_check_can_be_turned_off(save, read):
    assert read({"path": save("a.tsv", table("es", "en")), "check_languages": False})[0]


def test_the_command_refuses_only_languages_that_it_was_given(save, capsys):
    main(["corpus", save("a.tsv", table("en", "fr"))])
    out, err = capsys.readouterr()
    assert len(out.splitlines()) == 5 and "warning: a.tsv" in err and "--columns en,fr" in err
    with pytest.raises(SystemExit, match="--columns en,fr"):
        main(["corpus", "a.tsv", "--columns", "en,es"])


def test_a_reversed_glossary_is_refused(save):
    terms = [("keyboard", "teclado"), ("password", "contraseña"), ("screen", "pantalla")]
    path = Path(save("terms.tsv", [*terms, ("Windows 10", "Windows 10")]))
    with pytest.raises(UserError, match=r"is English \(en\).*such as en,es"):
        read_glossary(path, [("es", "en")])
    assert read_glossary(path, [("es", "en"), ("en", "es")])["screen"] == "pantalla"
    save("terms.tsv", [("en", "es"), *terms])
    assert read_glossary(path, [("es", "en")])["pantalla"] == "screen"


FAULTS = {
    "untranslated": ("Nobody has translated this sentence.", "Nobody has translated this sentence"),
    "wrong_language": ("We have never been to the sea.", "Wir sind noch nie am Meer gewesen."),
    "number_mismatch": ("I have 12 cats.", "Tengo 45 gatos."),
}
SOUND = [("Ana María", "Ana María"), ("`make install --prefix=/usr/local`",) * 2, ("OK", "OK")]


def test_faulty_rows_are_dropped_or_else_counted(save, stages):
    good = table("en", "es") + SOUND
    save("a.tsv", good + list(FAULTS.values()))
    splits = stages({f"drop_{fault}": True for fault in FAULTS}, source="a.tsv")
    assert [(pair.target, pair.source) for pair in splits["train"]] == good
    assert all(splits["counts"]["skipped"][fault] == 1 for fault in FAULTS)
    splits = stages({f"drop_{fault}": False for fault in FAULTS}, source="a.tsv")
    assert len(splits["train"]) == len(good) + 3
    assert splits["counts"]["kept"].keys() == FAULTS.keys()


@pytest.mark.parametrize(("text", "code"), [("chr", "chr"), ("es", "lad"), ("en", "en-GB")])
def test_no_row_of_an_unknown_language_or_a_variant_is_dropped(save, stages, text, code):
    save("a.tsv", table("en", text))
    assert len(stages(source="a.tsv", columns=["en", code], source_lang=code)["train"]) == 5


@pytest.mark.parametrize(
    ("source", "target", "disagree"),
    [
        ("in 1830", "en 1930", True),
        ("Rules 7 and 9", "articles 7 et 8", True),
        ("1,500.25 euros", "1 500,25 euros", False),
        ("1500 euros", "1.500 euros", False),
        ("two of the 27", "2 des 27", False),
        ("at 3.30 p.m.", "à 15h30", False),
        ("30,000 people", "3万人", False),
        ("in 2024", "في ٢٠٢٤", False),
        ("on 03/04/2025", "el 4/3/2025", False),
    ],
)
def test_numbers(source, target, disagree):
    assert numbers_disagree(source, target) == numbers_disagree(target, source) == disagree


def test_a_glossary_that_is_a_workbook_is_refused_as_one(tmp_path):
    (path := tmp_path / "terms.xlsx").write_bytes(b"PK\x03\x04\xff")
    with pytest.raises(UserError, match="is a workbook: save the glossary as CSV"):
        read_glossary(path, [("es", "en")])
