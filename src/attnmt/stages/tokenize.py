"""The tokenize stage: data/clean and data/synthetic in, data/tokenized out, for training."""

import json
import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from attnmt import paths
from attnmt.common.files import sha256, write_json
from attnmt.common.folding import sentence_key
from attnmt.common.pairs import (
    MONOLINGUAL,
    Pair,
    Part,
    count_pairs,
    read_held_out,
    read_pairs,
    read_parts,
    write_pairs,
    write_parts,
)
from attnmt.errors import UserError
from attnmt.model import bundle
from attnmt.model.bundle import Bundle
from attnmt.text.config import TokenizeConfig
from attnmt.text.ids import Ids
from attnmt.text.mixture import weigh
from attnmt.text.prepare import prepare
from attnmt.text.tokenizer import Tokenizer


def tokenize_corpus(tokenize: TokenizeConfig) -> None:
    """Learn the vocabularies, or keep those of the parent in data/parent, and write token ids."""
    parent = replay = None
    if tokenize.parent is not None:
        note = paths.PARENT / paths.COPY_NOTE
        if not note.is_file() or json.loads(note.read_bytes())["ref"] != str(tokenize.parent):
            raise _out_of_date(f"{paths.PARENT} is not tokenize.parent", "download")
        parent = Bundle.open(paths.PARENT / paths.COPY_MODEL)
        directions = {pair[2:] for pair in read_pairs(paths.CLEAN / "train.tsv")}
        if tokenize.replay and parent.translates(directions):
            replay = paths.replay_file(parent.id)
            if not replay.is_file():
                raise _out_of_date(f"{paths.PARENT} has no pairs to replay", "download")
    write_inputs(paths.CLEAN, paths.TOKENIZED, tokenize, parent, paths.SYNTHETIC, replay)


def write_inputs(
    clean: Path,
    out: Path,
    config: TokenizeConfig,
    parent: Bundle | None,
    synthetic: Path | None = None,
    replay: Path | None = None,
) -> None:
    """Write the tokenizer, the ids, the data's hashes and a copy of any `parent` to `out`.

    `synthetic` is the synthesize stage's folder, and `replay` a file of the parent's pairs.
    """
    made = _synthetic_facts(synthetic, clean) if synthetic else {}
    files = {split: clean / f"{split}.tsv" for split in ("train", "dev", "test")}
    files |= {kind: synthetic / f"{kind}.tsv" for kind in made} if synthetic else {}
    files |= {"replay": replay} if replay else {}
    data: dict[str, dict[str, Any]] = {
        name: {"sha256": sha256(path), "pairs": count_pairs(path), **made.get(name, {})}
        for name, path in files.items()
    }
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir(parents=True)
    if replay:
        files["replay"] = out / "replay.tsv"
        write_pairs(files["replay"], _apart_from(read_held_out(clean), read_pairs(replay)))
    added = [Part(x, count_pairs(files[x])) for x in ("back_translated", "replay") if x in files]
    added, parts = [part for part in added if part.pairs], read_parts(clean)
    encoded = {"train": files.get("distilled", files["train"]), "dev": files["dev"]}
    encoded |= {part.role: files[part.role] for part in added}

    inherited = Tokenizer.load(parent.folder) if parent else None
    tokenizer, hashes = prepare(encoded, parts, out, config, inherited)
    (out / "replay.tsv").unlink(missing_ok=True)
    sizes = {"source_vocabulary": len(tokenizer.source), "target_vocabulary": len(tokenizer.target)}
    _describe_vocabularies(tokenizer, inherited, config)
    parts = weigh(parts + added, Ids(out / "train.target").lengths[::2], config.replay)
    write_parts(out, parts)
    if len(parts) > 1:
        data["train"]["parts"] = [part._asdict() for part in parts]
        print("Training on", "; ".join(part.describe() for part in parts), file=sys.stderr)

    seen = [hashes]
    if parent:
        shutil.copytree(parent.folder, out / "parent")
        seen.append(parent.trained_on())
    if made and synthetic:
        seen.append(np.load(synthetic / bundle.TRAINED_ON))
    hashes = np.concatenate(seen) if seen[1:] else hashes
    hashes.sort()  # np.unique would take several times the memory.
    np.save(out / bundle.TRAINED_ON, hashes[np.r_[True, hashes[1:] != hashes[:-1]]])
    shutil.copyfile(files["dev"], out / bundle.DEV)
    facts = {
        "tokenize": config.model_dump() | sizes | {"units": tokenizer.units},
        "data": data,
        "parent": parent and {"ref": str(config.parent), "id": parent.id},
    }
    write_json(out / paths.FACTS, facts)


def _apart_from(held_out: list[Pair], pairs: Iterable[Pair]) -> Iterator[Pair]:
    """The pairs that share neither side with those that are `held_out`."""
    keys = {sentence_key(text) for pair in held_out for text in pair[:2]}
    return (pair for pair in pairs if keys.isdisjoint(map(sentence_key, pair[:2])))


def _synthetic_facts(synthetic: Path, clean: Path) -> dict[str, dict[str, Any]]:
    """By kind, what the synthesize stage made. Pairs made for another split could hold its test."""
    file = synthetic / paths.FACTS
    facts = json.loads(file.read_bytes()) if file.is_file() else {}
    inputs = facts.pop("inputs", {})
    if (clean / MONOLINGUAL).is_file() != ("back_translated" in facts) or any(
        sha256(clean / name) != checksum for name, checksum in inputs.items()
    ):
        raise _out_of_date(f"{synthetic} was not made from {clean}", "synthesize")
    return dict(facts)


def _out_of_date(problem: str, stage: str) -> UserError:
    return UserError(f"{problem}: run the stage `{stage}` first")


def _describe_vocabularies(
    tokenizer: Tokenizer, parent: Tokenizer | None, config: TokenizeConfig
) -> None:
    if parent:
        kind = "Fine-tuning" if tokenizer is parent else "Transfer to other languages"
        print(f"{kind}: the parent's model settings are kept.", file=sys.stderr)
    for side in ("source", "target"):
        vocabulary, asked = getattr(tokenizer, side), getattr(config, f"{side}_vocabulary")
        size, note = len(vocabulary), ""
        if parent and vocabulary is getattr(parent, side):
            note = ", and is the parent's"
        elif asked not in (None, size):
            why = "the text has no more to give" if size < asked else "its alphabet needs them"
            note = f", not {asked}: {why}"
        print(f"The {side} vocabulary has {size} entries{note}.", file=sys.stderr)
