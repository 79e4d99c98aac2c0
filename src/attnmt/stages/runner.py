"""Runs a stage from its script, so that what DVC then records of it is true."""

import atexit
import gc
import inspect
import json
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from attnmt import paths
from attnmt.common.files import write_text
from attnmt.common.fingerprints import fingerprint
from attnmt.common.section import Section, read_section, read_yaml
from attnmt.errors import UserError, clean_exit
from attnmt.project.record import require_matching_package
from attnmt.stages import PARENT_PROCESS


def run_stage(*functions: Callable[..., Any]) -> None:
    """Call each function with the sections of params.yaml that its arguments are named after.

    DVC reads a stage's params and code only when it has ended. So if either changed meanwhile, the
    stage fails, or its outputs would be recorded as those of the new ones. Under DVC the process
    ends here.
    """
    under_dvc, stage = "DVC_STAGE" in os.environ, Path(sys.argv[0]).stem
    if under_dvc:
        threading.Thread(target=_stop_with_parent, daemon=True).start()
    # Torch, Lightning and MLflow bring a million objects, and collecting garbage as they load
    # would take seconds.
    gc.set_threshold(200_000)
    with clean_exit():
        read_yaml(paths.PARAMS)  # Outside a project, this says so.
        require_matching_package(Path())
        code, params = write_fingerprint(stage), []
        for function in functions:
            params.append(sections := _read_sections(function))
            function(**sections)
        changed = [
            f"`{name}` in {paths.PARAMS}"
            for function, before in zip(functions, params, strict=True)
            for name, section in _read_sections(function).items()
            if section != before[name]
        ]
        now = _fingerprint(stage)
        changed += sorted({module for module, _ in code.items() ^ now.items()})
        if changed:
            raise UserError(
                f"{', '.join(changed)} changed while `{stage}` ran, so its result is not recorded. "
                "Run the pipeline again. If you first undo the change, no training is lost"
            )
    if under_dvc:  # Python takes up to a second to end, which would be time for another edit.
        atexit._run_exitfuncs()
        sys.stderr.flush()
        os._exit(0)


def write_fingerprint(stage: str) -> dict[str, str]:
    """Bring the file that stands for a stage's code in dvc.yaml up to date, and return it."""
    code, path = _fingerprint(stage), paths.FINGERPRINTS / f"{stage}.json"
    text = json.dumps(code, indent=2) + "\n"
    if not path.is_file() or path.read_text(encoding="utf-8") != text:
        write_text(path, text)
    return code


def _fingerprint(stage: str) -> dict[str, str]:
    return fingerprint(f"{paths.SCRIPTS}.{stage}", Path())


def sections_of(function: Callable[..., Any]) -> dict[str, type[Section]]:
    """The sections that a stage function reads, and the type of each."""
    parameters = inspect.signature(function, eval_str=True).parameters.values()
    sections = {each.name: each.annotation for each in parameters if each.default is each.empty}
    for name, kind in sections.items():
        if not (isinstance(kind, type) and issubclass(kind, Section)):
            raise UserError(
                f"{function.__name__}: give the argument `{name}` a default, or the type of a "
                "section: a subclass of attnmt.common.section.Section"
            )
    return sections


def _read_sections(function: Callable[..., Any]) -> dict[str, Section]:
    return {name: read_section(kind, name) for name, kind in sections_of(function).items()}


def _stop_with_parent() -> None:
    """End this process if DVC is killed, or it would race with the next `dvc repro`."""
    while os.getppid() == PARENT_PROCESS:
        time.sleep(0.1)
    os.kill(os.getpid(), signal.SIGTERM)
