"""Put a copy of every corpus file in data/raw.

In dvc.yaml this stage is `always_changed: true`, and its one output, data/raw, is
`persist: true`. The corpus files are not DVC dependencies: a URL would need the network at every
check, and a list cannot be one. Instead the stage runs every time, compares each file with its
copy, and touches only those that differ, so DVC reruns `clean` exactly when the data changed.

A file that is out of reach keeps its copy, so a clone works offline after `dvc pull`. Downloads
are also kept in data/downloads, which hides itself from git.
"""

from attnmt import paths
from attnmt.corpus.gather import gather
from attnmt.errors import clean_exit
from attnmt.params import load_params
from attnmt.paths import project_root
from attnmt.project.lock_guard import guard_lock


def main() -> None:
    guard_lock()
    gather(load_params().corpus, paths.RAW, project_root())


if __name__ == "__main__":
    with clean_exit():
        main()
