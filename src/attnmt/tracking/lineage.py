"""An archive of the pipeline exactly as it ran, whether or not it was committed.

dvc.lock names the data by hash, so these files and DVC's cache are the whole way back.
"""

import io
import json
import tarfile
from collections.abc import Iterator
from importlib.metadata import distributions
from pathlib import Path

from attnmt import paths
from attnmt.common.credentials import redact
from attnmt.common.dvc_lock import model_has_hash, recorded_hash
from attnmt.common.fingerprints import PACKAGE, fingerprint, module_file
from attnmt.common.git import unignored_files
from attnmt.common.section import read_yaml
from attnmt.errors import UserError

ARCHIVE = "lineage.tar.gz"
_STAGES = ("clean", "reverse", "synthesize", "tokenize", "train", "export", "evaluate")


def require_current_stages() -> None:
    """Refuse if params or code have changed since a stage ran, as during a later, long one.

    The run and the archive would then describe a pipeline that did not make this model.
    """
    params, stages = read_yaml(paths.PARAMS), read_yaml(paths.PIPELINE)["stages"]
    recorded = read_yaml(paths.LOCK)["stages"]
    for stage in _STAGES:
        if stage not in recorded or stages.get(stage, {}).get("frozen"):
            continue
        sections = recorded[stage].get("params", {}).get(str(paths.PARAMS), {})
        changed = any(params.get(name, values) != values for name, values in sections.items())
        code = paths.FINGERPRINTS / f"{stage}.json"
        now = fingerprint(f"{paths.SCRIPTS}.{stage}", Path())
        if changed or (code.is_file() and json.loads(code.read_bytes()) != now):
            raise UserError(f"the params or code of `{stage}` have changed since it ran")


def save_lineage(path: Path) -> None:
    with tarfile.open(path, "w:gz") as archive:
        for name, content in _files():
            entry = tarfile.TarInfo(name.as_posix())
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))


def _files() -> Iterator[tuple[Path, bytes]]:
    recorded = recorded_hash(Path(), paths.MODEL)
    is_anothers = recorded is not None and not model_has_hash(Path(), recorded)
    for file in (paths.PIPELINE, paths.LOCK, paths.PARAMS, paths.RECORD):
        if file == paths.LOCK and is_anothers:
            # The model was made outside DVC, and this lock would bring back another.
            yield file, b"schema: '2.0'\nstages: {}\n"
        elif file.exists():
            text = file.read_bytes().decode(errors="surrogateescape")
            yield file, redact(text).encode(errors="surrogateescape")
    # What git ignores may be secret. DVC's cache lacks the metrics, which their stages need.
    scripts = unignored_files(Path(), str(paths.SCRIPTS), *_own_modules())
    for file in [*scripts, *paths.REPORTS.glob("*.json"), *paths.REPORTS.glob("history.csv")]:
        yield file, file.read_bytes()
    # DVC would take the template's dvc.yaml for a second pipeline.
    for file in sorted(PACKAGE.rglob("*")):
        if file.is_file() and {"__pycache__", "template"}.isdisjoint(
            file.relative_to(PACKAGE).parts
        ):
            yield paths.PACKAGE / file.relative_to(PACKAGE), file.read_bytes()
    installed = {f"{package.name}=={package.version}\n" for package in distributions()}
    yield Path("environment.txt"), "".join(sorted(installed)).encode()


def _own_modules() -> set[str]:
    """The files of the project's own modules that its scripts import."""
    scripts = (f"{paths.SCRIPTS}.{script.stem}" for script in paths.SCRIPTS.glob("*.py"))
    modules = {module for script in scripts for module in fingerprint(script, Path())}
    return {str(module_file(x, Path())) for x in modules if x.partition(".")[0] != "attnmt"}
