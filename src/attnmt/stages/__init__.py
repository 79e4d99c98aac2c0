"""The stages of the pipeline, one module each, as functions that a notebook can call.

A stage's required arguments are the sections of params.yaml that it reads. Its paths start from
the working folder.
"""

import os

from attnmt.common.processes import limit_threads
from attnmt.errors import require_library

# Noted before a stage's slow imports, during which the process that started it may be killed.
PARENT_PROCESS = os.getppid()
require_library("torch", "the pipeline")
limit_threads()
