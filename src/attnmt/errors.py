"""Errors that the user can fix, and how a command ends on one."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class UserError(Exception):
    """Bad input or a bad set-up. The message names the cause and, if there is one, the remedy."""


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
    except KeyboardInterrupt:
        print("attnmt: interrupted", file=sys.stderr)
        sys.exit(128 + signal.SIGINT)
