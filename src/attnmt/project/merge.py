"""Three-way merges of a project's files: the user's edits, on top of a newer attnmt's.

In each, `base` is the file as attnmt once wrote it, or None if that is no longer known.
"""

import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from attnmt import paths
from attnmt.common.section import parse_yaml
from attnmt.project.edit import dump_yaml

_ABSENT = object()


class Merged(NamedTuple):
    """Unless `complete`, some edit of the user's is not in `content`."""

    content: bytes
    complete: bool


def merge_text(base: bytes | None, user: bytes, new: bytes) -> Merged:
    """Merge line by line. On a conflict the new text wins, whole."""
    if base is None:
        return Merged(new, user == new)
    with tempfile.TemporaryDirectory() as folder:
        for name, content in {"user": user, "base": base, "new": new}.items():
            Path(folder, name).write_bytes(content)
        command = ["git", "merge-file", "--stdout", "user", "base", "new"]
        done = subprocess.run(command, cwd=folder, capture_output=True)
    return Merged(new, False) if done.returncode else Merged(done.stdout, True)


def merge_pipeline(base: bytes | None, user: bytes, new: bytes) -> Merged:
    """Merge dvc.yaml key by key, since a stage added beside a changed one is no conflict."""
    if base in (user, new) or user == new:
        return Merged(user if base == new else new, True)
    document, theirs = parse_yaml(new, "dvc.yaml", "rt"), parse_yaml(user, "dvc.yaml", "rt")
    own_stages = [name for name in theirs.get("stages") or {} if name not in document["stages"]]
    conflicts: list[Any] = []
    if base is None:
        # Which of its stages' settings are edits cannot be told, so only additions are kept.
        attnmts = {k: v for k, v in theirs["stages"].items() if k not in own_stages}
        older = {"stages": attnmts, "plots": []}
        _merge(older, theirs, document, conflicts)
    else:
        _merge(parse_yaml(base, "dvc.yaml"), theirs, document, conflicts)

    lines = user.decode("utf-8-sig").splitlines()
    stages = document["stages"]
    for name in (name for name in own_stages if name in stages):
        if comment := _comment_above(lines, theirs["stages"].lc.key(name)[0]):
            stages.yaml_set_comment_before_after_key(name, before=comment, indent=2)
    for stage in stages.values():
        _replace_package_deps(stage.get("do", stage))
    content = dump_yaml(document).encode()
    comments = {line.partition(b"#")[2].strip() for line in user.splitlines()}
    lost = [text for text in comments if text not in content and text not in (base or b"")]
    return Merged(content, base is not None and not conflicts and not lost)


def _merge(base: Any, user: Any, new: Any, conflicts: list[Any]) -> Any:
    """`new` with the user's changes to `base`, in place if it is a mapping or a list."""
    if user in (base, new):
        return new
    if new == base:
        return user
    if all(isinstance(each, Mapping) for each in (base, user, new)):
        for key in dict.fromkeys([*user, *base]):
            values = [each.get(key, _ABSENT) for each in (base, user, new)]
            if (merged := _merge(values[0], values[1], values[2], conflicts)) is _ABSENT:
                new.pop(key, None)
            elif merged is not values[2]:
                new[key] = merged
    elif all(isinstance(each, list) for each in (base, user, new)):
        for item in [item for item in new if item in base and item not in user]:
            new.remove(item)
        new.extend([item for item in user if item not in base and item not in new])
    else:
        conflicts.append(user)
    return new


def _comment_above(lines: list[str], number: int) -> str:
    start = number
    while start and lines[start - 1].lstrip().startswith("#"):
        start -= 1
    return "\n".join(line.strip().removeprefix("#").strip() for line in lines[start:number])


def _replace_package_deps(stage: dict[str, Any]) -> None:
    """A stage that depended on the project's copy of the package now depends on the record."""
    deps = stage.get("deps") or []
    if gone := [dep for dep in deps if Path(str(dep)).is_relative_to(paths.PACKAGE)]:
        for dep in gone:
            deps.remove(dep)
        deps.append(str(paths.RECORD))
