"""The MLflow model: raw text in, raw text out. Each version holds this file, and no pickle."""

from typing import Any

from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel, PythonModelContext

from attnmt.inference.folder_translator import FolderTranslator
from attnmt.model.bundle import Bundle


class TranslatorModel(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        self.translator = FolderTranslator(Bundle.open(context.artifacts["model"]))

    def predict(
        self, context: Any, model_input: list[str], params: dict[str, Any] | None = None
    ) -> list[str]:
        return self.translator.translate(model_input, to=(params or {}).get("to") or None)


set_model(TranslatorModel())
