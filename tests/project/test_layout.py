import json
import os
import subprocess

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
    assert not (folder / "src").exists()
    assert all(len(file.read_text().splitlines()) <= 12 for file in folder.glob("pipeline/*"))


def test_init_leaves_an_existing_git_identity_in_force(tmp_path, monkeypatch):
    (tmp_path / "gitconfig").write_text("[user]\nname = Someone\nemail = someone@localhost\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    main(["init", str(tmp_path / "project")])
    assert git(tmp_path / "project", "config", "user.name") == "Someone\n"


def test_init_keeps_the_users_files_and_commits_none_of_them(tmp_path):
    git(tmp_path, "init", "--quiet")
    (tmp_path / "pairs.tsv").write_text("Go.\tVe.\n")
    (tmp_path / ".gitignore").write_text("secrets.txt")
    (tmp_path / "README.md").write_text("Mine")
    git(tmp_path, "add", "pairs.tsv")
    main(["init", str(tmp_path)])
    assert git(tmp_path, "status", "--porcelain") == "A  pairs.tsv\n?? README.md\n"
    assert {"secrets.txt", "/data/raw"} <= set((tmp_path / ".gitignore").read_text().splitlines())


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "params.yaml").write_text("mine")
    assert "already has params.yaml" in refusal("init", tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["params.yaml"]


def test_another_attnmt_runs_nothing_and_names_both_ways_on(project):
    record = project.folder / "attnmt.json"
    record.write_text(json.dumps(project.json("attnmt.json") | {"code": "0", "origin": "a b.whl"}))
    project.set("train.seed=2")
    params, weights = (project.folder / "params.yaml").read_text(), project.weights()
    for output in (
        project.dvc("repro", succeeds=False),
        project.attnmt("run", "-S", "train.seed=3", succeeds=False),
    ):
        assert "--no-deps 'a b.whl'" in output and "attnmt init --upgrade ." in output
        assert "Traceback" not in output
    assert ((project.folder / "params.yaml").read_text(), project.weights()) == (params, weights)


def test_a_projects_own_package_runs_for_both_stages_and_commands_or_for_neither(new_project):
    project = new_project()
    project.add_package()
    config = project.folder / "src/attnmt/model/config.py"
    config.write_text(config.read_text().replace("    cell:", "    extra: int = 0\n    cell:"))
    project.attnmt("run", "--no-run", "-S", "model.extra=1")
    project.call("python", "-m", "pipeline.download")
    project.env = {}
    for command in (["attnmt", "run"], ["pipeline.download"]):
        assert "differs from the installed" in project.call(
            "python", "-m", *command, succeeds=False
        )


def test_commands_outside_a_project_say_so(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "attnmt init DIR" in refusal("run", "--no-run")
    assert "not a project" in refusal("init", "--upgrade", tmp_path)


def test_run_prints_its_changes_from_any_subfolder(new_project, monkeypatch, capsys):
    monkeypatch.chdir(new_project().folder / "data")
    main(["run", "--no-run", "-S", "decode.beam=2"])
    assert capsys.readouterr().out == "params.yaml: decode.beam: 5 -> 2\n"
