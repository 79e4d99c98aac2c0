"""Starts an embedding from a word2vec text file."""

import gzip
import sys
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from attnmt.errors import UserError


def load_vectors(embedding: nn.Embedding, pieces: list[str], path: Path, freeze: bool) -> None:
    """Tokens that are whole words of the file take its vectors, scaled to the embedding's size.

    Only those are frozen: END, placeholders and the words that the file lacks are still learnt.
    """
    words = {token: piece[1:] for token, piece in enumerate(pieces) if piece.startswith("▁")}
    wanted = {form for word in words.values() for form in (word, word.lower())}
    vectors = _read(path, wanted, embedding.embedding_dim)
    found = {
        token: vectors[word if word in vectors else word.lower()]
        for token, word in words.items()
        if word in vectors or word.lower() in vectors
    }
    if not found:
        raise UserError(f"{path} has none of the vocabulary's words: is it the right language?")
    print(f"{path} has vectors for {len(found)} of {len(pieces)} tokens", file=sys.stderr)
    tokens, given = torch.tensor(list(found)), torch.from_numpy(np.stack(list(found.values())))
    given = given / given.norm(dim=1).mean().clamp_min(1e-12)
    embedding.weight.data[tokens] = given
    if freeze:
        parametrize.register_parametrization(embedding, "weight", _Frozen(tokens, given))


class _Frozen(nn.Module):
    def __init__(self, tokens: Tensor, vectors: Tensor) -> None:
        super().__init__()
        self.tokens = nn.Buffer(tokens, persistent=False)
        self.vectors = nn.Buffer(vectors, persistent=False)

    def forward(self, weight: Tensor) -> Tensor:
        return weight.index_copy(0, self.tokens, self.vectors)


def _read(path: Path, wanted: set[str], width: int) -> dict[str, np.ndarray]:
    """Lines of a word and its numbers, after an optional line of two counts."""
    vectors: dict[str, np.ndarray] = {}
    number = 0
    try:
        with (gzip.open if path.suffix == ".gz" else open)(
            path, "rt", encoding="utf-8-sig"
        ) as file:
            for number, line in enumerate(file, 1):
                word, *rest = line.split(maxsplit=1) or [""]
                if word not in wanted or word in vectors or (number == 1 and word.isdigit()):
                    continue
                vectors[word] = np.array("".join(rest).split(), np.float32)
                if len(vectors[word]) != width or not np.isfinite(vectors[word]).all():
                    size = len(vectors[word])
                    raise ValueError(f"{size} numbers, where model.width needs {width} finite ones")
    except (ValueError, EOFError) as error:
        raise UserError(f"{path}, near line {number}, is not word2vec text: {error}") from None
    return vectors
