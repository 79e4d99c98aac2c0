"""attnmt.json: which attnmt a project belongs to, so that no other runs it unnoticed."""

import json
import shlex
from importlib.metadata import distribution, version
from pathlib import Path
from typing import Self

from attnmt import paths
from attnmt.common.credentials import redact
from attnmt.common.files import sha256, write_json
from attnmt.common.fingerprints import PACKAGE, digest
from attnmt.common.git import git
from attnmt.common.section import Section
from attnmt.errors import UserError


class Record(Section):
    """`origin` is what to give `pip install`, and `code` a hash of the package's Python files.

    `files` has git's id for each file as attnmt wrote it, against which an upgrade finds edits.
    `originals` has the text of those that were merged with edits, since no commit holds it.
    """

    version: str
    origin: str
    code: str
    files: dict[str, str]
    originals: dict[str, str]

    @classmethod
    def of_installed(cls, files: dict[str, str], originals: dict[str, str]) -> Self:
        return cls(
            version=version("attnmt"),
            origin=_origin(),
            code=_code(PACKAGE),
            files=files,
            originals=originals,
        )

    @classmethod
    def read(cls, project: Path) -> Self:
        path = project / paths.RECORD
        try:
            values = json.loads(path.read_bytes())
            return cls.parse({key: values[key] for key in cls.model_fields}, str(path))
        except (FileNotFoundError, ValueError, KeyError, TypeError) as error:
            raise UserError(
                f"{path} is missing or damaged ({error}): restore it with git, "
                "or delete it and run `attnmt init --upgrade .`"
            ) from None

    def write(self, project: Path) -> None:
        write_json(project / paths.RECORD, self.model_dump())


def has_own_package(project: Path) -> bool:
    return (project / paths.PACKAGE / "__init__.py").is_file()


def is_clone(project: Path) -> bool:
    """Whether the project is attnmt's own repository."""
    settings = project / "pyproject.toml"
    return settings.is_file() and b'name = "attnmt"' in settings.read_bytes().splitlines()


def require_matching_package(project: Path) -> None:
    """Stop unless the running attnmt is the project's: its own src/, or the recorded one."""
    if has_own_package(project):
        own = project / paths.PACKAGE
        if own.resolve() == PACKAGE or _code(own) == _code(PACKAGE):
            return
        ways = [f"Run the project's: export PYTHONPATH={shlex.quote(str(own.parent.resolve()))}"]
        if is_clone(project):
            ways.append("Or install it so that it follows your edits: pip install --editable .")
        else:
            ways.append("Or upgrade the project to the installed one: attnmt init --upgrade .")
        problem = f"this project's {paths.PACKAGE} differs from the installed attnmt, in {PACKAGE}."
    else:
        record = Record.read(project)
        if (record.version, record.code) == (version("attnmt"), code := _code(PACKAGE)):
            return
        problem = (
            f"this project belongs to attnmt {record.version} (code {record.code[:8]}), "
            f"and {version('attnmt')} (code {code[:8]}) is installed."
        )
        install = f"pip install --force-reinstall --no-deps {shlex.quote(record.origin)}"
        if record.origin.startswith("file:") and not record.origin.endswith((".whl", ".tar.gz")):
            install += ", once that folder is as it was"
        ways = [
            f"Install that one: {install}",
            "Or upgrade the project, which reruns the stages whose code changed: "
            "attnmt init --upgrade .",
        ]
    raise UserError("\n  ".join([problem, *ways]))


def _code(package: Path) -> str:
    """A hash of the package's Python files, the same in a checkout as in a wheel."""
    names = (file.relative_to(package) for file in package.rglob("[!.]*.py"))
    return digest({x.as_posix(): sha256(package / x) for x in names if "template" not in x.parts})


def _origin() -> str:
    """Where the running attnmt was installed from, as its installer recorded it (PEP 610)."""
    source = json.loads(distribution("attnmt").read_text("direct_url.json") or "{}")
    if not source:
        return f"attnmt=={version('attnmt')}"
    url = source["url"] if source["url"].startswith("ssh://git@") else redact(source["url"])
    if vcs := source.get("vcs_info"):
        return f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    if "dir_info" in source:
        # A folder goes on changing, so name its commit, if that is the code that is running.
        folder = Path.from_uri(url)
        is_running = (folder / ".git").exists() and _code(folder / paths.PACKAGE) == _code(PACKAGE)
        if is_running and not git(folder, "status", "--porcelain", "--", "src", check=False):
            commit = git(folder, "rev-parse", "--verify", "--quiet", "HEAD", check=False)
            return f"git+{url}@{commit}" if commit else url
    return url
