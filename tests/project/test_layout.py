import os
import subprocess
import sys

import pytest

from attnmt.cli import main
from attnmt.params import Params, load_params


def git(folder, *arguments):
    return subprocess.check_output(["git", *arguments], cwd=folder, text=True)


def refusal(*arguments):
    with pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    return stop.value.code


def test_init_commits_a_default_project_with_no_git_identity(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    folder = tmp_path / "not yet" / "my project"
    main(["init", str(folder)])
    assert load_params(folder / "params.yaml") == Params()
    assert git(folder, "status", "--porcelain", "--ignored") == ""
    assert "src/attnmt/presets/demo.yaml" in git(folder, "ls-files")
    assert "__pycache__" not in git(folder, "ls-files")


def test_init_leaves_an_existing_git_identity_in_force(tmp_path, monkeypatch):
    (tmp_path / "gitconfig").write_text("[user]\nname = Someone\nemail = someone@localhost\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    main(["init", str(tmp_path / "project")])
    assert git(tmp_path / "project", "config", "user.name") == "Someone\n"


def test_init_keeps_the_users_files_and_commits_none_of_them(tmp_path):
    git(tmp_path, "init", "--quiet")
    (tmp_path / "pairs.tsv").write_text("Go.\tVe.\n")
    (tmp_path / ".gitignore").write_text("secrets.txt")
    git(tmp_path, "add", "pairs.tsv")
    main(["init", str(tmp_path)])
    assert git(tmp_path, "status", "--porcelain") == "A  pairs.tsv\n"
    assert {"secrets.txt", "/data/raw"} <= set((tmp_path / ".gitignore").read_text().splitlines())


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "params.yaml").write_text("mine")
    assert "already has params.yaml" in refusal("init", tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["params.yaml"]


def test_stages_run_the_projects_own_copy_of_the_code(new_project):
    project = new_project()
    found = project.call(sys.executable, "-c", "import pipeline, attnmt; print(attnmt.__file__)")
    assert found.strip() == str(project.folder / "src/attnmt/__init__.py")


def test_upgrade_replaces_the_code_and_keeps_the_settings(new_project):
    project = new_project("old", "decode.beam=2")
    params, code = project.folder / "params.yaml", project.folder / "src/attnmt"
    current, settings = (code / "cli.py").read_text(), load_params(params)
    (code / "cli.py").write_text("older")
    (code / "dropped.py").touch()
    params.write_text(params.read_text().replace("  encoding: utf-8\n", ""))

    assert "commit these changes first" in refusal("init", "--upgrade", project.folder)
    assert (code / "cli.py").read_text() == "older"

    project.commit()
    main(["init", "--upgrade", str(project.folder)])
    assert (code / "cli.py").read_text() == current
    assert not (code / "dropped.py").exists()
    assert load_params(params) == settings
    assert "encoding: utf-8" in params.read_text()


def test_commands_outside_a_project_say_so(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "attnmt init DIR" in refusal("run", "--no-run")
    assert "not a project" in refusal("init", "--upgrade", tmp_path)


def test_run_prints_its_changes_from_any_subfolder(new_project, monkeypatch, capsys):
    monkeypatch.chdir(new_project().folder / "data")
    main(["run", "--no-run", "-S", "decode.beam=2"])
    assert capsys.readouterr().out == "params.yaml: decode.beam: 5 -> 2\n"
