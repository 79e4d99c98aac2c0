"""Running git."""

import subprocess
from pathlib import Path

from attnmt.errors import UserError


def git(folder: Path, *arguments: str, check: bool = True) -> str:
    """Git's output, without its last line break. Unless `check`, a failure is no error."""
    return git_bytes(folder, *arguments, check=check).decode(errors="surrogateescape").rstrip("\n")


def git_bytes(folder: Path, *arguments: str, check: bool = True) -> bytes:
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True)
    except FileNotFoundError as error:
        if error.filename != "git":
            raise
        raise UserError("a project is a git repository: install git first") from None
    if check and done.returncode:
        raise UserError(f"git failed in {folder}: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def unignored_files(folder: Path, *pathspecs: str) -> list[Path]:
    """The files that git tracks or would offer to, relative to `folder`."""
    options = "--cached", "--others", "--exclude-standard", "-z"
    names = git(folder, "ls-files", *options, "--", *pathspecs, check=False).split("\0")
    return sorted({Path(name) for name in names if (folder / name).is_file()})
