"""PO, XLIFF, workbooks, Parquet and folders as corpora. The samples are model-written."""

import shutil
import zipfile
from html import escape
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

from attnmt.corpus import files
from attnmt.errors import UserError

PAIRS = [("Go.", "Ve."), ("I am cold.", "Tengo frío.")]
ENGLISH, SPANISH = map(list, zip(*PAIRS, strict=True))


def po(pairs, language="es", more=""):
    header = f'msgid ""\nmsgstr "Language: {language}\\n"\n\n'
    return header + "".join(f'msgid "{x}"\nmsgstr "{y}"\n\n' for x, y in pairs) + more


def workbook(name, **sheets):
    main = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    relations = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"

    def links(kind, targets):
        found = (
            f'<Relationship Id="{x}" Type="{relations}/{kind}" Target="{x}.xml"/>' for x in targets
        )
        return f"<Relationships>{''.join(found)}</Relationships>"

    def cell(place, value):
        if isinstance(value, str):
            return f'<c r="{place}" t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        return f'<c r="{place}"><v>{value}</v></c>'

    def cells(number, row):
        return "".join(cell(f"{x}{number}", y) for x, y in zip("BCD", row, strict=False))

    with zipfile.ZipFile(name, "w") as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        archive.writestr("_rels/.rels", links("officeDocument", ["xl/workbook"]))
        archive.writestr("xl/_rels/workbook.xml.rels", links("worksheet", sheets))
        listed = "".join(f'<sheet name="{x}" sheetId="1" r:id="{x}"/>' for x in sheets)
        book = f'<workbook {main} xmlns:r="{relations}"><sheets>{listed}</sheets></workbook>'
        archive.writestr("xl/workbook.xml", book)
        for sheet, rows in sheets.items():
            data = "".join(f'<row r="{n}">{cells(n, x)}</row>' for n, x in enumerate(rows, 1))
            content = f"<worksheet {main}><sheetData>{data}</sheetData></worksheet>"
            archive.writestr(f"xl/{sheet}.xml", content)
    return name


def test_po_counts_what_it_skips(save, read):
    more = (
        '#, fuzzy\nmsgid "Come."\nmsgstr "Vete."\n\n'
        'msgid "a cat"\nmsgid_plural "cats"\nmsgstr[0] "un gato"\nmsgstr[1] "gatos"\n\n'
        '#~ msgid "Old."\n#~ msgstr "Viejo."\n'
    )
    pairs, skipped = read(save("a.po", po([*PAIRS, ("New.", "")], more=more)))
    assert pairs == [*PAIRS, ("a cat", "un gato"), ("cats", "gatos")]
    assert {reason: list(lines) for reason, lines in skipped.items()} == {
        "untranslated": [10],
        "fuzzy": [14],
        "obsolete": [22],
    }


def test_po_goes_by_its_header_and_else_by_the_columns(save, read):
    latin = po(PAIRS, "es_MX\\nContent-Type: text/plain; charset=ISO-8859-1").encode("latin-1")
    assert read(save("a.po", latin))[0] == PAIRS
    assert read(save("b.po", po(PAIRS, "")))[0] == PAIRS
    assert read(save("c.po", po([pair[::-1] for pair in PAIRS], "en")))[0] == PAIRS


@pytest.mark.parametrize(
    "content",
    [
        '<xliff version="1.2"><file source-language="en-US" target-language="es"><body>'
        '<trans-unit><source><bpt id="1">&lt;b></bpt>Go<ept id="1"/>.</source><target>Ve.</target>'
        "<alt-trans><target>No.</target></alt-trans></trans-unit>"
        '<trans-unit><source>I am<x ctype="lb"/>cold.</source><target><g>Tengo</g>\n frío.</target>'
        '</trans-unit><trans-unit><source>A</source><target state="new">A</target></trans-unit>'
        '<trans-unit><source>B</source><target state="needs-review-translation">C</target>'
        "</trans-unit></body></file></xliff>",
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" trgLang="es"><file>'
        '<unit><segment><source>Go.</source><target><pc id="1">Ve</pc>.</target></segment>'
        '<segment><source>I am <ph equiv="cold"/>.</source><target>Tengo frío.</target></segment>'
        '<segment><source>A</source></segment><segment state="initial"><source>B</source>'
        "<target>C</target></segment></unit></file></xliff>",
    ],
    ids=["1.2", "2.0"],
)
def test_xliff(save, read, content):
    for name in ("a.xlf", "a.xml"):
        pairs, skipped = read(save(name, content))
        assert (pairs, set(skipped)) == (PAIRS, {"untranslated", "fuzzy"})


def test_a_workbook_is_read_as_a_table(read):
    notes, rows = [("Author", "Ana"), ("Topic", "Weather")], [(7, y, x) for x, y in PAIRS]
    header = ("No", "Español", "English")
    name = workbook(
        "a.xlsx", Notes=notes, One=[(), ("Phrases",), header, rows[0]], Two=[header, rows[1]]
    )
    pairs, skipped = read(name)
    assert (pairs, list(skipped["above the header"])) == (PAIRS, [2])
    assert read(workbook("b.xlsx", Empty=[], One=PAIRS, Notes=notes))[0] == PAIRS


@pytest.mark.parametrize(
    "columns",
    [
        {"id": ["1", "2"], "translation": [{"es": y, "en": x} for x, y in PAIRS]},
        {"score": [0.5, 1.0], "Spanish": SPANISH, "text_en": ENGLISH},
        {"left": ENGLISH, "right": SPANISH},
    ],
    ids=["struct", "named", "unnamed"],
)
def test_parquet(read, columns):
    pyarrow.parquet.write_table(pyarrow.table(columns), "a.parquet")
    assert read("a.parquet") == (PAIRS, {})


@pytest.fixture
def folder(save):
    Path("po/sub").mkdir(parents=True)
    save("po/a.po", po(PAIRS[:1]))
    save("po/sub/license.po", po(PAIRS[1:]))
    save("po/new.po", po([("New.", "")]))
    save("po/fr.po", po([("Go.", "Va.")], "fr"))
    save("po/requirements.txt", "a\tb\n")
    return "po"


def test_a_folder_or_an_archive_of_catalogues_is_one_corpus(read, folder):
    assert read(folder)[0] == PAIRS
    assert sorted(read(Path(shutil.make_archive("all", "zip", folder)).name)[0]) == PAIRS
    assert read({"path": folder, "member": "sub/*"})[0] == PAIRS[1:]
    with pytest.raises(UserError, match="po holds no en-de pairs"):
        read(folder, ("en", "de"))


def test_a_folder_may_hold_parallel_files(save, read):
    Path("two").mkdir()
    save("two/train.en", "\n".join(ENGLISH))
    save("two/train.es", "\n".join(SPANISH))
    assert read("two")[0] == PAIRS


def test_the_pipeline_keeps_its_copy_of_a_folder_current(stages, folder):
    def english():
        return {pair.target for pair in stages(source=folder)["train"]}

    assert english() == set(ENGLISH)
    assert not list(Path("data/raw").rglob("*.txt"))
    Path("po/a.po").unlink()
    assert english() == set(ENGLISH[1:])
    shutil.rmtree(folder)  # As in a clone, after `dvc pull`.
    assert english() == set(ENGLISH[1:])
    with pytest.raises(UserError, match="holds data/raw"):
        stages(source=".")


SRT = "1\n00:00:01,000 --> 00:00:02,000\nGo.\n"


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ({"a.srt": SRT}, r"is a subtitle file \(SRT\), not a corpus"),
        ({"a.en.srt": SRT, "a.es.srt": SRT}, "is a subtitle file"),
        ({"a.en": SRT, "a.es": SRT}, "is a subtitle file"),
        ({"a.pdf": "%PDF-1.7"}, "is a PDF document"),
        ({"a.md": "a | b\nc | d\n"}, "is a Markdown document"),
        ({"a.xlsx": "<!DOCTYPE html><p>Sign in"}, "is a web page"),
        ({"a.parquet": "PAR1"}, "cannot be read as Parquet"),
        ({"a.po": po(PAIRS)[:-4]}, "line 8: not valid PO"),
        ({"a.po": po(PAIRS * 100)}, "the limit for its format"),
        ({"a.xlf": "<xliff><file>"}, "not well-formed XML"),
    ],
    ids=range(10),
)
def test_a_refusal_names_the_format(save, read, monkeypatch, contents, cause):
    monkeypatch.setattr(files, "MAX_WHOLE_BYTES", 1000)
    with pytest.raises(UserError, match=cause):
        read([save(name, content) for name, content in contents.items()])
