import pytest
from dvc.utils.hydra import apply_overrides

from attnmt.errors import UserError
from attnmt.params import Params, load_params
from attnmt.project.edit import write_params
from attnmt.project.presets import defaults, merge, read_preset
from attnmt.studies.experiments import overrides
from attnmt.studies.plan import parse_grid, plan, plan_grid, with_seeds

USERS = merge(
    defaults(),
    {
        "corpus": {"source": {"en": "a.en", "fr": "a.fr"}, "source_lang": "fr"},
        "train": {"steps": 99_999, "seed": 5},
        "studies": {"sizes": [10, None]},
    },
)


def test_the_preset_gives_the_budget_and_the_user_the_corpus():
    variants = plan("size", USERS, "quick", ["decode.beam=2"])
    assert {name: each.clean.max_train_pairs for name, each in variants.items()} == {
        "10": 10,
        "all": None,
    }
    quick = Params.parse(read_preset("quick"), "quick")
    for params in variants.values():
        assert (params.train, params.model) == (quick.train, quick.model)
        assert (params.corpus.source_lang, params.decode.beam) == ("fr", 2)


def test_attention_variants_differ_in_attention_alone():
    variants = plan("attention", USERS, "quick", [])
    assert variants.pop("transformer").model.decoder == "self_attention"
    assert [each.model.attention for each in variants.values()] == ["none", "dot", "additive"]
    rest = {each.model_dump_json(exclude={"model": {"attention"}}) for each in variants.values()}
    assert len(rest) == 1


def test_a_preset_that_names_a_corpus_replaces_the_users_whole():
    corpus = plan("size", USERS, "demo", [])["all"].corpus
    assert (corpus.source, corpus.source_lang) == ("synthetic", "es")


def test_a_variant_that_makes_no_sense_is_refused_before_any_runs():
    with pytest.raises(UserError, match="for none.*input_feeding"):
        plan("attention", USERS, "quick", ["model.input_feeding=true"])


@pytest.mark.parametrize(
    "change",
    [
        {"corpus": {"source": {"en": "my files/b.en", "es": "b,c.es"}}},
        {"corpus": {"source": ["https://example.org/a.zip?x=1", {"path": "null"}]}},
        {"model": {"attention": "none", "start_from_summary": True}, "train": {"dropout": 1e-05}},
        {"studies": {"sentences": ['Dijo "sí", ¿no?', "It's 5: a\\", "12"], "sizes": [None]}},
    ],
)
def test_dvc_reads_the_overrides_back_to_the_letter(tmp_path, change):
    path = tmp_path / "params.yaml"
    path.touch()
    write_params(path, USERS)
    wanted = Params.parse(change, "the test")
    apply_overrides(path, list(overrides(USERS, wanted)))
    assert load_params(path) == wanted


def test_a_grid_varies_the_projects_own_params_and_seeds_follow_its_own():
    grid = parse_grid(["model.width=128, 256", "train.dropout=null,1e-1"])
    variants = plan_grid(grid, USERS | {"mine": {"a": 1}}, None, ["decode.beam=2"])
    assert {name: (each.model.width, each.train.dropout) for name, each in variants.items()} == {
        "128, null": (128, None),
        "128, 0.1": (128, 0.1),
        "256, null": (256, None),
        "256, 0.1": (256, 0.1),
    }
    seeded = with_seeds(variants["256, 0.1"], 3)
    assert [each.train.seed for each in seeded] == [5, 6, 7]
    assert {(each.train.steps, each.decode.beam) for each in seeded} == {(99_999, 2)}
    assert plan_grid(grid, USERS, "quick", [])["128, null"].train.steps == 1350


def test_values_may_be_lists_words_and_urls():
    assert parse_grid(["corpus.source=[a.tsv,b c.tsv],https://example.org/a.zip,none"]) == {
        "corpus.source": [["a.tsv", "b c.tsv"], "https://example.org/a.zip", "none"]
    }


@pytest.mark.parametrize(
    ("options", "settings", "message"),
    [
        (["model.width=128"], [], "two or more values"),
        (["width=1,2"], [], "section.key="),
        (["model.width=[1,2"], [], "two or more values"),
        (["model.width=64,64"], [], "each of its values once"),
        (["model.wdth=64,128"], [], "model.wdth: unknown key"),
        (["model.cell=gru,lsmt"], [], "for lsmt"),
        (["model.width=64,128"], ["tokenize.parent=1"], "tokenize.parent fixes"),
        ([f"train.steps={','.join(map(str, range(1, 300)))}"], [], "200 experiments"),
    ],
)
def test_a_bad_grid_is_refused_before_anything_runs(options, settings, message):
    with pytest.raises(UserError, match=message):
        plan_grid(parse_grid(options), USERS, None, settings)
