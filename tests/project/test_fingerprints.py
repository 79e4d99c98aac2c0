"""dvc.yaml against the code: a module missing from a fingerprint lets a stale result pass."""

import importlib

import grimp
import pytest

from attnmt.common.fingerprints import fingerprint
from attnmt.common.section import read_yaml
from attnmt.project.create import TEMPLATE
from attnmt.stages.runner import sections_of

STAGES = read_yaml(TEMPLATE / "dvc.yaml")["stages"]
CACHED = [name for name, stage in STAGES.items() if not stage.get("always_changed")]
CODE = {name: set(fingerprint(f"pipeline.{name}", TEMPLATE)) for name in CACHED}


@pytest.mark.parametrize("stage", CACHED)
def test_a_fingerprint_has_what_an_independent_import_graph_finds(stage):
    graph = grimp.build_graph(
        "attnmt", "pipeline", exclude_type_checking_imports=True, cache_dir=None
    )
    for lazy in ("attnmt.translator", "attnmt.inference.results"):  # For `attnmt.Translator` alone.
        graph.remove_import(importer="attnmt", imported=lazy)
    found = graph.find_upstream_modules(f"pipeline.{stage}") | {f"pipeline.{stage}"}
    packages = {"attnmt"} | {module.rpartition(".")[0] for module in found}
    assert CODE[stage] == found | packages
    assert f"data/fingerprints/{stage}.json" in STAGES[stage]["deps"]


@pytest.mark.parametrize("stage", CACHED)
def test_dvc_watches_exactly_the_sections_that_a_stage_reads(stage):
    script = importlib.import_module(f"pipeline.{stage}")
    [function] = [each for name, each in vars(script).items() if name.startswith(stage)]
    assert list(sections_of(function)) == STAGES[stage].get("params", [])


@pytest.mark.parametrize(
    ("module", "stages"),
    [
        ("corpus.formats.tmx", "clean"),
        ("text.placeholders", "reverse synthesize tokenize train export evaluate"),
        ("model.attention", "reverse synthesize train export evaluate"),
        ("training.optimizers", "reverse train"),
        ("export.quantise", "reverse export"),
        ("decoding.beam", "synthesize evaluate"),
        ("inference.segment", "synthesize evaluate"),
        ("evaluation.config", "evaluate"),
        ("tracking.registry", ""),
        ("serving.app", ""),
        ("project.upgrade", ""),
        ("params", ""),
        ("cli", ""),
    ],
)
def test_an_edit_reaches_only_these_stages(module, stages):
    assert importlib.util.find_spec(f"attnmt.{module}")
    assert [name for name in CACHED if f"attnmt.{module}" in CODE[name]] == stages.split()


def test_a_users_script_is_followed_through_its_own_modules(tmp_path):
    files = {
        "pipeline/__init__.py": "",
        "pipeline/mine.py": "from . import near\ndef main():\n    import far\nimport json",
        "pipeline/near.py": "if TYPE_CHECKING:\n    import unused\nfrom attnmt import Translator",
        "far.py": "this is not Python",
        "unused.py": "",
    }
    (tmp_path / "pipeline").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    before = fingerprint("pipeline.mine", tmp_path)
    own = {name for name in before if not name.startswith("attnmt")}
    assert own == {"pipeline", "pipeline.mine", "pipeline.near", "far"}
    assert "attnmt.decoding.beam" in before
    (tmp_path / "far.py").write_text("")
    after = fingerprint("pipeline.mine", tmp_path)
    assert [name for name in before if before[name] != after[name]] == ["far"]
