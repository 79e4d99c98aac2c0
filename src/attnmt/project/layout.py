"""Laying out a project, and bringing its copy of the code up to date."""

import shutil
import subprocess
from pathlib import Path

from attnmt import paths
from attnmt.errors import UserError
from attnmt.project.presets import defaults
from attnmt.project.settings import add_missing_keys, write_params

PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries the project files inside the package. A checkout has them at its root.
_IN_WHEEL = PACKAGE / "project" / "template"
TEMPLATE = _IN_WHEEL if _IN_WHEEL.is_dir() else PACKAGE.parent.parent

STAND_IN_IDENTITY = {"user.name": "attnmt", "user.email": "attnmt@localhost"}
CODE = {
    "dvc.yaml": TEMPLATE / "dvc.yaml",
    "pipeline": TEMPLATE / "pipeline",
    "src/attnmt": PACKAGE,
}
SETTINGS = {name: TEMPLATE / name for name in ("params.yaml", "data/README.md", ".python-version")}
IGNORE_LISTS = (".gitignore", ".dvcignore")
# Written afresh, because a checkout's own file may name its owner's remotes.
DVC_CONFIG = "[core]\n    analytics = false\n    check_update = false\n"
DVC_IGNORED = "/config.local\n/tmp\n/cache\n"


def create_project(folder: Path) -> None:
    """Lay out a project and commit it, as `dvc exp run` needs. The folder may hold other files."""
    names = [*CODE, *SETTINGS, ".dvc"]
    if taken := [name for name in names if (folder / name).exists()]:
        raise UserError(
            f"{folder} already has {', '.join(taken)}: choose another folder, "
            "or refresh a project's code with `attnmt init --upgrade`"
        )
    if not shutil.which("git"):
        raise UserError("a project is a git repository: install git first")
    for name, source in (CODE | SETTINGS).items():
        _copy(source, folder / name)
    write_params(folder / paths.PARAMS, defaults(), preset="default")
    _extend_ignore_lists(folder)
    (folder / ".dvc").mkdir()
    (folder / ".dvc/config").write_text(DVC_CONFIG)
    (folder / ".dvc/.gitignore").write_text(DVC_IGNORED)
    _git(folder, "init", "--quiet")
    _ensure_identity(folder)
    names += IGNORE_LISTS
    _git(folder, "add", "--force", "--", *names)
    _git(folder, "commit", "--no-gpg-sign", "--message=Lay out an attnmt project", "--", *names)


def upgrade_project(folder: Path) -> None:
    """Replace the project's code with the installed version, and leave that for git to show."""
    if not all((folder / name).exists() for name in CODE):
        raise UserError(f"{folder} is not a project made by `attnmt init`")
    if (folder / "src/attnmt").samefile(PACKAGE):
        raise UserError(f"{folder} already runs this very code: update it with git")
    if edits := _git(folder, "status", "--porcelain", "--untracked-files=all", "--", *CODE):
        raise UserError(f"commit these changes first, or they would be lost:\n{edits}")
    add_missing_keys(folder / paths.PARAMS)
    for name, source in CODE.items():
        if source.is_dir():
            shutil.rmtree(folder / name)
        _copy(source, folder / name)
    _extend_ignore_lists(folder)


def _copy(source: Path, target: Path) -> None:
    """Copy contents only: an installed package may be read-only, and a project must not be."""
    if source.is_dir():
        for child in source.iterdir():
            if child.name != "__pycache__" and child != _IN_WHEEL:
                _copy(child, target / child.name)
    else:
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)


def _extend_ignore_lists(folder: Path) -> None:
    for name in IGNORE_LISTS:
        target = folder / name
        lines = target.read_bytes().splitlines() if target.exists() else []
        lines += [line for line in (TEMPLATE / name).read_bytes().splitlines() if line not in lines]
        target.write_bytes(b"\n".join(lines) + b"\n")


def _ensure_identity(folder: Path) -> None:
    """A commit needs an author, and so does `dvc exp run --temp`, which makes one."""
    for key, stand_in in STAND_IN_IDENTITY.items():
        if not _git(folder, "config", "--default=", "--get", key):
            _git(folder, "config", key, stand_in)
            print(f"git has no {key}: the project uses {stand_in} until you set it there.")


def _git(folder: Path, *arguments: str) -> str:
    done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise UserError(f"git failed in {folder}: {done.stderr.strip()}")
    return done.stdout.rstrip()
