"""The tokenize stage: data/clean in, data/tokenized out, with all that training needs."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np

from attnmt import paths
from attnmt.common.files import sha256, write_json
from attnmt.common.pairs import read_pairs
from attnmt.errors import UserError
from attnmt.model import bundle
from attnmt.model.bundle import Bundle
from attnmt.text.config import TokenizeConfig
from attnmt.text.prepare import prepare
from attnmt.text.tokenizer import Tokenizer


def tokenize_corpus(tokenize: TokenizeConfig) -> None:
    """Learn the vocabularies, or keep those of the parent in data/parent, and write token ids."""
    parent = None
    if tokenize.parent is not None:
        note = paths.PARENT / "parent.json"
        if not note.is_file() or json.loads(note.read_bytes())["ref"] != str(tokenize.parent):
            raise UserError(
                f"{paths.PARENT} is not tokenize.parent: run the stage `download` first"
            )
        parent = Bundle.open(paths.PARENT / "model")
    write_inputs(paths.CLEAN, paths.TOKENIZED, tokenize, parent)


def write_inputs(clean: Path, out: Path, config: TokenizeConfig, parent: Bundle | None) -> None:
    """Write the tokenizer, the ids, the data's hashes and a copy of any `parent` to `out`."""
    directions = {pair[2:] for pair in read_pairs(clean / "train.tsv")} if parent else set()
    if parent and not directions <= set(parent.directions):
        names = ", ".join("-".join(direction) for direction in parent.directions)
        raise UserError(f"tokenize.parent translates {names}, and this corpus has other languages")
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir(parents=True)
    inherited = Tokenizer.load(parent.folder) if parent else None
    tokenizer, hashes = prepare(clean, out, config, inherited)
    sizes = {"source_vocabulary": len(tokenizer.source), "target_vocabulary": len(tokenizer.target)}
    if parent:
        shutil.copytree(parent.folder, out / "parent")
        print(
            "Fine-tuning: the parent's vocabularies and model settings are kept.", file=sys.stderr
        )
    for key, size in sizes.items():
        asked = getattr(config, key)
        why = (
            "the text has no more to give" if asked and size < asked else "its alphabet needs them"
        )
        note = f", not {asked}: {why}" if asked not in (None, size) and not parent else ""
        print(f"The {key.replace('_', ' ')} has {size} entries{note}.", file=sys.stderr)

    hashes = np.concatenate([hashes, parent.trained_on()]) if parent else hashes
    hashes.sort()  # np.unique would take several times the memory.
    np.save(out / bundle.TRAINED_ON, hashes[np.r_[True, hashes[1:] != hashes[:-1]]])
    shutil.copyfile(clean / "dev.tsv", out / bundle.DEV)
    splits = {split: clean / f"{split}.tsv" for split in ("train", "dev", "test")}
    facts = {
        "tokenize": config.model_dump() | sizes | {"units": tokenizer.units},
        "data": {
            split: {"sha256": sha256(path), "pairs": sum(1 for _ in read_pairs(path))}
            for split, path in splits.items()
        },
        "parent": parent and {"ref": str(config.parent), "id": parent.id},
    }
    write_json(out / "facts.json", facts)
