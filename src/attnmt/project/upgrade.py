"""Brings a project to the installed attnmt, and loses nothing of the user's.

The pipeline's files are merged. An edit that cannot be carried over goes into a patch, as do edits
to the copy of the package that attnmt 0.1 put in each project.
"""

import ast
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from attnmt import paths
from attnmt.common.files import replacing, write_text
from attnmt.common.fingerprints import PACKAGE
from attnmt.common.git import git, git_bytes, unignored_files
from attnmt.common.section import read_yaml
from attnmt.errors import UserError
from attnmt.params import load_params
from attnmt.project.create import TEMPLATE, add_supporting_files, pipeline_files, write_record
from attnmt.project.dvc import reserve
from attnmt.project.edit import complete_params, dump_yaml
from attnmt.project.merge import merge_pipeline, merge_text
from attnmt.project.record import Record, has_own_package, is_clone

# attnmt 0.1 kept no record. These are git's ids for what it wrote.
_PACKAGE_0_1 = "bf1bcc2bc63ff5f9ee27f185bc6f8e48d8da9181"
_FILES_0_1 = {
    "dvc.yaml": "1e729b473cdbff49bdb3dafa366b00fbca5fc7ba",
    "pipeline/__init__.py": "67282dcaa998ad23d7b26c60f9b2aa3ed948eba7",
    "pipeline/clean.py": "29d640f00e8fdaae1abf88d6a9c16971d069b942",
    "pipeline/download.py": "42286a6b68301228867200d9f7ee65432417eb5c",
    "pipeline/evaluate.py": "e646ed907fa9b47413c2f8cb49eb02d90d9bd7cc",
    "pipeline/register.py": "8e598f05e80487a11188a39a326588c2c83a6463",
    "pipeline/tokenize.py": "cd63bb6c5a820003aef65c8105624ddad857042d",
    "pipeline/train.py": "c40fa9da749d8eda71f2677dbaf4972f7c3dcb43",
    "pipeline/vectors.py": "ab57dfba9c3e036a62af5ba6c1f8608072c2eb9b",
}

# By file, its content as attnmt wrote it, or None if git no longer has that.
type Bases = dict[str, bytes | None]
# By file: its content as attnmt wrote it, and as the user has it. None is no file.
type Edits = dict[str, tuple[bytes | None, bytes | None]]


def upgrade_project(folder: Path) -> list[str]:
    """Upgrade, stage the changes in git, and return remarks for the user."""
    if not all((folder / name).exists() for name in (paths.PIPELINE, paths.PARAMS, paths.SCRIPTS)):
        raise UserError(f"{folder} is not a project made by `attnmt init`")
    if is_clone(folder):
        raise UserError(f"{folder} is a clone of attnmt: update it with git")
    if not (TEMPLATE / paths.PIPELINE).is_file() or TEMPLATE.samefile(folder):
        raise UserError(f"the attnmt in {PACKAGE} has no project files: run an installed one")
    git(folder, "rev-parse", "--git-dir")
    with reserve(folder):
        recorded = (folder / paths.RECORD).exists()
        bases = _bases(folder, Record.read(folder) if recorded else None)
        _refuse_name_clashes(folder, bases)
        contents, edits = _merge_files(folder, bases)
        copied = _package_files(folder) if has_own_package(folder) else []
        edits |= _package_edits(folder, copied) if copied else {}

        # Nothing is overwritten until the edits are safe, and the package's copy goes last.
        read_yaml(folder / paths.PARAMS)
        remarks = list(_write_patch(folder, edits))
        complete_params(folder / paths.PARAMS, from_0_1=not recorded)
        for name, content in contents.items():
            if content is None:
                (folder / name).unlink(missing_ok=True)
            else:
                with replacing(folder / name) as draft:
                    draft.write_bytes(content)
        added = add_supporting_files(folder)
        write_record(folder)
        if not recorded:
            _move_model_to_export(folder / paths.LOCK)
        _remove_package(folder, copied)

    removed = [name for name, content in contents.items() if content is None]
    git(folder, "rm", "-r", "--cached", "--force", "--ignore-unmatch", *removed, str(paths.PACKAGE))
    git(folder, "add", "--force", "--", *pipeline_files(), *added, str(paths.RECORD))
    return [*remarks, *_broken_imports(folder), *_other_leftovers(folder, removed)]


def _read(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _blob(folder: Path, blob_id: str) -> bytes | None:
    with suppress(UserError):
        return git_bytes(folder, "cat-file", "blob", blob_id)
    return None


def _bases(folder: Path, record: Record | None) -> Bases:
    ids = record.files if record else _FILES_0_1
    originals = {name: text.encode() for name, text in record.originals.items()} if record else {}
    return {name: _blob(folder, blob_id) for name, blob_id in ids.items()} | originals


def _refuse_name_clashes(folder: Path, bases: Bases) -> None:
    """Refuse if a script or stage of the user's has the name of one that attnmt now adds."""
    stages = read_yaml(folder / paths.PIPELINE).get("stages") or {}
    for name in set(pipeline_files()) - set(bases):
        script, stage = _read(folder / name), Path(name).stem
        if script != (TEMPLATE / name).read_bytes() and (script is not None or stage in stages):
            raise UserError(
                f"attnmt now has a stage `{stage}`, in {name}, and so has this project. "
                "Rename yours, and upgrade again. Nothing was changed"
            )


def _merge_files(folder: Path, bases: Bases) -> tuple[dict[str, bytes | None], Edits]:
    """Each pipeline file's new content, or None to delete it, and the edits left out of those."""
    contents: dict[str, bytes | None] = {}
    edits: Edits = {}
    current = pipeline_files()
    for name in dict.fromkeys([*current, *bases]):
        if name not in current and Path(name).parent != paths.SCRIPTS:
            continue  # Only scripts are deleted, whatever attnmt.json lists.
        base = bases.get(name)
        user, new = _read(folder / name), _read(TEMPLATE / name) if name in current else None
        if user is None or new is None:
            contents[name], complete = new, user in (None, base)
        else:
            merge = merge_pipeline if name == str(paths.PIPELINE) else merge_text
            contents[name], complete = merge(base, user.replace(b"\r\n", b"\n"), new)
        if not complete:
            edits[name] = (new if base is None else base), user
    return contents, edits


def _package_files(folder: Path) -> list[Path]:
    """The files of the project's copy of the package, but for those that git ignores."""
    files = unignored_files(folder, str(paths.PACKAGE))
    return [file for file in files if "__pycache__" not in file.parts]


def _package_edits(folder: Path, files: list[Path]) -> Edits:
    """The files that differ from 0.1's package: all, if git no longer has that."""
    listing = git(
        folder, "ls-tree", "-r", "--format=%(objectname) %(path)", _PACKAGE_0_1, check=False
    )
    originals = {
        f"{paths.PACKAGE}/{name}": _blob(folder, blob_id)
        for blob_id, name in (line.split(" ", 1) for line in listing.splitlines())
    }
    names = sorted({*originals, *map(str, files)})
    edits = {name: (originals.get(name), _read(folder / name)) for name in names}
    return {name: pair for name, pair in edits.items() if pair[0] != pair[1]}


def _write_patch(folder: Path, edits: Edits) -> Iterator[str]:
    if not edits:
        return
    with tempfile.TemporaryDirectory() as scratch:
        for place, side in enumerate("ab"):
            Path(scratch, side).mkdir()
            for name, versions in edits.items():
                if (content := versions[place]) is not None:
                    with replacing(Path(scratch, side, name)) as draft:
                        draft.write_bytes(content)
        options = "--no-index", "--binary", "--no-prefix", "--no-ext-diff", "--no-color"
        patch = git_bytes(Path(scratch), "diff", *options, "--no-renames", "a", "b", check=False)
    if not patch:
        raise UserError("git could not make a patch of your edits, so the code was left as it is")
    names = (folder / f"attnmt-edits{f'-{n}' if n > 1 else ''}.patch" for n in count(1))
    path = next(name for name in names if not name.exists())
    path.write_bytes(patch)
    yield f"Your edits to these files could not all be carried over, and are kept in {path}:"
    yield from (f"  {name}" for name in edits)
    if any(Path(name).is_relative_to(paths.PACKAGE) for name in edits):
        yield "To change attnmt's own code, work in a clone of attnmt."


def _move_model_to_export(lock: Path) -> None:
    """Tell DVC that `export` now makes models/model, so that it keeps tracking today's."""
    if not lock.is_file():
        return
    document = read_yaml(lock, "rt")
    stages = document.get("stages") or {}
    outs = stages.get("train", {}).get("outs", [])
    for out in [out for out in outs if out["path"] == str(paths.MODEL)]:
        outs.remove(out)
        stages["export"] = {"cmd": stages["train"]["cmd"], "outs": [out]}
        write_text(lock, dump_yaml(document))


def _remove_package(folder: Path, files: list[Path]) -> None:
    if not files:
        return
    for file in files:
        (folder / file).unlink()
    package = folder / paths.PACKAGE
    for cache in list(package.rglob("__pycache__")):
        shutil.rmtree(cache)
    for directory in [*sorted(package.rglob("*/"), reverse=True), package, package.parent]:
        with suppress(OSError):  # It holds files of the user's.
            directory.rmdir()


def _broken_imports(folder: Path) -> Iterator[str]:
    """Name each import in the user's scripts that attnmt no longer has, and where it went."""
    sources = {
        ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts): file.read_text("utf-8")
        for file in PACKAGE.rglob("*.py")
    }
    for script in unignored_files(folder, "*.py"):
        with suppress(SyntaxError):
            for node in ast.walk(ast.parse((folder / script).read_bytes())):
                if not isinstance(node, ast.ImportFrom) or not str(node.module).startswith(
                    "attnmt."
                ):
                    continue
                for name in (alias.name for alias in node.names if alias.name != "*"):
                    own = sources.get(str(node.module), "")
                    if re.search(rf"\b{name}\b", own) or f"{node.module}.{name}" in sources:
                        continue
                    definition = re.compile(rf"^(def |class )?{name}[ :(\[]", re.MULTILINE)
                    homes = [module for module, text in sources.items() if definition.search(text)]
                    now = f"is now in {' or '.join(homes)}" if homes else "is gone"
                    yield f"{script}, line {node.lineno}: {node.module}.{name} {now}"


def _other_leftovers(folder: Path, removed: list[str]) -> Iterator[str]:
    """Name the stages that mention a file that is gone, and the params that are now refused."""
    for name, stage in read_yaml(folder / paths.PIPELINE)["stages"].items():
        for file in (each for each in [*removed, str(paths.PACKAGE)] if each in str(stage)):
            yield f"{paths.PIPELINE}: the stage `{name}` mentions {file}, which is gone"
    try:
        load_params(folder / paths.PARAMS)
    except UserError as error:
        yield str(error)
