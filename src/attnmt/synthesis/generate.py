"""Translates training text with a model, a chunk at a time, and rejects what went wrong."""

import hashlib
import json
import math
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import tqdm

from attnmt.common.files import write_json
from attnmt.common.fingerprints import fingerprint
from attnmt.common.pairs import Pair
from attnmt.corpus.filters import log_ratios, untranslated
from attnmt.corpus.frames import with_hashes, with_texts
from attnmt.corpus.overlap import MIN_BYTES_GIVEN, overlapping, sentence_keys
from attnmt.inference.folder_translator import FolderTranslator

_CHUNK = 5_000
# Against the usual ratio. It is tighter than for the corpus, as no person vouches for these pairs.
_MAX_LENGTH_RATIO = 2.0
_FATAL_DOUBTS = {"cut", "loop", "already_translated"}


class Generator:
    """Makes synthetic targets. None shares a sentence with the `held_out` pairs.

    Each chunk's translations are kept in the folder `cache`, so an interrupted run carries on.
    """

    def __init__(self, translator: FolderTranslator, held_out: Sequence[Pair], cache: Path) -> None:
        self.translator, self.cache = translator, cache
        self.rejected: Counter[str] = Counter()
        self._held_out = [sentence_keys(_frame(held_out), MIN_BYTES_GIVEN)] if held_out else []
        models = [each.id for each in (translator.bundle, *translator.ensemble)]
        self._identity = [models, translator.decoding.model_dump(), fingerprint(__name__)]
        self._files: list[Path] = []

    def translate(self, pairs: Iterable[Pair], count: int) -> Iterator[tuple[Pair, str | None]]:
        """Each of the `count` pairs with a translation of its source, or None if it is rejected."""
        interval = 0.2 if sys.stderr.isatty() else 30
        with tqdm(
            desc="Translating", total=count, unit="line", mininterval=interval, maxinterval=math.inf
        ) as bar:
            for chunk in batched(pairs, _CHUNK, strict=False):
                by_direction = defaultdict(list)
                for row, pair in enumerate(chunk):
                    by_direction[pair[2:]].append(row)
                found: dict[int, str | None] = {}
                for rows in by_direction.values():
                    found.update(zip(rows, self._filtered([chunk[x] for x in rows]), strict=True))
                yield from ((pair, found[row]) for row, pair in enumerate(chunk))
                bar.update(len(chunk))

    def forget(self) -> None:
        """Delete the kept translations."""
        for file in self._files:
            file.unlink(missing_ok=True)

    def _filtered(self, pairs: list[Pair]) -> list[str | None]:
        texts = self._translations([pair.source for pair in pairs], pairs[0].target_lang)
        frame = _frame([x._replace(target=text) for x, text in zip(pairs, texts, strict=True)])
        failed, ratios = np.array([not text for text in texts]), log_ratios(frame)
        usual = 0 if failed.all() else np.median(ratios[~failed])
        faults = {
            "cut_short_or_looped": failed,
            "length_mismatch": np.abs(ratios - usual) > np.log(_MAX_LENGTH_RATIO),
            "untranslated": untranslated(frame),
            "overlaps_held_out": frame.index.isin(
                overlapping([sentence_keys(frame)], self._held_out)
            ),
        }
        keep = np.ones(len(pairs), bool)
        for reason, faulty in faults.items():
            self.rejected += Counter({reason: int((keep & faulty).sum())})
            keep &= ~faulty
        return [text if kept else None for text, kept in zip(texts, keep, strict=True)]

    def _translations(self, sources: list[str], to: str) -> list[str]:
        """Each on one line. One that was cut short, looped or was not translated is empty."""
        key = hashlib.sha256(json.dumps([self._identity, to, sources]).encode()).hexdigest()
        self._files.append(file := self.cache / f"{key}.json")
        if not file.is_file():
            found = (best for (best,) in self.translator.details(sources, to, scored=False))
            texts = [x.text if _FATAL_DOUBTS.isdisjoint(x.doubts) else "" for x in found]
            write_json(file, [" ".join(text.split()) for text in texts])
        return list(json.loads(file.read_bytes()))


def _frame(pairs: Sequence[Pair]) -> pd.DataFrame:
    sources, targets, source_langs, target_langs = zip(*pairs, strict=True)
    languages = pd.DataFrame({"source_lang": source_langs, "target_lang": target_langs})
    return with_hashes(with_texts(languages, sources, targets))
