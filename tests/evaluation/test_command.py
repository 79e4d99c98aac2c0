"""`attnmt evaluate`, against sacreBLEU's own command."""

import gzip
import json
import re
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest

from attnmt.cli import main
from attnmt.corpus.synthetic import generate
from attnmt.translator import Translator

DATA = ["--data", "test.es", "test.en"]
DIRECTION = ["--from", "es", "--to", "en"]


def write(name, lines, end="\n"):
    Path(name).write_bytes("".join(line + end for line in lines).encode())


@pytest.fixture
def rows(tmp_path, monkeypatch, pairs):
    """(source, reference, a poor translation), written as parallel files."""
    monkeypatch.chdir(tmp_path)
    rows = [
        (source, target, target.replace("the", "a").replace("e ", " "))
        for source, target, *_ in pairs[:50]
    ]
    rows.append((rows[0][0], "Quite another café, I'm sure.", "Another café, I'm sure."))
    for name, lines in zip(("test.es", "test.en", "poor"), zip(*rows, strict=True), strict=True):
        write(name, lines)
    return rows


@pytest.fixture
def evaluate(capsys):
    def evaluate(*arguments):
        main(["evaluate", *map(str, arguments), "--json"])
        return json.loads(capsys.readouterr().out)["sets"]

    return evaluate


def test_scores_intervals_and_p_are_those_of_sacrebleus_command(rows, evaluate, tiny_model):
    write("model", Translator(tiny_model).translate([row[0] for row in rows]))
    write("close", [row[2] if number % 9 else row[1] for number, row in enumerate(rows)])
    command = [sys.executable, "-m", "sacrebleu", "test.en", "-i", "poor", "model", "close"]
    command += ["-m", "bleu", "chrf", "--paired-bs", "-w", "2", "-f", "text"]  # Its JSON fails.
    theirs = subprocess.check_output(command, text=True)

    [report] = evaluate("poor", tiny_model, "close", *DATA)
    cells = [(system, key) for system in report["systems"] for key in ("bleu", "chrf")]
    assert re.findall(r"([\d.]+) \([\d.]+ ± ([\d.]+)\)", theirs) == [
        (f"{system[key]:.2f}", f"{system[f'{key}_ci']:.2f}") for system, key in cells
    ]
    assert re.findall(r"\(p = ([\d.]+)\)", theirs) == [
        f"{system['against_first'][key]['p']:.4f}" for system, key in cells[2:]
    ]
    assert report["systems"][1]["against_first"]["bleu"]["verdict"] == "better"
    assert report["signatures"]["bleu"].startswith("nrefs:1|case:mixed|eff:no|tok:13a|")


def test_overlap_with_training_is_told_and_can_be_left_out(rows, evaluate, tiny_model, capsys):
    trained = [f"{english}\t{spanish}" for english, spanish in generate(12, seed=1)]
    write("mine.tsv", [*trained, "Zzyx runs a lot.\tZzyx corre mucho."])
    [whole] = evaluate(tiny_model, "--data", "mine.tsv")
    seen = whole["systems"][0]["seen"]
    assert whole["sentences"] == 13 and 8 < seen < 13
    [new] = evaluate(tiny_model, "--data", "mine.tsv", "--unseen")
    assert (new["sentences"], new["left_out"], new["systems"][0]["seen"]) == (13 - seen, seen, 0)

    main(["evaluate", str(tiny_model), str(tiny_model), "--data", "mine.tsv", *DATA])
    first, second = capsys.readouterr().out.split("test.es + test.en: es-en, 51 sentences")
    assert f"{seen} of the 13 sentences, which flatters it" in first
    assert second.count("not significant") == 2 and "--all-references" in second


def test_all_references_counts_a_source_once(rows, evaluate):
    [report] = evaluate("test.en", *DATA, *DIRECTION, "--all-references")
    assert (report["sentences"], report["systems"][0]["bleu"]) == (50, 100)
    assert report["signatures"]["bleu"].startswith("nrefs:var")


def test_translations_as_users_save_them_score_alike(rows, evaluate):
    poor = [row[2] for row in rows]
    write("windows", ["\ufeff" + poor[0], *poor[1:], ""], "\r\n")
    write("decomposed", [unicodedata.normalize("NFD", line) for line in poor])
    write("escaped", [line.replace("'", "&apos;") for line in poor])
    Path("packed.gz").write_bytes(gzip.compress("\n".join(poor).encode()))
    [report] = evaluate("poor", "windows", "decomposed", "escaped", "packed.gz", *DATA, *DIRECTION)
    assert len({(each["bleu"], each["chrf"]) for each in report["systems"]}) == 1
    assert "`escaped` is escaped" in report["notes"][0]


@pytest.mark.parametrize("end", [[], [""]])
def test_translations_stay_aligned_where_rows_are_skipped(rows, evaluate, end):
    table = [("es", "en"), *(row[:2] for row in rows[:20]), ("Hola.", ""), rows[20][:2]]
    write("set.tsv", map("\t".join, table))
    references = [row[1] for row in table]
    write("every-line", references + end)
    write("every-row", references[1:] + end)
    write("every-pair", [text for text in references[1:] if text] + end)
    [report] = evaluate("every-line", "every-row", "every-pair", "--data", "set.tsv", *DIRECTION)
    assert [each["bleu"] for each in report["systems"]] == [100] * 3


@pytest.mark.parametrize("place", [8, 51])
def test_a_line_too_many_is_not_taken_for_the_header(rows, evaluate, place):
    write("set.tsv", ["es\ten", *("\t".join(row[:2]) for row in rows)])
    references = [row[1] for row in rows]
    write("long", [*references[:place], "One more.", *references[place:]])
    with pytest.raises(SystemExit, match="long has 52 lines, and the set 51 pairs; and from about"):
        evaluate("long", "--data", "set.tsv", *DIRECTION)


def test_a_slip_in_a_file_of_the_right_length_is_told(rows, capsys):
    references = [row[1] for row in rows]
    write("slipped", [*references[:20], *references[21:], "One more."])
    main(["evaluate", "poor", "test.es", "slipped", *DATA, *DIRECTION])
    assert re.findall(
        r"warning: of the lines of (.*), from about line (\d+)", capsys.readouterr().err
    ) == [("slipped", "21")]


def test_translations_in_another_language_are_noted(rows, evaluate):
    [report] = evaluate("test.es", "test.en", *DATA, "--from", "en", "--to", "es")
    assert [note for note in report["notes"] if " is in " in note] == [
        "`test.en` is in English, and the references are in Spanish. "
        "Check the file, and --from and --to."
    ]


def test_a_project_gives_the_direction_the_tokenizer_and_the_set(rows, evaluate, pairs):
    Path("dvc.yaml").touch()
    Path("params.yaml").write_text("evaluate: {tokenizer: char}")
    Path("data/clean").mkdir(parents=True)
    header = "source\ttarget\tsource_lang\ttarget_lang"
    write("data/clean/test.tsv", [header, *(f"{row[0]}\t{row[1]}\tes\ten" for row in rows)])
    [report] = evaluate("poor")
    assert report["name"] == "test" and "tok:char" in report["signatures"]["bleu"]
    assert "tok:intl" in evaluate("poor", "--tokenizer", "intl")[0]["signatures"]["bleu"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["short", *DATA, *DIRECTION], "short has 2 lines, and the set 51 pairs"),
        (["missing", *DATA], "missing does not exist"),
        (["poor", *DATA], "--from LANG --to LANG"),
        (["poor", *DIRECTION], "name a set with --data"),
        (["poor", *DATA, "--data", "other.tsv", *DIRECTION], "one set only"),
        (["poor", *DATA, *DIRECTION, "--tokenizer", "spm"], "tokenizer: Input should be '13a'"),
        (["MODEL", *DATA, "--to", "fr"], "translates es to en"),
        ([".", *DATA], "not a model folder"),
    ],
)
def test_bad_input_is_refused_by_name(rows, tiny_model, arguments, message):
    write("short", ["a", "b"])
    with pytest.raises(SystemExit, match=message):
        main(["evaluate", *(str(tiny_model) if each == "MODEL" else each for each in arguments)])
