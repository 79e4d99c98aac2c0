import re
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from attnmt.common.section import read_yaml
from attnmt.corpus.config import CorpusConfig
from attnmt.errors import UserError
from attnmt.params import Params, load_params
from attnmt.project.create import TEMPLATE
from attnmt.project.edit import edit_params, parse_setting, write_params
from attnmt.project.presets import defaults, merge, preset_names, switch_preset

MINE = {
    "corpus": {"source": "a.tsv", "test": "b.tsv", "columns": ["en", "fr"], "source_lang": "fr"},
    "clean": {"max_characters": 99},
    "tokenize": {"parent": "@champion"},
    "train": {"device": "cpu"},
    "register": {"name": "mine", "auto_promote": True},
}


@pytest.fixture
def params(tmp_path):
    path = shutil.copyfile(TEMPLATE / "params.yaml", tmp_path / "params.yaml")
    write_params(path, defaults(), preset="default")
    return path


def comments(path):
    return re.findall("# .*", path.read_text())[1:]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("5", 5),
        ("1e-3", 0.001),
        ("null", None),
        ("", None),
        ("true", True),
        ("no", "no"),
        ("[en,fr]", ["en", "fr"]),
        ("{en: a.txt, de: b.txt}", {"en": "a.txt", "de": "b.txt"}),
        ("'5'", "5"),
        ("@champion", "@champion"),
        ("2024-01-31", "2024-01-31"),
        ("../my pairs #2: final.tsv", "../my pairs #2: final.tsv"),
        ("[2024] pairs.tsv", "[2024] pairs.tsv"),
        ("https://example.org/a.zip?v=1", "https://example.org/a.zip?v=1"),
    ],
)
def test_values_are_read_as_people_type_them(text, value):
    assert parse_setting(f"a.b={text}") == {"a": {"b": value}}


def test_a_change_is_written_and_reported_and_keeps_the_comments(params):
    before = comments(params)
    changes = edit_params(params, None, ["decode.beam=2", "corpus.columns=[en,es,fr]"])
    assert changes == ["corpus.columns: [en, es] -> [en, es, fr]", "decode.beam: 5 -> 2"]
    assert load_params(params).decode.beam == 2
    assert comments(params) == before


def test_a_value_is_replaced_whole(params):
    edit_params(params, None, ["corpus.source={en: a.txt, es: b.txt}"])
    edit_params(params, None, ["corpus.source={path: c.tsv}"])
    assert load_params(params).corpus.source == {"path": "c.tsv"}


@pytest.mark.parametrize(
    ("preset", "setting", "named"),
    [
        ("demo", "train.stepz=5", "train.stepz: unknown key"),
        (None, "decode.beam=wide", "decode.beam"),
        (None, "beam=2", "section.key=value"),
        (None, "decode.beam", "section.key=value"),
        (None, "corpus.columns=[en,fr", "corpus.columns"),
        ("dmeo", "decode.beam=2", "one of .*demo"),
    ],
)
def test_a_bad_change_is_refused_and_writes_nothing(params, preset, setting, named):
    before = params.read_bytes()
    with pytest.raises(UserError, match=named):
        edit_params(params, preset, [setting])
    assert params.read_bytes() == before


@pytest.mark.parametrize("name", preset_names())
def test_a_preset_is_valid_and_leaves_nothing_behind(params, name):
    before = comments(params)
    edit_params(params, name)
    edit_params(params, "default")
    assert load_params(params) == Params()
    assert comments(params) == before


@given(st.sampled_from(preset_names()), st.sampled_from(preset_names()))
@settings(max_examples=20)
def test_presets_never_stack(first, second):
    mine = merge(defaults(), MINE)
    assert switch_preset(*switch_preset(mine, {}, first), second) == switch_preset(mine, {}, second)


@pytest.mark.parametrize("name", preset_names())
def test_leaving_a_preset_restores_the_users_data_and_names(params, name):
    write_params(params, merge(defaults(), MINE))
    mine = load_params(params)
    edit_params(params, None, ["train.seed=5", "model.width=8"])
    edit_params(params, name)
    assert load_params(params).clean == mine.clean
    edit_params(params, "default")
    assert load_params(params) == mine


def test_a_corpus_named_under_a_preset_stays(params):
    mine = ["corpus.source=mine.tsv", "corpus.columns=[en,fr]", "corpus.source_lang=fr"]
    edit_params(params, "demo", mine)
    corpus = load_params(params).corpus
    edit_params(params, "default")
    assert load_params(params) == Params(corpus=corpus)


def test_the_users_languages_come_back_beside_a_source_edited_under_a_preset(params):
    write_params(params, merge(defaults(), MINE))
    edit_params(params, "demo", ["corpus.source=more.tsv"])
    edit_params(params, "default")
    assert load_params(params).corpus == CorpusConfig(**MINE["corpus"] | {"source": "more.tsv"})


def test_a_section_that_a_stage_lists_is_the_users_own(params):
    params.write_text(params.read_text() + "mine: {size: 1}\n")
    with pytest.raises(UserError, match="mine: unknown key"):
        load_params(params)
    params.with_name("dvc.yaml").write_text("stages: {count: {params: [mine.size]}}")
    edit_params(params, "quick", ["mine.size=2"])
    assert read_yaml(params)["mine"] == {"size": 2}


def test_the_demo_sets_all_of_the_users_corpus_aside(params):
    write_params(params, merge(defaults(), MINE))
    edit_params(params, "demo")
    assert load_params(params).corpus == CorpusConfig(source="synthetic")


def test_the_users_own_preset_file(params, tmp_path):
    mine = tmp_path / "wide.yaml"
    mine.write_text("model: {width: 512}")
    edit_params(params, str(mine))
    assert load_params(params).model.width == 512
    mine.unlink()
    edit_params(params, "default")
    assert load_params(params) == Params()


def test_a_preset_mends_a_broken_file(params):
    params.write_text(params.read_text().replace("  beam:", "  baem:"))
    edit_params(params, "default")
    assert read_yaml(params) == defaults()


@given(st.text(st.characters(exclude_categories=["Cs"]), max_size=20))
@settings(max_examples=25)
def test_any_text_survives_the_file(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("text") / "params.yaml"
    path.write_text("corpus:\n  own_licence: null  # a comment\n")
    write_params(path, {"corpus": {"own_licence": text}})
    assert read_yaml(path) == {"corpus": {"own_licence": text}}


def test_a_time_limit_that_is_refused_changes_and_runs_nothing(new_project):
    project = new_project()
    before = (project.folder / "params.yaml").read_bytes()
    for options, cause in {
        "--minutes=0 -S train.seed=2": "above 0",
        "--minutes=9 -S train.steps=5": "give one or the other",
        "--minutes=9 -S train.devices=2": "one process",
    }.items():
        assert cause in project.attnmt("run", *options.split(), succeeds=False)
    assert (project.folder / "params.yaml").read_bytes() == before
    assert not (project.folder / "dvc.lock").exists()


@pytest.mark.slow
def test_a_time_limit_becomes_settings_that_dvc_repeats(project):
    output = project.attnmt("run", "--minutes=9", "-S", "model.width=32")
    assert "train.steps: " in output and "Warning" not in output
    weights = project.weights()
    project.dvc("repro", "--force", "--single-item", "train")
    assert project.weights() == weights
