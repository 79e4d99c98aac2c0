"""The synthesize stage: data/clean and models in, data/synthetic out."""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attnmt import paths
from attnmt.common.files import sha256, write_json
from attnmt.common.pairs import (
    MONOLINGUAL,
    Pair,
    count_pairs,
    read_held_out,
    read_pairs,
    read_parts,
    write_pairs,
)
from attnmt.synthesis.config import SynthesizeConfig

if TYPE_CHECKING:
    from attnmt.model.bundle import Bundle
    from attnmt.synthesis.generate import Generator

_REMEDIES = {
    "back_translated": "The reverse model is too weak: raise reverse.steps, or give reverse.model",
    "distilled": "The teacher is too weak for this corpus",
}


def synthesize_pairs(synthesize: SynthesizeConfig) -> dict[str, Any]:
    """Back-translate any monolingual text, and have any teacher translate the training pairs.

    Returns the counts of each kind, and the models that made it.
    """
    shutil.rmtree(paths.SYNTHETIC, ignore_errors=True)
    paths.SYNTHETIC.mkdir(parents=True)
    jobs: dict[str, tuple[list[Path], Any]] = {}
    if (paths.CLEAN / MONOLINGUAL).is_file():
        given = paths.TEACHERS / "reverse"
        copy = given if (given / paths.COPY_MODEL).is_dir() else paths.REVERSE
        jobs["back_translated"] = [copy], _back_translate
    if synthesize.teachers:
        numbers = range(1, len(synthesize.teachers) + 1)
        jobs["distilled"] = [paths.TEACHERS / str(number) for number in numbers], _distil
    facts: dict[str, Any] = _run(jobs, synthesize.device) if jobs else {}
    inputs = {file.name: sha256(file) for file in paths.CLEAN.glob("*.tsv")} if jobs else {}
    write_json(paths.SYNTHETIC / paths.FACTS, {"inputs": dict(sorted(inputs.items()))} | facts)
    return facts


def _run(jobs: dict[str, tuple[list[Path], Any]], device: str) -> dict[str, Any]:
    import numpy as np

    from attnmt.inference.folder_translator import FolderTranslator
    from attnmt.model.bundle import TRAINED_ON, Bundle
    from attnmt.synthesis.generate import Generator

    held_out = read_held_out(paths.CLEAN)
    # Experiments that run at once must not delete each other's.
    cache = paths.project_root() / paths.CHECKPOINTS / "translations"
    cache = cache / device / os.environ.get("DVC_EXP_NAME", "")
    facts, generators = {}, []
    makers: dict[str, Bundle] = {}  # one of each set of training sentences
    for kind, (copies, make) in jobs.items():
        models = [Bundle.open(copy / paths.COPY_MODEL) for copy in copies]
        # A source need only be plausible, so it is not worth a beam search. A target is.
        decoding: dict[str, Any] = {"beam": 1 if kind == "back_translated" else 5}
        translator = FolderTranslator(
            models[0], ensemble=models[1:], device=device, temperature=None, **decoding
        )
        generators.append(generator := Generator(translator, held_out, cache))
        write_pairs(file := paths.SYNTHETIC / f"{kind}.tsv", make(generator))
        rejected = dict(generator.rejected)
        made = count_pairs(file)
        if kind == "distilled":  # The other rows keep their references.
            entries = sum(x.pairs for x in read_parts(paths.CLEAN) if x.role == "dictionary")
            made -= entries + sum(rejected.values())
        made_by = list(map(_describe, copies, models, strict=True))
        facts[kind] = {"synthetic": made, "rejected": rejected, "made_by": made_by}
        reasons = "".join(f"; rejected {n:,}, {x.replace('_', ' ')}" for x, n in rejected.items())
        print(f"{made:,} {kind.replace('_', '-')} pairs{reasons}", file=sys.stderr)
        if sum(rejected.values()) > made:
            print(f"warning: most translations were rejected. {_REMEDIES[kind]}", file=sys.stderr)
        makers |= {sha256(model.folder / TRAINED_ON): model for model in models}
    # What a teacher was trained on cannot judge its student.
    np.save(paths.SYNTHETIC / TRAINED_ON, np.concatenate([x.trained_on() for x in makers.values()]))
    for generator in generators:
        generator.forget()
    return facts


def _back_translate(generator: Generator) -> Iterator[Pair]:
    file = paths.CLEAN / MONOLINGUAL
    pairs = (pair.reversed() for pair in read_pairs(file))
    for pair, translation in generator.translate(pairs, count_pairs(file)):
        if translation:
            yield pair._replace(target=translation).reversed()


def _distil(generator: Generator) -> Iterator[Pair]:
    """train.tsv row for row. A dictionary's entries and rejected rows keep their references."""
    pairs = read_pairs(paths.CLEAN / "train.tsv")
    for part in read_parts(paths.CLEAN):
        if part.role == "dictionary":
            yield from islice(pairs, part.pairs)
            continue
        for pair, translation in generator.translate(islice(pairs, part.pairs), part.pairs):
            yield pair._replace(target=translation or pair.target)


def _describe(copy: Path, model: Bundle) -> dict[str, Any]:
    """`ref` is how params.yaml names the model, or None if the reverse stage trained it."""
    ref, best = json.loads((copy / paths.COPY_NOTE).read_bytes())["ref"], model.best_validation()
    scores = {"dev_bleu": round(best["dev_bleu"], 1)} if "dev_bleu" in best else {}
    return {"ref": ref, "id": model.id, **scores}
