"""Code fingerprints: the checksum of each module that a piece of code imports, directly or not.

They decide which stages DVC reruns, which checkpoints a training may resume from, and whether a
model is a new version. Imports are read from the source, so those inside functions count too.
Other libraries are not followed.
"""

import ast
import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]


def fingerprint(module: str, project: Path | None = None) -> dict[str, str]:
    """The SHA-256 of `module` and of all that it imports from attnmt or the `project` folder."""
    checksums: dict[str, str] = {}
    # Of the packages above a module, only the top level runs. So their functions are left out.
    pending, seen = [(module, True)], set()
    while pending:
        name, with_functions = entry = pending.pop()
        if entry in seen:
            continue
        seen.add(entry)
        if not (file := module_file(name, project)):
            continue
        source, parent = file.read_bytes(), name.rpartition(".")[0]
        checksums[name] = hashlib.sha256(source).hexdigest()
        pending += [(parent, False)] if parent else []
        package = name if file.name == "__init__.py" else parent
        for origin, member in _imports(source, package, with_functions):
            is_module = member and module_file(f"{origin}.{member}", project)
            pending.append((f"{origin}.{member}" if is_module else origin, True))
    return dict(sorted(checksums.items()))


def digest(checksums: Mapping[str, str]) -> str:
    """One hash for a whole fingerprint."""
    return hashlib.sha256(json.dumps(checksums, sort_keys=True).encode()).hexdigest()


def module_file(name: str, project: Path | None) -> Path | None:
    """The module's file: in the attnmt that is running, or else in the project."""
    parts = name.split(".")
    if not (root := PACKAGE.parent if parts[0] == "attnmt" else project):
        return None
    stem = root.joinpath(*parts)
    return next((x for x in (stem / "__init__.py", Path(f"{stem}.py")) if x.is_file()), None)


@cache
def _imports(source: bytes, package: str, with_functions: bool) -> list[tuple[str, str]]:
    """(module, name) for each `from module import name`, and (module, "") for `import module`."""
    found = []
    # A module that cannot be imported fails its own stage, and must not stop the others.
    with suppress(SyntaxError, ImportError):
        for node in _statements(ast.parse(source).body, with_functions):
            if isinstance(node, ast.Import):
                found += [(alias.name, "") for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                origin = resolve_name("." * node.level + (node.module or ""), package)
                found += [(origin, alias.name) for alias in node.names]
    return found


def _statements(nodes: Iterable[ast.AST], with_functions: bool) -> Iterator[ast.AST]:
    """Every statement, however deeply nested, but for those that only a type checker reads."""
    for node in nodes:
        yield node
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and not with_functions:
            continue
        blocks = ["orelse", "handlers", "finalbody", "cases"]
        if not (isinstance(node, ast.If) and getattr(node.test, "id", "") == "TYPE_CHECKING"):
            blocks.append("body")
        for block in blocks:
            if inner := getattr(node, block, None):
                yield from _statements(inner, with_functions)
