"""Creates a project: settings, stage scripts, and a record of the attnmt that runs them."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from attnmt import paths
from attnmt.common.fingerprints import PACKAGE
from attnmt.common.git import git
from attnmt.errors import UserError
from attnmt.project.edit import write_params
from attnmt.project.presets import defaults
from attnmt.project.record import Record

# A wheel carries the project files inside the package. A checkout has them at its root.
_IN_WHEEL = PACKAGE / "project" / "template"
TEMPLATE = _IN_WHEEL if _IN_WHEEL.is_dir() else PACKAGE.parent.parent

FALLBACK_IDENTITY = {"user.name": "attnmt", "user.email": "attnmt@localhost"}
# Written only where the user has none.
_OPTIONAL = {
    "README.md": PACKAGE / "project" / "starter.md",
    "data/README.md": TEMPLATE / "data/README.md",
    ".python-version": TEMPLATE / ".python-version",
}
_IGNORE_LISTS = (".gitignore", ".dvcignore")
# Written afresh, because a checkout's own file may name its owner's remotes.
_DVC_CONFIG = "[core]\n    analytics = false\n    check_update = false\n"
_DVC_IGNORED = "/config.local\n/tmp\n/cache\n"


def create_project(folder: Path) -> None:
    """Lay out a project and commit it, as `dvc exp run` needs. The folder may hold other files."""
    names = [*map(str, [paths.PIPELINE, paths.SCRIPTS, paths.PARAMS, paths.RECORD]), ".dvc"]
    if taken := [name for name in names if (folder / name).exists()]:
        raise UserError(
            f"{folder} already has {', '.join(taken)}: choose another folder, "
            "or bring a project up to date with `attnmt init --upgrade`"
        )
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "--quiet")
    for name in [*pipeline_files(), str(paths.PARAMS)]:
        _copy(TEMPLATE / name, folder / name)
    write_params(folder / paths.PARAMS, defaults(), preset="default")
    names += add_supporting_files(folder)
    write_record(folder)
    (folder / ".dvc").mkdir()
    (folder / ".dvc/config").write_text(_DVC_CONFIG)
    (folder / ".dvc/.gitignore").write_text(_DVC_IGNORED)
    _ensure_identity(folder)
    git(folder, "add", "--force", "--", *names)
    git(folder, "commit", "--no-gpg-sign", "--message=Lay out an attnmt project", "--", *names)


def pipeline_files() -> list[str]:
    """The files that define the pipeline, which an upgrade brings up to date."""
    scripts = sorted((TEMPLATE / paths.SCRIPTS).glob("*.py"))
    return [str(paths.PIPELINE), *(script.relative_to(TEMPLATE).as_posix() for script in scripts)]


def add_supporting_files(folder: Path) -> list[str]:
    """Add the read-me files and ignore rules that are missing, and name the files touched."""
    added = [name for name in _OPTIONAL if not (folder / name).exists()]
    for name in added:
        _copy(_OPTIONAL[name], folder / name)
    for name in _IGNORE_LISTS:
        _add_lines(folder / name, (TEMPLATE / name).read_bytes().splitlines())
    return [*added, *_IGNORE_LISTS]


def write_record(folder: Path) -> None:
    """Record the installed attnmt and its pipeline files, for the next upgrade."""
    texts = {name: (TEMPLATE / name).read_text(encoding="utf-8") for name in pipeline_files()}
    ids = git(folder, "hash-object", "-w", "--no-filters", *(str(TEMPLATE / x) for x in texts))
    merged = {x: text for x, text in texts.items() if (folder / x).read_bytes() != text.encode()}
    Record.of_installed(dict(zip(texts, ids.split(), strict=True)), merged).write(folder)


def _copy(source: Path, target: Path) -> None:
    """Copy the content only: an installed package may be read-only, and a project must not be."""
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def _add_lines(path: Path, wanted: Iterable[bytes]) -> None:
    lines = path.read_bytes().splitlines() if path.exists() else []
    lines += [line for line in wanted if line not in lines]
    path.write_bytes(b"\n".join(lines) + b"\n")


def _ensure_identity(folder: Path) -> None:
    """Set a fallback git identity if there is none: `dvc exp run --temp` makes commits too."""
    for key, fallback in FALLBACK_IDENTITY.items():
        if not git(folder, "config", "--default=", "--get", key):
            git(folder, "config", key, fallback)
            print(f"git has no {key}: the project uses {fallback} until you set it there.")
