"""Subword dropout and word dropout: fresh noise on the token ids of each batch.

They keep a network from learning a small corpus by heart. B: sentences, L: tokens.
"""

import numpy as np

from attnmt.text.symbols import PAD, UNKNOWN
from attnmt.text.vocabulary import Vocabulary

# A half may be split again.
_ROUNDS = 2


class Noise:
    """The noise of one side. The rates are shares of its tokens.

    Subword dropout (Provilkov et al., 2020) undoes some of BPE's merges, so that a word is seen in
    many segmentations. Word dropout (Sennrich et al., 2016) hides tokens from the network's input.
    """

    def __init__(self, vocabulary: Vocabulary, subword_dropout: float, word_dropout: float) -> None:
        self.subword_dropout, self.word_dropout = subword_dropout, word_dropout
        halves = vocabulary.halves()
        self._counts = np.array(list(map(len, halves)))
        self._starts = self._counts.cumsum() - self._counts
        self._halves = np.array([pair for pairs in halves for pair in pairs], int).reshape(-1, 2)
        self._ordinary = np.array(vocabulary.ordinary())

    def resegment(self, tokens: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Padded tokens [B, L] with some split in two. They still spell the same text.

        Every row gets as many splits, if it has the tokens for them, so that no padding is added.
        """
        for _ in range(_ROUNDS if self.subword_dropout else 0):
            expected = self.subword_dropout / _ROUNDS * np.count_nonzero(tokens) / len(tokens)
            splits = min(rng.poisson(expected), tokens.shape[1])
            counts = self._counts[tokens]
            order = (rng.random(tokens.shape) + (counts == 0)).argsort(1)
            chosen = np.zeros(tokens.shape, bool)
            np.put_along_axis(chosen, order[:, :splits], True, 1)
            chosen &= counts > 0
            pairs = np.stack([tokens, np.full_like(tokens, PAD)], 2)
            pairs[chosen] = self._halves[
                self._starts[tokens[chosen]] + rng.integers(counts[chosen])
            ]
            lengths = np.count_nonzero(pairs, (1, 2))
            tokens = np.full((len(tokens), lengths.max()), PAD)
            tokens[np.arange(tokens.shape[1]) < lengths[:, None]] = pairs[pairs != PAD]
        return tokens

    def hide(self, tokens: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Tokens [B, L] with some replaced by UNKNOWN. Symbols such as placeholders stay."""
        if not self.word_dropout:
            return tokens
        hidden = (rng.random(tokens.shape) < self.word_dropout) & self._ordinary[tokens]
        return np.where(hidden, UNKNOWN, tokens)
