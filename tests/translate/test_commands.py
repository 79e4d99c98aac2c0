import json
import shutil
import subprocess
import sys

import pytest

LIMA, CAR = "Ana vive en Lima.", "Veo el coche pequeño."
OUTPUT = "Ana lives in Lima.\n\nI see the small car.\n"


@pytest.fixture
def command(tiny_model):
    return lambda name, *rest: [sys.executable, "-m", "attnmt", name, "--model", tiny_model, *rest]


def run(command, data=b""):
    done = subprocess.run(command, input=data, capture_output=True)
    assert b"Traceback" not in done.stderr
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def test_arguments_a_file_and_a_pipe_agree(command, tmp_path):
    data = f"\ufeff{LIMA}\r\n\r\n{CAR}".encode()
    (tmp_path / "in").write_bytes(data)
    (tmp_path / "wide").write_text(f"{LIMA}\n\n{CAR}\n", encoding="utf-16")
    for options in (
        [LIMA, "", CAR],
        [tmp_path / "in"],
        [],
        ["-i", tmp_path / "wide", "--encoding=utf-16"],
    ):
        assert run(command("translate", *options), data) == (0, OUTPUT, "")


def test_lines_are_answered_as_they_arrive_and_a_reader_may_leave(command):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command("translate"), text=True, **pipes) as process:
        print(LIMA, file=process.stdin, flush=True)
        assert process.stdout.readline() == "Ana lives in Lima.\n"
        process.stdout.close()
        print(LIMA, file=process.stdin, flush=True)
        assert process.stderr.read() == ""


@pytest.mark.parametrize(
    ("tail", "cause"),
    [(b"\xf1u\n", "is not utf-8"), (b"a" * 100_001, "is longer than")],
    ids=["bytes", "long"],
)
def test_a_bad_line_is_named_after_the_good_ones_are_answered(command, tail, cause):
    status, output, error = run(command("translate"), f"{LIMA}\n".encode() + tail)
    assert (status, output) == (1, "Ana lives in Lima.\n")
    assert f"line 2, {cause}" in error


@pytest.mark.parametrize("option", ["--beam=0", "--nbest=99", "--to=fr", "--glossary=absent"])
def test_bad_options_are_refused(command, option):
    status, _, error = run(command("translate", option, LIMA))
    assert status == 1
    assert any(part in error for part in option[2:].split("="))


def test_jsonl_and_the_heat_map(command, tmp_path):
    options = ["--format=jsonl", "--nbest=2", "--attention", tmp_path / "map.png"]
    record = json.loads(run(command("translate", *options, CAR))[1])
    best, second = record["translations"]
    assert best["score"] > second["score"]
    assert (record["words"], best["words"]) == (CAR.split(), best["text"].split())
    assert [target for _, target in best["alignment"]] == list(range(5))
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")


def test_score_finds_the_bad_row(command, tmp_path):
    rows = [(LIMA, "Ana lives in Lima."), (CAR, "We sell books.")]
    piped = run(command("score"), "".join(f"{es}\t{en}\n" for es, en in rows).encode())[1]
    good, bad = (float(line.split("\t")[0]) for line in piped.splitlines())
    assert good > -0.5 > -2 > bad
    (tmp_path / "pairs.csv").write_text("".join(f"{en};{es}\n" for es, en in rows))
    assert run(command("score", tmp_path / "pairs.csv", "--columns=en,es"))[1] == piped


def test_a_folder_translates_without_the_heavy_libraries_and_follows_its_project(
    tiny_model, tmp_path
):
    shutil.copytree(tiny_model, tmp_path / "models/model")
    (tmp_path / "params.yaml").write_text("decode: {beam: 3}")
    code = (
        "import sys, attnmt; t = attnmt.Translator(); t.translate('Ana');"
        "print(t.decoding.beam, {'torch', 'mlflow', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path) == b"3 set()\n"


def test_only_a_line_feed_ends_a_line(command):
    data = "".join(f"Ana vive{gap}en Lima.\n" for gap in "\u2028\x85\f").encode()
    assert run(command("translate"), data) == (0, "Ana lives in Lima.\n" * 3, "")


def test_scoring_a_corpus_skips_and_names_an_absurd_row(command, tmp_path):
    absurd = "Vete a la casa. " * 400
    (tmp_path / "a.tsv").write_text(f"7\tGo.\t{absurd}\n8\tAna lives in Lima.\t{LIMA}\n")
    status, output, error = run(command("score", "--columns", "_, en, es", tmp_path / "a.tsv"))
    assert (status, output.partition("\t")[2]) == (0, f"{LIMA}\tAna lives in Lima.\n")
    assert "too long" in error


def test_arguments_keep_their_accents_in_an_ascii_locale(command, monkeypatch):
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    assert run(command("translate", CAR)) == (0, "I see the small car.\n", "")
    status, _, error = run(command("translate", CAR.encode("latin-1")))
    assert status == 1 and "is not UTF-8" in error


def test_doubts_are_summed_up_once_with_their_lines(command):
    english = "We don't need the red car."
    status, output, error = run(command("translate"), f"{LIMA}\n{english}\n{english}\n".encode())
    assert (status, output.splitlines()[1]) == (0, english)
    assert error.count("target language") == 1 and "lines 2, 3" in error
    record = json.loads(run(command("translate", "--format=jsonl", english))[1])
    assert record["translations"][0]["doubts"] == ["already_translated"]


def test_score_reads_rows_that_end_in_a_carriage_return(command):
    row = f"{LIMA}\tAna lives in Lima."
    piped = (run(command("score"), f"{row}{end}{row}{end}".encode())[1] for end in "\r\n")
    assert next(piped) == next(piped)
