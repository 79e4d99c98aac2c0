"""What a network is validated on as it trains, and its dev scores."""

from pathlib import Path

import numpy as np
from sacrebleu import BLEU, CHRF
from torch.utils.data import DataLoader

from attnmt.common.pairs import Pair
from attnmt.corpus.preprocessed import fitting_tokenizer
from attnmt.decoding.batch import batches
from attnmt.decoding.greedy import greedy
from attnmt.decoding.torch_engine import TorchEngine
from attnmt.model.network import Network
from attnmt.text.placeholders import fill_placeholders, protect_source
from attnmt.text.tokenizer import Tokenizer
from attnmt.training.batches import Batch, Split

_TRAIN_SAMPLE, _DEV_SAMPLE = 500, 2_000


class ValidationData:
    """Evenly spaced samples of the training pairs and, if there are any, of the dev pairs."""

    def __init__(self, folder: Path, train: Split, dev: list[Pair], tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        rows = _spread(len(train.target.lengths) // 2, _TRAIN_SAMPLE)
        self.samples = {"train": (train, 2 * rows)}
        rows = _spread(len(dev), _DEV_SAMPLE)
        self.dev = [dev[row] for row in rows]
        if dev:
            self.samples["dev"] = (Split(folder, "dev"), rows)

    @property
    def tokens(self) -> int:
        return sum(int(split.target.lengths[rows].sum()) for split, rows in self.samples.values())

    def loaders(self, tokens: int) -> list[DataLoader[Batch]]:
        """A loader for each sample, with about `tokens` target tokens in a batch."""
        return [
            DataLoader(list(map(split.batch, split.group(rows, tokens))), batch_size=None)  # type: ignore[arg-type]
            for split, rows in self.samples.values()
        ]


def dev_scores(network: Network, data: ValidationData) -> dict[str, float]:
    """BLEU and chrF of unconstrained greedy search, as the mean over target languages.

    It leaves `attnmt.inference` out, so that a change there never costs a training.
    """
    engine, tokenizer, scores = TorchEngine(network), data.tokenizer, []
    for to in sorted({pair.target_lang for pair in data.dev}):
        pairs = [pair for pair in data.dev if pair.target_lang == to]
        protected = [protect_source(pair.source, tokenizer.lexicon) for pair in pairs]
        sources = tokenizer.encode_protected(protected, to)
        limits = np.array([2 * tokenizer.length_ratio[to] * len(ids) + 8 for ids in sources], int)
        outputs, references = [], []
        for rows in batches(sources, engine.batch_tokens):
            found = greedy(engine, [sources[row] for row in rows], limits[rows])
            texts = tokenizer.target.decode([one.tokens for one in found])
            for row, text in zip(rows, texts, strict=True):
                outputs.append("".join(fill_placeholders(text, protected[row].values())[1]))
                references.append(pairs[row].target)
        metrics = BLEU(tokenize=fitting_tokenizer(references, to), force=True), CHRF()
        scores.append([metric.corpus_score(outputs, [references]).score for metric in metrics])
    return dict(zip(("dev_bleu", "dev_chrf"), np.mean(scores, 0).tolist(), strict=True))


def _spread(count: int, most: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)
