import re
import subprocess

import pytest
from ruamel.yaml import YAML

from attnmt.common.section import read_yaml
from attnmt.errors import UserError
from attnmt.params import Params, load_params
from attnmt.paths import project_root
from attnmt.project.create import TEMPLATE
from attnmt.project.presets import defaults


def keys(sections):
    return {name: set(section) for name, section in sections.items()}


def test_params_yaml_lists_every_key():
    """`dvc exp run -S` refuses a key that the file lacks."""
    assert keys(read_yaml(TEMPLATE / "params.yaml")) == keys(defaults())


def test_the_committed_params_are_the_defaults():
    shown = subprocess.run(["git", "show", "HEAD:params.yaml"], cwd=TEMPLATE, capture_output=True)
    if shown.returncode:
        pytest.skip("not a git checkout")
    assert YAML(typ="safe").load(shown.stdout) == defaults()


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("train: {stepz: 5}", "train.stepz: unknown key"),
        ("trian: {steps: 5}", "trian: unknown key"),
        ("register: {auto_promote: perhaps}", "register.auto_promote"),
        ("registry: {}", "registry: unknown key"),
        ("decode: {beam: 0}", "decode.beam"),
        ("train:\n\tsteps: 5", "line 2"),
        ("train: {steps: 5}\ntrain: {steps: 6}", "duplicate key"),
        ("- train", "must hold sections"),
        ("tokenize: {units: characters}\ntrain: {source_vectors: a.vec}", "tokenize.units"),
        ("tokenize: {parent: 1}\ntrain: {target_vectors: a.vec}", "tokenize.parent"),
    ],
)
def test_a_fault_is_named(tmp_path, text, named):
    (tmp_path / "params.yaml").write_text(text)
    with pytest.raises(UserError, match=re.escape(named)):
        load_params(tmp_path / "params.yaml")


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    text = (TEMPLATE / "params.yaml").read_text(encoding="utf-8")
    (tmp_path / "params.yaml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert load_params(tmp_path / "params.yaml") == load_params(TEMPLATE / "params.yaml")


def test_missing_keys_take_their_defaults(tmp_path):
    (tmp_path / "params.yaml").write_text("register: {name: mine}")
    params = load_params(tmp_path / "params.yaml")
    assert params.registry.name == "mine"
    assert params.train == Params().train


def test_the_root_is_dvcs_or_the_nearest_project(tmp_path, monkeypatch):
    inner = tmp_path / "project" / "data"
    inner.mkdir(parents=True)
    monkeypatch.chdir(inner)
    assert project_root() == inner
    (inner.parent / "dvc.yaml").touch()
    assert project_root() == inner.parent
    monkeypatch.setenv("DVC_ROOT", str(tmp_path))
    assert project_root() == tmp_path
