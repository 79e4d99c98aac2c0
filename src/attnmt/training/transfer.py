"""Starts a network from a parent's weights, whether or not the two have the same vocabularies."""

import torch
from torch import Tensor

from attnmt.model.bundle import Bundle
from attnmt.model.network import Network
from attnmt.model.weights import load_network
from attnmt.text.tokenizer import Tokenizer
from attnmt.text.vocabulary import Vocabulary
from attnmt.training.batches import Split
from attnmt.training.priors import count_tokens, likely_translations, start_from_counts

_SIDES = ("source", "target")


@torch.no_grad()
def start_from_parent(network: Network, tokenizer: Tokenizer, parent: Bundle, train: Split) -> None:
    """Copy all the weights that fit. In a new vocabulary, a token starts from what is known of it.

    That is the parent's token of the same spelling, and the counts of the new corpus. If the other
    side's vocabulary is kept, it is also the embeddings of the token's likely translations.
    """
    weights, inherited = load_network(parent).state_dict(), Tokenizer.load(parent.folder)
    vocabularies = [(getattr(tokenizer, side), getattr(inherited, side)) for side in _SIDES]
    kept = [new.model == old.model for new, old in vocabularies]
    if not all(kept):
        start_from_counts(network, train)
        names = [f"{side}_embedding.weight" for side in _SIDES]
        counts = count_tokens(train, len(tokenizer.source), len(tokenizer.target))
        for side, other in ((0, 1), (1, 0)):
            if kept[side]:
                continue
            old = weights[names[side]]
            start = _scaled(network.get_parameter(names[side]), old)
            if kept[other]:
                translations = likely_translations(counts[side], counts[other])
                borrowed = torch.from_numpy(translations @ weights[names[other]].numpy())
                start = 0.3 * start + 0.7 * _scaled(borrowed, old)
            weights[names[side]] = _with_shared_tokens(start, old, *vocabularies[side])
    network.load_state_dict(weights)


def _scaled(embedding: Tensor, like: Tensor) -> Tensor:
    return embedding * like.std() / embedding.std().clamp_min(1e-6)


def _with_shared_tokens(start: Tensor, old: Tensor, new: Vocabulary, parents: Vocabulary) -> Tensor:
    """A symbol means what it meant. A piece of text may not, so its two vectors are averaged."""
    tokens, ordinary = {piece: x for x, piece in enumerate(parents.pieces())}, new.ordinary()
    for token, piece in enumerate(new.pieces()):
        if piece in tokens:
            start[token].lerp_(old[tokens[piece]], 0.5 if ordinary[token] else 1.0)
    return start
