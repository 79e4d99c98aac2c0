"""Errors that the user can fix, and how a command ends on one."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec


class UserError(Exception):
    """Bad input or a bad set-up. The message names the cause and, if there is one, the remedy."""


def require_library(name: str, purpose: str) -> None:
    """Refuse `purpose` in the light install, if that lacks the library `name`."""
    if not find_spec(name):
        raise UserError(_lacking(name, purpose))


def _lacking(name: str | None, purpose: str) -> str:
    return (
        f"{purpose} needs {name}, which is not installed: the light install only translates with "
        "a model folder on a CPU, and serves one. For all of attnmt, run `pip install .` in a "
        "clone, or install its wheel or git URL"
    )


@contextmanager
def clean_exit() -> Iterator[None]:
    """End the process with a message and a non-zero status instead of a traceback."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader left, as `head` does. Python flushes again at exit, which must not fail.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)
    except (UserError, OSError) as error:
        sys.exit(f"attnmt: {error}")
    except ModuleNotFoundError as error:
        if find_spec("dvc"):  # All of attnmt is installed, so this is some other code's import.
            raise
        sys.exit(f"attnmt: {_lacking(error.name, 'this command')}")
    except KeyboardInterrupt:
        print("attnmt: interrupted", file=sys.stderr)
        sys.exit(128 + signal.SIGINT)
