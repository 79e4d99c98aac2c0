"""Translates with Eole, in the peers' environment: see `peer_decoder`."""

import json
import sys
import time
from functools import lru_cache

from eole.config.run import PredictConfig
from eole.inference_engine import InferenceEnginePY


@lru_cache(maxsize=2)
def load(settings: str) -> InferenceEnginePY:
    engine = InferenceEnginePY(PredictConfig(src="", **json.loads(settings)))
    engine.infer_list(["."])
    return engine


def main() -> None:
    replies, sys.stdout = sys.stdout, sys.stderr
    for line in sys.stdin:
        request = json.loads(line)
        engine = load(json.dumps(request["settings"]))
        start = time.perf_counter()
        *_, outputs = engine.infer_list(request["texts"])
        seconds = time.perf_counter() - start
        print(json.dumps([seconds, [best for best, *_ in outputs]]), file=replies, flush=True)


if __name__ == "__main__":
    main()
