"""Measures a network as it trains: loss and accuracy on train and dev, and dev BLEU."""

from pathlib import Path

import numpy as np
import torch
from sacrebleu import BLEU

from attnmt.common.languages import bleu_tokenizer
from attnmt.common.pairs import Pair
from attnmt.decoding.batch import batches
from attnmt.decoding.greedy import greedy
from attnmt.decoding.torch_engine import TorchEngine
from attnmt.model.network import Network
from attnmt.text.slots import fill_slots, mark_source
from attnmt.text.tokenizer import Tokenizer
from attnmt.training.batches import Split

_TRAIN_SAMPLE, _DEV_SAMPLE = 500, 2_000


class Validator:
    """Train and dev are measured alike, without dropout or smoothing, so their curves compare."""

    def __init__(self, folder: Path, train: Split, dev: list[Pair], tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self.splits = {"train": (train, 2 * _spread(len(train.target.lengths) // 2, _TRAIN_SAMPLE))}
        rows = _spread(len(dev), _DEV_SAMPLE)
        self.dev = [dev[row] for row in rows]
        if dev:
            self.splits["dev"] = (Split(folder, "dev"), rows)

    @torch.no_grad()
    def measure(self, network: Network) -> dict[str, float]:
        network.eval()
        engine = TorchEngine(network)
        figures = {}
        for name, (split, rows) in self.splits.items():
            totals, tokens = torch.zeros(2, device=engine.device), 0
            for some in split.group(rows, engine.batch_tokens // 2):
                batch = split.batch(some)
                source, previous, real, labels = (x.to(engine.device) for x in batch[:4])
                logits = network.logits(network(source, previous).flatten(0, 1)[real]).float()
                totals[0] += torch.nn.functional.cross_entropy(logits, labels, reduction="sum")
                totals[1] += (logits.amax(1) == logits.gather(1, labels[:, None])[:, 0]).sum()
                tokens += batch.tokens
            figures[f"{name}_loss"], figures[f"{name}_accuracy"] = (totals / tokens).tolist()
        if self.dev:
            languages = sorted({pair.target_lang for pair in self.dev})
            figures["dev_bleu"] = float(np.mean([self._bleu(engine, to) for to in languages]))
        network.train()
        return {name: round(value, 4) for name, value in figures.items()}

    def _bleu(self, engine: TorchEngine, to: str) -> float:
        """Of greedy search with nothing steered, on detokenised text."""
        tokenizer, pairs = self.tokenizer, [pair for pair in self.dev if pair.target_lang == to]
        marks = [mark_source(pair.source, tokenizer.lexicon) for pair in pairs]
        sources = tokenizer.encode_sources(["".join(marked.parts()) for marked in marks], to)
        limits = np.array([2 * tokenizer.length_ratio[to] * len(ids) + 8 for ids in sources], int)
        outputs, references = [], []
        for rows in batches(sources, engine.batch_tokens):
            found = greedy(engine, [sources[row] for row in rows], limits[rows])
            texts = tokenizer.target.decode([one.tokens for one in found])
            for row, text in zip(rows, texts, strict=True):
                outputs.append("".join(fill_slots(text, [*marks[row].slots.values()], False)[1]))
                references.append(pairs[row].target)
        metric = BLEU(tokenize=bleu_tokenizer(to), force=True)
        return metric.corpus_score(outputs, [references]).score


def _spread(count: int, most: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)
