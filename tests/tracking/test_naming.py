from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from attnmt.tracking.naming import labels, new_names

USUAL = {"model.width": "192", "train.seed": "1", "clean.seed": "1", "corpus.source": "a.tsv"}


def run(number, params=USUAL, name="es-en 012345", data="aaaaaaaa", **tags):
    train = SimpleNamespace(dataset=SimpleNamespace(name="train", digest=data))
    return SimpleNamespace(
        info=SimpleNamespace(run_id=number, start_time=number, run_name=name),
        data=SimpleNamespace(params=params, tags={"training_key": "0123456789", **tags}),
        inputs=SimpleNamespace(dataset_inputs=[train]),
    )


def leads(*runs):
    return [name.partition(" | ")[0] for name in new_names(runs).values()]


@pytest.mark.parametrize(
    ("change", "label"),
    [
        ({"model.width": "256"}, "width=256"),
        ({"train.seed": "2", "clean.seed": "3"}, "clean.seed=3 train.seed=2"),
        ({"corpus.source": "https://host/data/fra-eng.zip"}, "source=fra-eng.zip"),
        ({"corpus.source": "['in/a.tsv', 'b | c.tsv']"}, "source=a.tsv,b,c.tsv"),
    ],
)
def test_a_label_is_what_differs_from_the_usual(change, label):
    assert labels([USUAL, USUAL | change]) == ["baseline", label]


def test_the_rarest_difference_comes_first_and_an_odd_first_run_is_no_baseline():
    wide = USUAL | {"model.width": "256"}
    runs = [wide, wide | {"train.seed": "2"}, USUAL, USUAL, USUAL]
    assert labels(runs)[:3] == ["width=256", "seed=2 width=256", "baseline"]


@given(st.lists(st.fixed_dictionaries({key: st.sampled_from("123") for key in USUAL}), min_size=2))
def test_no_two_runs_get_the_same_label(all_settings):
    runs = [run(number, params) for number, params in enumerate(all_settings)]
    assert len(set(leads(*runs))) == len(runs)


def test_runs_with_the_same_settings_differ_by_data_or_by_number():
    assert leads(run(1), run(2, data="bbbbbbbb"), run(3)) == [
        "baseline",
        "data=bbbbbb",
        "#2 baseline",
    ]


def test_a_study_names_every_setting_that_it_varies():
    runs = [run(n, USUAL | {"model.width": str(n)}, study="widths") for n in (128, 256)]
    assert leads(*runs, run(1)) == ["width=128", "width=256"]


def test_a_name_given_by_hand_stays():
    assert list(new_names([run(1, name="my best"), run(2)])) == [2]


def test_what_attnmt_chose_for_an_older_run_is_no_difference():
    old = run(1, USUAL | {"train.dropout": "0.1"})
    new = USUAL | {"train.dropout": "None", "model.width": "64"}
    assert leads(old, run(2, new, **{"derived.train.dropout": "0.1"})) == ["baseline", "width=64"]
