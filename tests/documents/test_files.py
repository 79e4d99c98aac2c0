"""Files and folders, through the command and Python."""

import subprocess
import sys
from pathlib import Path

import pytest

from attnmt import Translator, UserError
from attnmt.cli import main

CUE = "1\n00:00:01,000 --> 00:00:02,000\n"
SRT, TRANSLATED = f"{CUE}Ana vive\nen Lima.\n", f"{CUE}Ana lives\nin Lima.\n"


@pytest.fixture
def translate(tiny_model, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    Path("in/sub").mkdir(parents=True)
    Path("in/a.srt").write_text(SRT)
    Path("in/sub/b.txt").write_text("Ana vive en Lima.\n")
    Path("in/c.tmx").write_text("<tmx/>")

    def run(*arguments):
        main(["translate", "--model", str(tiny_model), *arguments])
        return capfd.readouterr()

    return run


def test_a_file_goes_to_standard_output_or_a_file(translate):
    assert translate("in/a.srt").out == TRANSLATED
    assert translate("in/a.srt", "-o", "new/a.srt").out == ""
    assert Path("new/a.srt").read_text() == TRANSLATED
    Path("new/no-suffix").write_text(SRT)
    assert translate("new/no-suffix").out == TRANSLATED


def test_files_and_folders_go_to_a_folder(translate):
    for _ in range(2):  # The second run must not translate the first one's output.
        assert "passed over 1 in other formats: in/c.tmx" in translate("in", "-o", "in/en").err
    assert sorted(map(str, Path("in/en").rglob("*.*"))) == ["in/en/a.srt", "in/en/sub/b.txt"]
    translate("in/a.srt", "in/sub/b.txt", "-o", "out")
    assert Path("out/a.srt").read_text() == TRANSLATED
    assert Path("out/b.txt").read_text() == "Ana lives in Lima.\n"


def test_a_malformed_file_leaves_no_output_and_stops_no_other(translate, capfd):
    Path("in/0.srt").write_text(SRT + "\n2\n00:00:03,000 --> soon\n")
    Path("in/1.txt").write_bytes(b"Ana.\n\xf1\n")
    with pytest.raises(SystemExit, match="2 of 4 files could not be translated"):
        translate("in", "-o", "out")
    assert "in/0.srt, line 7" in capfd.readouterr().err
    assert sorted(path.name for path in Path("out").iterdir()) == ["a.srt", "sub"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("in/a.srt -o in/a.srt", "would overwrite in/a.srt"),
        ("in/a.srt -o link.srt", "would overwrite in/a.srt"),
        ("in -o in", "would overwrite"),
        ("in/a.srt in/sub/b.txt", "give a folder .* with --output"),
        ("in/a.srt in/sub/a.srt -o out", "would both be written"),
        ("corpus.es", "there is no file corpus.es"),
        ("in/a.srt b.txt -o out", "there is no file b.txt"),
        ("in/a.srt hola", "files or sentences, not both"),
        ("in/c.tmx", r"is a translation memory \(TMX\), which attnmt cannot translate"),
        ("in/a.srt --nbest 2", "for lines of text"),
        ("hola --model other", "^2$"),
    ],
)
def test_a_refusal_names_the_cause_and_writes_nothing(translate, arguments, cause):
    Path("link.srt").symlink_to("in/a.srt")
    Path("in/sub/a.srt").write_text(SRT)
    with pytest.raises(SystemExit, match=cause):
        translate(*arguments.split())
    assert Path("in/a.srt").read_text() == SRT and not Path("out").exists()


def test_words_that_are_no_file_names_are_translated(translate):
    assert len(translate("3.14", "y/o", "https://a.org/b.html", "Abre a.srt").out.splitlines()) == 4


def test_a_document_is_not_taken_for_lines_when_piped_in(tiny_model):
    command = [sys.executable, "-m", "attnmt", "translate", "--model", tiny_model]
    done = subprocess.run(command, input=SRT, text=True, capture_output=True)
    assert (done.returncode, done.stdout) == (1, "") and "--as srt" in done.stderr


def test_score_reads_a_catalogue(translate, tiny_model, capfd):
    Path("a.po").write_text('msgid "Ana vive en Lima."\nmsgstr "Ana lives in Lima."\n')
    main(["score", "--model", str(tiny_model), "a.po"])
    assert capfd.readouterr().out.endswith("\tAna vive en Lima.\tAna lives in Lima.\n")


def test_python_has_the_same(translate, tiny_model):
    translator = Translator(tiny_model)
    assert translator.translate_file("in/a.srt") == TRANSLATED.encode()
    assert translator.translate_files("in", "out") == [Path("out/a.srt"), Path("out/sub/b.txt")]
    assert Path("out/sub/b.txt").read_text() == "Ana lives in Lima.\n"
    with pytest.raises(UserError, match="would overwrite"):
        translator.translate_file("in/a.srt", "in/../in/a.srt")


def test_a_fragment_keeps_its_form(tiny_model):
    texts = ["Veo el coche pequeño", "veo el coche pequeño:", "Veo el coche (pequeño)"]
    first, second, third = Translator(tiny_model).translate(texts, format="fragment")
    assert (first, second) == ("I see the small car", "I see the small car:")
    assert not third.endswith(".")


def test_a_format_loads_only_its_own_library(tiny_model):
    code = (
        "import sys; from attnmt.cli import main;"
        f"main(['translate', '--model', {str(tiny_model)!r}, '--as', 'srt']);"
        "heavy = {'torch', 'pandas', 'mlflow', 'lxml', 'markdown_it', 'babel.messages'};"
        "print(heavy & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", code], input=SRT, text=True)
    assert output == f"{TRANSLATED}set()\n"
