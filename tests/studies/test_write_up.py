from types import SimpleNamespace

import pandas as pd
import pytest

from attnmt.params import Params
from attnmt.studies.outcome import Outcome
from attnmt.studies.plan import with_seeds
from attnmt.studies.seeds import lead
from attnmt.studies.write_up import write_up

PARAMS = Params.parse({"corpus": {"source_lang": "fr"}}, "the test")


def outcomes(*bleus, dev="same", faults=()):
    data = {"train": {"pairs": 9}, "dev": {"sha256": dev}, "test": {"sha256": "same"}}
    return [
        Outcome(
            f"run-{bleu}",
            params,
            SimpleNamespace(data=data),
            dict.fromkeys(["bleu", "bleu_ci", "bleu_one_reference", "chrf", "held_out"], 50 - bleu),
            {"parameters": 1000, "steps": 5, "seconds": 2.0},
            {"faults": faults, "toy": False, "dev": {"bleu": bleu}},
            pd.DataFrame(),
        )
        for bleu, params in zip(bleus, with_seeds(PARAMS, len(bleus)), strict=True)
    ]


def test_means_and_spreads_are_over_seeds_and_the_choice_is_made_on_dev(tmp_path):
    report = write_up(
        "model.width", {"64": outcomes(10, 11, 12), "128": outcomes(20, 22, 24)}, tmp_path
    )
    assert "| 64 | 1,000 | 2 | 11.00 ± 1.00 | 39.00 ± 1.00 |" in report
    assert "By dev BLEU, 128 leads 64 by 11.00. That is more than seeds explain" in report
    means = pd.read_csv(tmp_path / "means.csv", index_col=0)
    assert list(means.loc[128, ["dev BLEU mean", "dev BLEU std"]]) == [22, 2]
    assert list(pd.read_csv(tmp_path / "table.csv")["seed"]) == [1, 2, 3] * 2
    assert (tmp_path / "scores.png").is_file()


def test_other_dev_sets_are_not_ranked_and_broken_models_are_named(tmp_path):
    variants = {"1": outcomes(10), "2": outcomes(20, dev="other", faults=["It copies."])}
    report = write_up("clean.seed", variants, tmp_path)
    assert "dev sets differ" in report and "leads" not in report
    assert "`run-20` is broken. It copies." in report


@pytest.mark.parametrize(
    ("scores", "ending"),
    [
        ([1, 5, 2, 5], "could explain that."),
        ([3] * 4, "could explain that."),
        ([1, 9], "--seeds 3."),
    ],
)
def test_a_lead_within_the_spread_is_called_luck(scores, ending):
    variants = sorted("ab" * (len(scores) // 2))
    assert lead(pd.Series(scores, variants, name="dev BLEU")).endswith(ending)
