"""A user's script in a few lines: `python -m benchmarks.client python|mlflow|http MODEL FILE`."""

import sys
from pathlib import Path


def main() -> None:
    way, model, file = sys.argv[1:]
    lines = Path(file).read_text(encoding="utf-8").removesuffix("\n").split("\n")
    if way == "mlflow":
        import mlflow

        outputs = mlflow.pyfunc.load_model(model).predict(lines)
    elif way == "http":
        from benchmarks.http_client import translate_over_http

        outputs = translate_over_http(model, lines)
    else:
        from attnmt import Translator

        outputs = Translator(model).translate(lines)
    print(*outputs, sep="\n")


if __name__ == "__main__":
    main()
