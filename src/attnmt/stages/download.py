"""The first stage: it turns the inputs that DVC cannot watch into files that it can.

Params may name URLs, lists of files, an alias or nothing, and the code may be installed anywhere.
None of those can be a dependency. So this stage always runs, and changes an output only if its
input has changed. An input that is out of reach keeps its copy, so a clone works after `dvc pull`.
"""

import json
import shutil
from typing import TYPE_CHECKING

from attnmt import paths
from attnmt.common.credentials import redact
from attnmt.common.files import sha256, write_json
from attnmt.common.pairs import Directions
from attnmt.corpus.config import CorpusConfig
from attnmt.corpus.gather import gather
from attnmt.errors import UserError
from attnmt.params import load_params
from attnmt.project.lock_guard import guard_lock
from attnmt.project.model_copies import copy_model
from attnmt.stages.runner import write_fingerprint
from attnmt.synthesis.config import ReverseConfig, SynthesizeConfig
from attnmt.text.config import TokenizeConfig
from attnmt.training.config import TrainConfig

if TYPE_CHECKING:
    from attnmt.model.bundle import Bundle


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
    """Copy the corpus to data/raw and any parent model to data/parent; hash word vectors."""
    gather(corpus, paths.RAW, paths.project_root())
    _copy_parent(tokenize, corpus)
    _hash_vectors(train)


def _copy_parent(config: TokenizeConfig, corpus: CorpusConfig) -> None:
    """Copy the parent and, if it is to be fine-tuned, a sample of its pairs to replay."""
    parent, replay = copy_model(config.parent, paths.PARENT, "tokenize.parent"), None
    if (
        parent
        and config.parent is not None
        and config.replay
        and parent.translates(corpus.directions)
    ):
        from attnmt.project.replay import copy_replay

        replay = copy_replay(parent, config.parent)
    for file in set(paths.PARENT.glob("*.tsv")) - {replay}:
        file.unlink()


def download_teachers(
    corpus: CorpusConfig, reverse: ReverseConfig, synthesize: SynthesizeConfig
) -> None:
    """Copy each model that is to make synthetic pairs to data/teachers, or refuse it."""
    ref = reverse.model if corpus.sources("monolingual") else None
    model = copy_model(ref, paths.TEACHERS / "reverse", "reverse.model")
    _require_directions(model, [(corpus.target_lang, corpus.source_lang)], f"reverse.model {ref}")
    folders, vocabularies = {paths.TEACHERS / "reverse"}, set()
    for number, ref in enumerate(synthesize.teachers, 1):
        folders.add(folder := paths.TEACHERS / str(number))
        model = copy_model(ref, folder, "synthesize.teacher")
        _require_directions(model, corpus.directions, f"synthesize.teacher {ref}")
        files = sorted((folder / paths.COPY_MODEL).glob("*.model"))
        vocabularies.add(tuple(map(sha256, files)))
    if len(vocabularies) > 1:
        raise UserError(
            "synthesize.teacher: the models of an ensemble need the same vocabularies. Train them "
            "on the same data with the same `tokenize` section, and another train.seed for each"
        )
    for folder in set(paths.TEACHERS.glob("*/")) - folders:
        shutil.rmtree(folder)


def _require_directions(model: Bundle | None, directions: Directions, name: str) -> None:
    if model and not model.translates(directions):
        has, needs = (", ".join(map("-".join, each)) for each in (model.directions, directions))
        raise UserError(f"{redact(name)} translates {has}, and must translate {needs}")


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
