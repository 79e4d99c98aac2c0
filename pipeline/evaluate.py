"""Stage 5: score the model on the test set, through the same translator that serves it."""

from attnmt import paths
from attnmt.errors import clean_exit
from attnmt.evaluation.report import evaluate
from attnmt.params import load_params
from attnmt.translator import Translator


def main() -> None:
    params = load_params()
    translator = Translator(paths.MODEL, **params.decode.model_dump())
    print(evaluate(translator, paths.CLEAN, params.evaluate, paths.REPORTS))


if __name__ == "__main__":
    with clean_exit():
        main()
