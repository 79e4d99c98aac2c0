import csv
import gzip
import io
import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from attnmt.cli import main
from attnmt.common.pairs import Pair, write_pairs
from attnmt.corpus import files
from attnmt.corpus.formats import READERS
from attnmt.corpus.preprocessed import is_tokenised
from attnmt.corpus.read import read_corpus
from attnmt.errors import UserError

PAIRS = [("Go.", "Ve."), ("Tom & the child", "Tom y el niño")]
TSV = "Go.\tVe.\nTom & the child\tTom y el niño\n"
JSONL = "".join(json.dumps({"translation": {"es": es, "en": en}}) + "\n" for en, es in PAIRS)
TMX = """<?xml version="1.0"?>
<!DOCTYPE tmx SYSTEM "tmx14.dtd">
<tmx version="1.4"><header/><body>
<tu><tuv xml:lang="EN-US"><seg>Go.</seg></tuv><tuv xml:lang="es-ES"><seg>Ve.</seg></tuv></tu>
<tu><tuv xml:lang="es-ES"><note>informal</note><seg>Tom y el <hi>niño</hi></seg></tuv>
<tuv xml:lang="EN-US"><seg><bpt i="1">&lt;b></bpt>Tom<ept i="1">&lt;/b></ept> &amp; the
child</seg></tuv></tu>
</body></tmx>
"""


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.tsv", TSV), ("a.csv", TSV.replace("\t", ",")), ("a.jsonl", JSONL), ("a.tmx", TMX)],
)
def test_each_format_plain_gzipped_and_zipped(save, read, name, text):
    assert read(save(name, text)) == (PAIRS, {})
    assert read(save("nameless", text)) == (PAIRS, {})
    assert read(save(f"{name}.gz", gzip.compress(text.encode()))) == (PAIRS, {})
    assert read(save("a.zip", zipped({name: text}))) == (PAIRS, {})


def test_an_archive_made_on_a_mac(save, read):
    members = {
        "spa-eng/": "",
        "__MACOSX/spa-eng/._spa.txt": b"\0\5\x16\7",
        "spa-eng/_about.txt": "** Info **\n",
        "spa-eng/.DS_Store": b"\0",
        "spa-eng/spa.txt": TSV,
    }
    assert read(save("spa-eng.zip", zipped(members))) == (PAIRS, {})


def test_an_archive_of_several_corpora_needs_a_member(save, read):
    save("a.zip", zipped({"data/train.tsv": TSV, "data/test.tsv": "No.\tNo.\n"}))
    with pytest.raises(UserError, match="train.tsv.*test.tsv.*member"):
        read("a.zip")
    assert read({"path": "a.zip", "member": "train.tsv"})[0] == PAIRS


def test_parallel_files_in_every_form(save, read):
    english, spanish = "Go.\nTom & the child\n\n", "Ve.\r\nTom y el niño"
    save("a.txt", english), save("b.txt", spanish), save("t.en", english)
    save("t.es.gz", gzip.compress(spanish.encode()))
    save(
        "opus.zip",
        zipped({"README": "?", "x.en-es.en": english, "x.en-es.es": spanish, "x.xml": ""}),
    )
    for source in [
        {"es": "b.txt", "en": "a.txt"},
        ["a.txt", "b.txt"],
        ["t.es.gz", "t.en"],
        "opus.zip",
    ]:
        assert read(source) == (PAIRS, {})
    with pytest.raises(UserError, match="give its parallel file"):
        read("t.en")


def test_a_blank_line_or_odd_break_keeps_parallel_files_aligned(save, read):
    save("t.en", "One.\n\nThree\u2028four\rfive\x0csix\tseven.\nEnd.\n")
    save("t.es", "Uno.\nDos.\nTres.\nFin.\n")
    pairs = [("One.", "Uno."), ("Three four five six seven.", "Tres."), ("End.", "Fin.")]
    assert read(["t.en", "t.es"]) == (pairs, {"empty side": [2]})


def test_parallel_files_of_different_lengths_are_refused(save, read):
    with pytest.raises(UserError, match="t.en has 3 and t.es has 2"):
        read([save("t.en", "a\nb\nc\n"), save("t.es", "a\nb\n")])


def test_several_sources_are_read_in_order(save, read):
    sources = [save("a.tmx", TMX), {"path": save("b.tsv", "Sí.\tYes.\n"), "columns": ["es", "en"]}]
    assert read(sources)[0] == [*PAIRS, ("Yes.", "Sí.")]


def test_bad_json_lines_are_counted(save, read):
    bad = ["{", "[" * 50_000, "[]", '{"translation": {"en": "a"}}', '{"en": "\\ud800", "es": "a"}']
    bad.append('{"translation": {"en": "a", "es": null}}')
    skipped = {
        "not JSON": [3, 4],
        "no translation object": [5],
        "language missing": [6],
        "half a character": [7],
        "empty side": [8],
    }
    assert read(save("a.jsonl", JSONL + "\n".join(bad))) == (PAIRS, skipped)


def test_tmx_follows_its_own_declaration(save, read):
    assert read(save("a.tmx", TMX.encode("utf-16")))[0] == PAIRS


def test_tmx_never_reads_another_file(save, read, tmp_path):
    save("other.txt", "private")
    entity = f'[<!ENTITY x SYSTEM "{tmp_path / "other.txt"}">]'
    with pytest.raises(UserError, match="not well-formed"):
        read(save("a.tmx", TMX.replace('SYSTEM "tmx14.dtd"', entity).replace("Go.", "&x;")))


@pytest.mark.parametrize(
    ("name", "text", "encoding", "line"),
    [
        ("a.tsv", "Go.\tVe.\n" * 5000 + TSV, "cp1252", 5002),
        ("a.tsv", TSV, "utf-16", 1),
        ("a.tsv", TSV, "utf-16-le", 1),
        ("a.tmx", TMX, "cp1252", 5),
    ],
    ids=["cp1252", "utf-16", "no-mark", "tmx"],
)
def test_another_encoding_must_be_named(save, read, name, text, encoding, line):
    save(name, text.encode(encoding))
    with pytest.raises(UserError, match=f"line {line}: not utf-8.*corpus.encoding"):
        read(name)
    assert read(name, encoding=encoding)[0][-2:] == PAIRS


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.tsv", b"", "is empty"),
        ("a.tsv", b"a\t" + b"b" * 200_000, "line 1: longer than the limit"),
        ("a.zip", zipped({"a.tsv": TSV})[:-30], "damaged or cut-off"),
        ("a.gz", gzip.compress(TSV.encode())[:-9], "damaged or cut-off"),
        ("a.zip", zipped({"a.tsv": b"\n" * (2 << 20)}), "unpacks to more than"),
        ("a.gz", gzip.compress(b"a" * (2 << 20)), "unpacks to more than"),
        ("a.tsv", b"a\tb\n" * 2000, "more than 1,000 rows"),
        ("a.xlsx", zipped({"[Content_Types].xml": ""}), "cannot be read as a workbook"),
        ("a.xz", b"\xfd7zXZ\0", "only zip and gzip"),
        ("a.zip", b"<!DOCTYPE html><html></html>", "web page"),
        ("a.xml", b"<?xml version='1.0'?><resources/>", "neither TMX nor XLIFF"),
        ("a.tmx", TMX[:-20].encode(), "not well-formed XML.*line"),
    ],
    ids=range(12),
)
def test_a_refusal_names_the_cause(save, read, monkeypatch, name, content, cause):
    monkeypatch.setattr(files, "MAX_BYTES", 1 << 20)
    monkeypatch.setattr(files, "MAX_ROWS", 1000)
    with pytest.raises(UserError, match=cause):
        read(save(name, content))


def test_the_command_prints_pairs_and_a_summary(save, capsys):
    main(["corpus", save("a.csv", "Deutsch;French\nGeh.;Va.\nAllein\n"), "--skipped", "s.tsv"])
    out, err = capsys.readouterr()
    assert out == "Geh.\tVa.\n"
    assert "one column: line 3" in err and "1 pairs read, 2 skipped" in err
    listed = Path("s.tsv").read_text()
    assert (
        listed == "reason\tline\tfile\ttext\nheader\t1\ta.csv\tDeutsch ||| French\n"
        "one column\t3\ta.csv\tAllein\n"
    )
    main(["corpus", "a.csv", "--columns", "fr,de"])
    assert capsys.readouterr().out == "Va.\tGeh.\n"


def test_the_command_fails_without_a_traceback():
    with pytest.raises(SystemExit, match="attnmt: missing.tsv does not exist"):
        main(["corpus", "missing.tsv"])


def test_read_corpus_gives_the_direction_asked_for(save):
    pairs = read_corpus([save("a.tsv", TSV)], ["en", "es"], "utf-8", [("es", "en")])
    assert pairs[0] == Pair("Ve.", "Go.", "es", "en")


def test_a_split_that_attnmt_wrote_keeps_its_direction(read):
    write_pairs(Path("test.tsv"), [Pair("Ve.", "Go.", "es", "en")])
    assert read("test.tsv") == ([("Go.", "Ve.")], {"header": [1]})


def test_a_blank_last_line_of_a_parallel_file_is_an_empty_side(save, read):
    source = {"en": save("a.en", "Go.\n\n"), "es": save("a.es", "Ve.\nVen.\n")}
    assert read(source) == ([("Go.", "Ve.")], {"empty side": [2]})


def test_a_table_beside_parallel_files_in_an_archive_is_not_dropped(save, read):
    archive = save("a.zip", zipped({"train.en": "Go.", "train.es": "Ve.", "more.tsv": TSV}))
    with pytest.raises(UserError, match="which is the corpus.*more.tsv"):
        read(archive)
    assert read({"path": archive, "member": "train.*"})[0] == [("Go.", "Ve.")]


def test_the_command_checks_the_whole_file_under_head(save):
    command = [
        sys.executable,
        "-m",
        "attnmt",
        "corpus",
        save("a.tsv", "Go.\tVe.\n" * 40_000 + "x\n"),
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"Go.\tVe.\n"
        process.stdout.close()
        summary = process.stderr.read().decode()
    assert "one column" in summary and "Error" not in summary


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("control", ["\v", "&#11;", "&#x1F;", "<![CDATA[\v]]>"])
def test_a_unit_with_a_control_character_is_skipped(save, read, case, encoding, control):
    text = Path(case("ctrl-raw.tmx")).read_text(encoding="utf-8")
    text = re.sub("[\0-\x08\v\f\x0e-\x1f]", control, text).replace("utf-8", encoding)
    pairs = [("I am cold.", "Tengo frío."), ("I am hungry.", "Tengo hambre.")]
    assert read(save("a.tmx", text.encode(encoding))) == (pairs, {"control character": [4]})


def test_control_characters_are_found_wherever_the_parser_s_blocks_end(save, read):
    unit = '<tu><tuv lang="en"><seg>{0}</seg></tuv><tuv lang="es"><seg>Ve.</seg></tuv></tu>'
    units = unit.format("&#11;" * 15_000) + unit.format("Go.")
    assert read(save("a.tmx", f"<tmx><body>{units}</body></tmx>"))[0] == [("Go.", "Ve.")]


@pytest.mark.parametrize(
    ("code", "between"),
    [
        ('<ph type="lb"/>', " "),
        ('<ph x="1"/>', " "),
        (' <ph x="1">&lt;br/></ph> ', " "),
        ("<ph>\\n</ph>", " "),
        ('<ph type="x-bold">&lt;b></ph>', ""),
    ],
)
def test_a_break_in_a_tmx_segment_is_a_space(save, read, code, between):
    text = TMX.replace("Go.", f"line{code}second")
    assert read(save("a.tmx", text))[0][0][0] == f"line{between}second"


def test_escaped_text_is_unescaped(read, case):
    assert read(case("ent-apos.tsv"))[0][0] == ("I'm cold.", "Tengo frío.")
    assert read(case("ent-apos.tsv"), unescape=False)[0][0][0] == "I&apos;m cold."


def test_text_about_entities_keeps_them(save, read):
    rows = [("Write &amp; for & in R&D.", "Escribe &amp; por & en I&D.")]
    rows += [("<b>Less</b> is &lt;.", "<b>Menos</b> es &lt;.")]
    assert read(save("a.tsv", rows))[0] == rows


def test_tokenised_text_is_recognised():
    assert is_tokenised(["yes , it is .", "so 3.5 is more .", "why ?"])
    assert not is_tokenised(["Oui, c'est ça.", "Pourquoi ?", "Viens !", "Il dit : « non » ."])
    assert not is_tokenised(["Wait . . . no.", "Yes, it is.", "Go."])
    assert not is_tokenised(["走。", "Open"])


def test_skipped_rows_show_their_text_and_hold_no_formula(save):
    main(["corpus", save("a.csv", 'en,es\nGo.,Ve.\n=1+1,\n"Stop\x1b,Para\n'), "--skipped", "s.tsv"])
    with Path("s.tsv").open() as listed:
        texts = [row["text"] for row in csv.DictReader(listed, delimiter="\t")]
    assert texts == ["en ||| es", "||| =1+1", '"Stop\ufffd,Para']
    main(["corpus", save("a.tsv", "Go.\tVe.\n=1+1\n"), "--skipped", "s.tsv"])
    assert Path("s.tsv").read_text().endswith("\t'=1+1\n")


def test_a_new_format_needs_only_a_reader_under_its_suffix(tmp_path, monkeypatch):
    def read_arrows(file, hints):
        for number, line in enumerate(file.lines(), 1):
            yield number, dict(zip(("es", "en"), line.split("=>"), strict=True))

    monkeypatch.setitem(READERS, ".arrows", read_arrows)
    (path := tmp_path / "phrases.arrows").write_text("Tengo frío. => I am cold.\n")
    [pair] = read_corpus([path], ["en", "es"], "utf-8", [("es", "en")])
    assert pair == ("Tengo frío.", "I am cold.", "es", "en")
