"""Note the checksums of the word vector files, so that editing one reruns `train`.

They cannot be DVC dependencies themselves, because their params are usually null.
"""

import json

from attnmt import paths
from attnmt.common.files import sha256
from attnmt.errors import UserError, clean_exit
from attnmt.params import load_params
from attnmt.paths import project_root

CHECKSUMS = paths.RAW.parent / "vectors.json"


def main() -> None:
    train = load_params().train
    known = json.loads(CHECKSUMS.read_bytes()) if CHECKSUMS.exists() else {}
    checksums = {}
    for name in filter(None, [train.source_vectors, train.target_vectors]):
        path = project_root() / name
        if path.is_file():
            checksums[name] = sha256(path)
        elif name in known:  # a clone that pulled the model does not need the file
            checksums[name] = known[name]
        else:
            raise UserError(f"train.source_vectors or target_vectors: there is no file {name}")
    draft = CHECKSUMS.with_suffix(".tmp")
    draft.write_text(json.dumps(checksums) + "\n")
    draft.replace(CHECKSUMS)


if __name__ == "__main__":
    with clean_exit():
        main()
