"""The alias and its history, on versions that share one model's files."""

from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from attnmt.errors import UserError
from attnmt.tracking import registry
from attnmt.tracking.champion import Champion
from attnmt.tracking.promotion import promote, roll_back
from attnmt.tracking.registry import Version


@pytest.fixture
def new_model(store, project):
    """Register a model of three versions, the first its champion, and return its name."""
    (project / "artifacts").symlink_to("models")
    numbers = count()

    def new_model():
        name = f"model{next(numbers)}"
        store.client.create_registered_model(name)
        for _ in range(3):
            store.client.create_model_version(name, project.as_uri(), tags={"model_id": "same"})
        Champion(store, name).promote(1, "first")
        return name

    return new_model


@settings(max_examples=4, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(1, 3), st.booleans()), min_size=2, max_size=5))
def test_rollbacks_retrace_every_move_even_those_made_by_hand(store, new_model, moves):
    name, champions, last_by_hand = new_model(), [1], False
    for version, by_hand in moves:
        if version == champions[-1]:
            continue
        # Of two moves by hand in a row, nothing can know of the first.
        last_by_hand = by_hand and not last_by_hand
        if last_by_hand:
            store.client.set_registered_model_alias(name, "champion", str(version))
        else:
            Champion(store, name).promote(version, "promoted")
        champions.append(version)
    for expected in reversed(champions[:-1]):
        assert roll_back(name) == registry.resolve(f"models:/{name}@champion")
        assert Champion(store, name).current == expected
    with pytest.raises(UserError, match="no earlier champion"):
        roll_back(name)


def test_rollback_skips_a_deleted_or_broken_version(store, new_model):
    name = new_model()
    store.client.create_model_version(name, "unused", tags={"broken": "It copies its source."})
    for version in (2, 4, 3):
        Champion(store, name).promote(version, "promoted")
    store.client.delete_experiment(store.experiment_id())  # Nor does it need the runs.
    store.client.delete_model_version(name, "2")
    assert roll_back(name).version == 1


def test_two_promotions_at_once_leave_one_history(store, new_model):
    name = new_model()
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda n: promote(Version(name, n), 10**6, True, "both"), (2, 3)))
    last = Champion(store, name).current
    assert [roll_back(name).version for _ in range(2)] == [5 - last, 1]


def test_a_champion_that_changed_meanwhile_is_a_conflict(store, new_model):
    name = new_model()
    here, there = Champion(store, name), Champion(store, name)
    there.promote(2, "promoted")
    with pytest.raises(UserError, match="conflict.*from version 1 to 2"):
        here.promote(3, "promoted")
    assert Champion(store, name).current == 2


def test_a_typo_in_another_section_blocks_no_rollback(store, new_model, project):
    name = new_model()
    Champion(store, name).promote(2, "promoted")
    (project / "params.yaml").write_text(f"register: {{name: {name}}}\ntrain: {{stpes: 1}}")
    assert roll_back() == Version(name, 1)
