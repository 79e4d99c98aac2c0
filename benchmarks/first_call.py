"""Times a translator's first call: `python -m benchmarks.first_call MODEL BEAM FILE`.

It prints the seconds and the translations as JSON. Loading the model is left out.
"""

import json
import sys
import time
from pathlib import Path

from attnmt import Translator


def main() -> None:
    model, beam, file = sys.argv[1:]
    texts = Path(file).read_text(encoding="utf-8").removesuffix("\n").split("\n")
    translator = Translator(model, device="cpu", beam=int(beam))
    start = time.perf_counter()
    outputs = translator.translate(texts)
    print(json.dumps([time.perf_counter() - start, outputs]))


if __name__ == "__main__":
    main()
