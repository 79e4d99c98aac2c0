import csv
import io
import unicodedata

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from attnmt.errors import UserError

PAIRS = [
    ("Hello, Tom.", "Hola, Tom."),
    ('"Wait," she said.', '"Espera", dijo ella.'),
    ("Where is the child?", "¿Dónde está el niño?"),
    ("I'm here; come.", "Estoy aquí; ven."),
    ("Go.", "Ve."),
]
ATTRIBUTION = "CC-BY 2.0 (France) Attribution: tatoeba.org #1 (a) & #2 (b)"


def spreadsheet(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def test_attribution_is_never_read(save, read):
    assert read(save("spa.txt", [(*pair, ATTRIBUTION) for pair in PAIRS])) == (PAIRS, {})
    assert read(save("mixed.txt", [*PAIRS[:4], (*PAIRS[4], ATTRIBUTION)])) == (PAIRS, {})


@pytest.mark.parametrize(
    "rows",
    [
        [("None", "Ninguno"), ("NA", "null"), ("nan", "N/A"), ("007", "1.50")],
        [('"Come here.', '"Ven.'), ("Go.", "Ve."), ('Now."', 'Ahora."')],
        [('"Hello."', '"Hola."'), ("Go.", "Ve.")],
        [("English", "Inglés"), ("he", "el"), ("is", "es"), ("my", "mi")],
        [("#1 fan", "=fan"), ("a\\tb", "a\\nb")],
    ],
)
def test_tab_separated_text_is_kept_to_the_letter(save, read, rows):
    assert read(save("a.tsv", rows)) == (rows, {})


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_tables_as_spreadsheets_save_them(save, read, delimiter, quoting, ending):
    rows = [("Phrases, week 3", ""), ("", ""), ("English", "Spanish"), *PAIRS, ("", "")]
    text = spreadsheet(rows, delimiter=delimiter, quoting=quoting, lineterminator=ending)
    skipped = {"above the header": [1], "empty row": [2, 9], "header": [3]}
    assert read(save("a.csv", "\ufeff" + text)) == (PAIRS, skipped)


def test_excel_quotes_commas_between_tabs(save, read):
    text = '"Yes, sir."\t"Sí, señor."\nGo.\tVe.\n"No, Tom."\t"No, Tom."\nWell.\t"Bueno, sí."\n'
    assert read(save("a.txt", text))[0][::3] == [
        ("Yes, sir.", "Sí, señor."),
        ("Well.", "Bueno, sí."),
    ]


@pytest.mark.parametrize(
    "header",
    [
        ("es", "en"),
        ("SPANISH", " english "),
        ("Español", "Inglés"),
        ("spa", "eng"),
        ("es-MX", "en_US"),
        ("Spanish (Mexico)", "English sentence"),
        ("source_es", "target_en"),
        ("Translation", "English"),
    ],
)
def test_a_header_outranks_the_columns_setting(save, read, header):
    rows = [("id", *header, "notes"), *(("7", es, en, "checked") for en, es in PAIRS)]
    assert read(save("a.csv", spreadsheet(rows))) == (PAIRS, {"header": [1]})


@pytest.mark.parametrize("header", [("source", "target"), ("src", "tgt"), ("Text", "Translation")])
def test_a_header_without_languages_is_not_a_pair(save, read, header):
    assert read(save("a.tsv", [header, *PAIRS])) == (PAIRS, {"header": [1]})


def test_other_languages_in_the_header_are_refused(save, read):
    with pytest.raises(UserError, match="taken to be en, fr: check corpus.columns"):
        read(save("a.csv", "English,French\nGo.,Va !\n"))


@pytest.mark.parametrize("delimiter", [",", ";"])
def test_csv_without_a_header(save, read, delimiter):
    assert read(save("a.txt", spreadsheet(PAIRS, delimiter=delimiter))) == (PAIRS, {})


def test_numbering_columns_are_passed_over(save, read):
    rows = [(str(n), en, str(n + 90), es) for n, (en, es) in enumerate(PAIRS)]
    assert read(save("a.tsv", rows))[0] == PAIRS


def test_null_skips_a_column(save, read):
    rows = [("topic", es, en) for en, es in PAIRS]
    assert read(save("a.tsv", rows), columns=[None, "es", "en"])[0] == PAIRS


def test_every_bad_row_is_counted_with_its_line(save, read):
    text = 'en,es\nGo.,Ve.\nHi, Tom,Hola\nAlone\nYes.,\nen,es\n"Stop,Para\nRun.,Corre.\n'
    skipped = {
        "header": [1, 6],
        "too many columns": [3],
        "one column": [4],
        "empty side": [5],
        "broken quoting": [7, 8],
    }
    assert read(save("a.csv", text)) == ([("Go.", "Ve.")], skipped)


def test_a_cell_of_several_lines_becomes_one(save, read):
    pairs, skipped = read(save("a.csv", 'en,es\r\n"Go.\r\nNow.",Ve ya.\r\nAlone\r\n'))
    assert (pairs, skipped["one column"]) == ([("Go. Now.", "Ve ya.")], [4])


def test_combining_accents_are_composed(save, read):
    rows = [(en, unicodedata.normalize("NFD", es)) for en, es in PAIRS]
    assert read(save("a.tsv", rows))[0] == PAIRS


def test_sentences_in_one_language_are_no_table(save, read):
    with pytest.raises(UserError, match="not a table"):
        read(save("a.txt", "Hello, Tom.\nYes, sir.\nNo, thanks.\n"))


SENTENCES = st.text("añ\"',;| 中.=#\\", max_size=12).map(lambda text: f"x{text}.")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(st.lists(st.tuples(SENTENCES, SENTENCES), min_size=1, max_size=6), st.sampled_from(",;\t"))
def test_any_text_survives_a_table(save, read, pairs, delimiter):
    text = spreadsheet([("en", "es"), *pairs], delimiter=delimiter)
    for name in (save("a.csv", text), save("a.tsv", pairs)):
        assert read(name, check_languages=False)[0] == pairs


def test_language_codes_on_every_row_are_no_header(save, read):
    assert read(save("a.tsv", [("eng", "spa", *pair) for pair in PAIRS])) == (PAIRS, {})


def test_a_region_picks_its_own_column_however_it_is_spelt(save, read):
    rows = [("en", "pt-PT", "pt-BR"), ("Train", "Comboio", "Trem")]
    assert read(save("a.tsv", rows), ("en", "pt_BR"))[0] == [("Train", "Trem")]


def test_words_that_pandas_takes_for_nothing_survive_cleaning(save, stages):
    rows = [("None", "Ninguno"), ("NA", "null"), ("nan", "N/A"), ('"Come here.', '"Ven aquí.')]
    splits = stages(source=save("a.tsv", rows))
    assert sorted((pair.target, pair.source) for pair in splits["train"]) == sorted(rows)


def test_keys_are_passed_over(save, read, case):
    pairs = [("It is cold.", "Hace frío."), ("I am hungry.", "Tengo hambre."), ("Open", "Abrir")]
    assert read(case("key-column.csv")) == (pairs, {})
    for keys in (["BTN_A", "BTN_B", "OPEN"], ["homeTitle", "menu/x", "ok"]):
        rows = [(key, *pair) for key, pair in zip(keys, pairs, strict=True)]
        assert read(save("a.tsv", rows))[0] == pairs
    words = [("e-mail", "correo"), ("iPhone", "iPhone"), ("T-shirt", "camiseta")]
    assert read(save("a.tsv", words))[0] == words


def test_a_pair_that_names_languages_is_no_header(save, read, case):
    pairs, skipped = read(case("late-header.tsv"), ("es", "en"), columns=["es", "en"])
    assert (len(pairs), pairs[2], skipped) == (4, ("Inglés", "Spanish"), {})
    title = [("Author:", "Ana"), ("Date", "2026-03-01"), ("Topic", "Greetings")]
    assert read(save("a.tsv", [*title, ("English", "Spanish"), *PAIRS]))[0] == PAIRS


def test_source_and_target_are_the_direction(save, read, case):
    pairs, _ = read(case("source-target-header.csv"), ("es", "en"))
    assert pairs == [("Hace frío.", "It is cold."), ("Tengo hambre.", "I am hungry.")]
    rows = [("key", "text", "tgt", "src"), *(("a.b", "x y", es, en) for en, es in PAIRS)]
    assert read(save("a.tsv", rows))[0] == PAIRS


def test_the_text_decides_between_source_and_target_and_the_setting(save, read):
    backwards = [pair[::-1] for pair in PAIRS]
    for rows in (PAIRS, backwards):
        assert read(save("a.tsv", [("source", "target"), *rows]), ("es", "en"))[0] == backwards


def test_source_and_target_are_refused_if_the_text_cannot_decide(save, read):
    save("a.tsv", [("source", "target"), ("ᎣᏏᏲ", "Ìs be' shkẽ̀nã")])
    with pytest.raises(UserError, match=r"does not tell.*corpus.columns=\[chr,bzd\]"):
        read("a.tsv", ("chr", "bzd"), columns=["bzd", "chr"])
    assert read("a.tsv", ("chr", "bzd"), columns=["chr", "bzd"])[0][0][0] == "ᎣᏏᏲ"
