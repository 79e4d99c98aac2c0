"""`attnmt init --upgrade`, on projects made by the released 0.1, which git's history has."""

import io
import json
import subprocess
import tarfile

import pytest

from attnmt.cli import main
from attnmt.common.git import git, git_bytes
from attnmt.common.section import parse_yaml, read_yaml
from attnmt.params import Params, load_params
from attnmt.project.create import TEMPLATE
from attnmt.project.edit import edit_params
from attnmt.project.merge import merge_pipeline
from tests.project.conftest import SMALL, Project

RELEASE_0_1 = "66b6d7f"
MY_STAGE = """
  # Counts what came out.
  count:
    cmd: python -m pipeline.count
    deps: [models/model, src/attnmt/translator.py]
    outs: [count.txt]

plots:
"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """The environment in which attnmt is 0.1."""
    if not (archive := git_bytes(TEMPLATE, "archive", RELEASE_0_1, check=False)):
        pytest.skip("needs this repository's history")
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder)
    return {"PYTHONPATH": str(folder / "src")}


@pytest.fixture
def old(release, tmp_path):
    (tmp_path / "old project").mkdir()
    project = Project(tmp_path / "old project")
    project.env = dict(release)
    project.attnmt("init", ".")
    project.attnmt("run", "--no-run", "--preset=demo", *(f"--set={each}" for each in SMALL))
    project.env = {}
    return project


def upgrade(project, capsys):
    main(["init", "--upgrade", str(project.folder)])
    return capsys.readouterr().out


def rewrite(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def test_an_unedited_project_becomes_a_new_one_with_its_params(old, new_project, capsys):
    assert "attnmt init --upgrade ." in old.attnmt("run", succeeds=False)
    params, new = load_params(old.folder / "params.yaml"), new_project()
    assert "patch" not in upgrade(old, capsys)
    names = new.call("git", "ls-files").split()
    assert old.call("git", "ls-files").split() == names
    for name in set(names) - {"params.yaml", ".gitignore", ".dvcignore", "data/README.md"}:
        assert (old.folder / name).read_text() == (new.folder / name).read_text()
    assert not (old.folder / "src").exists()
    assert load_params(old.folder / "params.yaml") == params
    edit_params(old.folder / "params.yaml", "default")
    assert load_params(old.folder / "params.yaml").corpus.source == Params().corpus.source


def test_nothing_of_the_users_is_lost(old, capsys):
    folder = old.folder
    mine = {
        "pipeline/count.py": "from attnmt.pairs import Pair\n",
        "pipeline/.env": "KEY=1",
        "src/attnmt/.env": "KEY=2",
    }
    for name, text in (mine | {"src/attnmt/extra.py": "NEW = 1\n", "src/lib.py": ""}).items():
        (folder / name).write_text(text)
    old.edit(".gitignore", ".env\n")
    rewrite(folder / "dvc.yaml", "\nplots:\n", MY_STAGE)
    rewrite(folder / "dvc.yaml", "    - data/raw\n", "    - data/raw\n    - my-list.txt\n")
    rewrite(folder / "src/attnmt/search/beam.py", "_MARGIN = 1.5", "_MARGIN = 3.0")
    old.commit()
    old.edit("pipeline/train.py", "print('uncommitted')\n")

    said = upgrade(old, capsys)
    assert {name: (folder / name).read_text() for name in mine} == mine
    assert (folder / "src/lib.py").exists() and not list(folder.glob("src/attnmt/**/*.py"))
    stages = read_yaml(folder / "dvc.yaml")["stages"]
    assert stages["count"]["deps"] == ["models/model", "attnmt.json"]
    assert stages["clean"]["deps"] == ["data/fingerprints/clean.json", "data/raw", "my-list.txt"]
    assert "# Counts what came out.\n  count:" in (folder / "dvc.yaml").read_text()
    assert "count.py, line 1: attnmt.pairs.Pair is now in attnmt.common.pairs" in said
    named = [line.strip() for line in said.splitlines() if line.startswith("  ")]
    assert named == ["pipeline/train.py", "src/attnmt/extra.py", "src/attnmt/search/beam.py"]

    # The patch applies to what 0.1 wrote.
    first = git(folder, "rev-list", "--max-parents=0", "HEAD")
    git(folder, "worktree", "add", "../first", first)
    git(folder.with_name("first"), "apply", str(folder / "attnmt-edits.patch"))
    assert "_MARGIN = 3.0" in (folder.parent / "first/src/attnmt/search/beam.py").read_text()
    assert "KEY" not in (folder / "attnmt-edits.patch").read_text()

    before = (folder / "dvc.yaml").read_text()
    old.commit()
    git(folder, "gc", "--prune=now")
    assert "patch" not in upgrade(old, capsys)
    assert (folder / "dvc.yaml").read_text() == before


def test_without_its_history_all_that_may_be_an_edit_is_kept(old, capsys):
    rewrite(old.folder / "dvc.yaml", "\nplots:\n", MY_STAGE)
    old.edit("src/attnmt/cli.py", "MINE = 1\n")
    subprocess.run("rm -rf .git && git init -q && git add -A", shell=True, cwd=old.folder)
    upgrade(old, capsys)
    assert "+MINE = 1" in (old.folder / "attnmt-edits.patch").read_text()
    stages = read_yaml(old.folder / "dvc.yaml")["stages"]
    assert stages.pop("count") and stages == read_yaml(TEMPLATE / "dvc.yaml")["stages"]


def test_a_users_stage_named_as_a_new_one_is_refused(old):
    (old.folder / "pipeline/export.py").write_text("mine")
    status = old.call("git", "status", "--porcelain")
    assert "Rename yours" in old.attnmt("init", "--upgrade", ".", succeeds=False)
    assert old.call("git", "status", "--porcelain") == status


def test_a_thin_project_takes_the_installed_attnmt_and_keeps_its_edits(new_project, capsys):
    project = new_project()
    record = project.json("attnmt.json")
    (project.folder / "attnmt.json").write_text(json.dumps(record | {"version": "0.0"}))
    project.edit("pipeline/train.py")
    assert "patch" not in upgrade(project, capsys)
    upgraded = project.json("attnmt.json")
    assert list(upgraded["originals"]) == ["pipeline/train.py"]
    assert upgraded | {"originals": {}} == record
    assert (project.folder / "pipeline/train.py").read_text().endswith("# edited\n")


def test_a_conflict_in_dvc_yaml_takes_the_new_value_and_says_so():
    base, user, new = (b"stages: {a: {cmd: %s}}" % cmd for cmd in (b"old", b"mine", b"new"))
    content, complete = merge_pipeline(base, user, new)
    assert (parse_yaml(content, ""), complete) == (parse_yaml(new, ""), False)


@pytest.mark.slow
def test_runs_registry_and_champion_survive(old, release, capsys):
    old.env = dict(release)
    old.attnmt("run", "--preset=demo")  # Its model has learnt enough to raise no doubts.
    old.commit()
    translate = "translate", "--format=jsonl", "Ana compra 12 libros.", "Veo el gato."
    before, [run] = old.attnmt(*translate), old.runs()
    old.env = {}
    upgrade(old, capsys)
    old.call("rm", "-r", "models")
    old.dvc("checkout", "models/model")
    assert old.attnmt(*translate) == before
    old.attnmt("run")
    assert old.attnmt(*translate, "--model=@champion") == before
    assert run.info.run_id in [each.info.run_id for each in old.runs()]
    assert {alias: int(n) for alias, n in old.aliases().items()} == {"champion": 1, "challenger": 2}
