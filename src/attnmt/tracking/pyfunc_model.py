"""The MLflow model: raw text in, raw text out. Each version holds this file, and no pickle."""

from typing import Any

from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext

from attnmt.errors import UserError
from attnmt.translator import Translator


class TranslatorModel(PythonModel):
    # MLflow's own check of the type hint reads an environment variable for every sentence.
    _skip_type_hint_validation = True

    def load_context(self, context: PythonModelContext) -> None:
        self.translator = Translator(context.artifacts["model"])

    def predict(
        self, context: Any, model_input: list[str], params: dict[str, Any] | None = None
    ) -> list[str]:
        texts = [model_input] if isinstance(model_input, str) else list(model_input)
        if isinstance(model_input, dict) or not all(isinstance(text, str) for text in texts):
            raise UserError("the input must be a list of strings, with no missing values")
        return self.translator.translate(texts, to=(params or {}).get("to") or None)


set_model(TranslatorModel())
