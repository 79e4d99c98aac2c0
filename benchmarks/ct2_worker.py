"""Translates with CTranslate2, in the peers' environment: see `peer_decoder`."""

import json
import sys
import time
from functools import lru_cache

import ctranslate2
from sentencepiece import SentencePieceProcessor

# A translation that loops is cut here, so that a weak model costs the peer little time.
LONGEST = 150


@lru_cache(maxsize=1)
def load(model: str, workers: int, threads: int) -> ctranslate2.Translator:
    translator = ctranslate2.Translator(
        model, compute_type="int8", inter_threads=workers, intra_threads=threads
    )
    translator.translate_batch([["."]] * workers, max_batch_size=1)
    return translator


def main() -> None:
    for line in sys.stdin:
        request = json.loads(line)
        settings = request["settings"]
        translator = load(settings["model"], settings["workers"], settings["threads"])
        source, target = map(SentencePieceProcessor, settings["subwords"])
        start = time.perf_counter()
        found = translator.translate_batch(
            source.encode(request["texts"], out_type=str),
            beam_size=settings["beam"],
            batch_type="tokens",
            max_batch_size=settings["batch"],
            max_decoding_length=LONGEST,
        )
        outputs = target.decode([each.hypotheses[0] for each in found])
        print(json.dumps([time.perf_counter() - start, outputs]), flush=True)


if __name__ == "__main__":
    main()
