"""Copies of the models that params.yaml names, kept in data/ so that DVC can hash them.

A copy is a folder with the model in `model`, and a note of what was asked for and what was found.
"""

import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from attnmt import paths
from attnmt.common.credentials import redact
from attnmt.common.files import write_json
from attnmt.errors import UserError
from attnmt.project.references import locate

if TYPE_CHECKING:
    from attnmt.model.bundle import Bundle


def copy_model(ref: str | int | None, folder: Path, key: str) -> Bundle | None:
    """Bring `folder` up to date with `ref`, the value of the setting `key`, and open the copy."""
    note, copy = folder / paths.COPY_NOTE, folder / paths.COPY_MODEL
    known = json.loads(note.read_bytes()) if note.is_file() else {}
    found, model = {"ref": None if ref is None else str(ref)}, None
    if ref is not None:
        from attnmt.model.bundle import Bundle

        has_copy = known.get("ref") == str(ref) and copy.is_dir()
        # Were the pipeline's own output followed, every run would learn from the one before.
        own = paths.MODEL.resolve(), paths.TRAINED.resolve()
        if has_copy and Path(str(ref)).resolve() in own:
            print(f"{ref}: using the earlier copy. For today's, delete {folder}", file=sys.stderr)
            return Bundle.open(copy)
        # An experiment runs in a copy of the project, which lacks what lies outside it.
        beside = paths.project_root() / str(ref)
        is_outside = ".." in Path(str(ref)).parts and beside.is_dir()
        try:
            model = Bundle.open(beside if is_outside else locate(ref))
        except UserError as error:
            if not has_copy:
                raise UserError(f"{key}: {error}") from None
            print(f"{redact(str(ref))}: {error}. Using its copy, {copy}", file=sys.stderr)
            return Bundle.open(copy)
        found["id"] = model.id
    if found != known or copy.is_dir() != bool(model):
        note.unlink(missing_ok=True)
        shutil.rmtree(copy, ignore_errors=True)
        if model:
            shutil.copytree(model.folder, copy, copy_function=shutil.copyfile)
        write_json(note, found)
    return model and replace(model, folder=copy)
