"""dvc.yaml against the code: a module missing from a stage's deps lets a stale result pass."""

import ast

import grimp
import pytest

from attnmt.params import read_yaml
from attnmt.project.layout import TEMPLATE

STAGES = read_yaml(TEMPLATE / "dvc.yaml")["stages"]
CACHED = [name for name, stage in STAGES.items() if not stage.get("always_changed")]


@pytest.fixture(scope="module")
def graph():
    graph = grimp.build_graph(
        "attnmt", "pipeline", exclude_type_checking_imports=True, cache_dir=None
    )
    # It imports every section, but only to validate them.
    graph.remove_module("attnmt.params")
    return graph


def imported_files(graph, stage):
    modules = graph.find_upstream_modules(f"pipeline.{stage}") | {f"pipeline.{stage}"}
    stems = [module.replace(".", "/").replace("attnmt", "src/attnmt", 1) for module in modules]
    return {f"{stem}.py" for stem in stems if (TEMPLATE / f"{stem}.py").exists()}


def covers(dep, file):
    return file == dep or file.startswith(f"{dep}/")


@pytest.mark.parametrize("stage", CACHED)
def test_deps_name_exactly_the_code_that_a_stage_imports(graph, stage):
    files = imported_files(graph, stage)
    deps = [dep for dep in STAGES[stage]["deps"] if dep.startswith(("src/", "pipeline/"))]
    missing = [file for file in sorted(files) if not any(covers(dep, file) for dep in deps)]
    needless = [dep for dep in deps if not any(covers(dep, file) for file in files)]
    assert (missing, needless) == ([], [])


@pytest.mark.parametrize("stage", CACHED)
def test_params_name_every_section_that_a_stage_reads(stage):
    tree = ast.parse((TEMPLATE / f"pipeline/{stage}.py").read_text())
    read = {
        node.attr
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute)
        and ast.unparse(node.value) in ("params", "load_params()")
    }
    assert read
    assert read <= set(STAGES[stage]["params"])
