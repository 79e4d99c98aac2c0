"""The first stage: it turns the inputs that DVC cannot watch into files that it can.

Params may name URLs, lists of files, an alias or nothing, and the code may be installed anywhere.
None of those can be a dependency. So this stage always runs, and changes an output only if its
input has changed. An input that is out of reach keeps its copy, so a clone works after `dvc pull`.
"""

import json
import shutil
import sys
from pathlib import Path

from attnmt import paths
from attnmt.common.credentials import redact
from attnmt.common.files import sha256, write_json
from attnmt.corpus.config import CorpusConfig
from attnmt.corpus.gather import gather
from attnmt.errors import UserError
from attnmt.params import load_params
from attnmt.project.lock_guard import guard_lock
from attnmt.project.references import locate
from attnmt.stages.runner import write_fingerprint
from attnmt.text.config import TokenizeConfig
from attnmt.training.config import TrainConfig


def prepare_run() -> None:
    """Validate all of params.yaml, and write the fingerprint of each script in pipeline/."""
    guard_lock()
    load_params()
    stages = {script.stem for script in paths.SCRIPTS.glob("[!_.]*.py")}
    for stage in stages:
        write_fingerprint(stage)
    for file in paths.FINGERPRINTS.glob("*.json"):
        if file.stem not in stages:
            file.unlink()


def download_inputs(corpus: CorpusConfig, tokenize: TokenizeConfig, train: TrainConfig) -> None:
    """Copy the corpus to data/raw and the model to fine-tune to data/parent; hash word vectors."""
    gather(corpus, paths.RAW, paths.project_root())
    _copy_parent(tokenize.parent)
    _hash_vectors(train)


def _copy_parent(ref: str | int | None) -> None:
    """data/parent/parent.json says what was asked for, and `model` beside it is what was found."""
    note, copy = paths.PARENT / "parent.json", paths.PARENT / "model"
    known = json.loads(note.read_bytes()) if note.is_file() else {}
    found, parent = {"ref": None if ref is None else str(ref)}, None
    if ref is not None:
        from attnmt.model.bundle import Bundle

        has_copy = known.get("ref") == str(ref) and copy.is_dir()
        # Were the pipeline's own output followed, every run would fine-tune the one before.
        if has_copy and Path(str(ref)).resolve() in (
            paths.MODEL.resolve(),
            paths.TRAINED.resolve(),
        ):
            print(
                f"{ref}: using the earlier copy. For today's, delete {paths.PARENT}",
                file=sys.stderr,
            )
            return
        try:
            parent = Bundle.open(locate(ref))
        except UserError as error:
            if not has_copy:
                raise UserError(f"tokenize.parent: {error}") from None
            print(f"{redact(str(ref))}: {error}. Using its copy, {copy}", file=sys.stderr)
            return
        found["id"] = parent.id
    if found != known or copy.is_dir() != bool(parent):
        note.unlink(missing_ok=True)
        shutil.rmtree(copy, ignore_errors=True)
        if parent:
            shutil.copytree(parent.folder, copy, copy_function=shutil.copyfile)
        write_json(note, found)


def _hash_vectors(train: TrainConfig) -> None:
    known = json.loads(paths.VECTORS.read_bytes()) if paths.VECTORS.exists() else {}
    checksums = {}
    for name in filter(None, [train.source_vectors, train.target_vectors]):
        path = paths.project_root() / name
        if path.is_file():
            checksums[name] = sha256(path)
        elif name in known:
            checksums[name] = known[name]
        else:
            raise UserError(f"train.source_vectors or target_vectors: there is no file {name}")
    write_json(paths.VECTORS, checksums)
