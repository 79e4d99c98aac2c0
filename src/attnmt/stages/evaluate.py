"""The evaluate stage: models/model and data/clean in, scores and pictures out."""

import json
from typing import Any

from attnmt import paths
from attnmt.common.files import write_json
from attnmt.decoding.config import DecodeConfig
from attnmt.errors import UserError
from attnmt.evaluation.config import EvaluateConfig
from attnmt.evaluation.report import write_report
from attnmt.evaluation.system import SYSTEM, describe_system
from attnmt.inference.folder_translator import FolderTranslator
from attnmt.model import onnx_format
from attnmt.model.bundle import Bundle


def evaluate_model(decode: DecodeConfig, evaluate: EvaluateConfig) -> dict[str, Any]:
    """Score and check the model, through the translator that serves it. Returns scores.json."""
    bundle = Bundle.open(paths.MODEL)
    system = describe_system(bundle, decode)
    translator = FolderTranslator(bundle, **decode.model_dump())
    print(write_report(translator, paths.CLEAN, evaluate, paths.REPORTS, _parent(bundle, decode)))
    write_json(SYSTEM, system)
    return json.loads((paths.REPORTS / "scores.json").read_bytes())


def _parent(bundle: Bundle, decode: DecodeConfig) -> FolderTranslator | None:
    """The model that this one was fine-tuned from, with the same search settings."""
    if not bundle.parent:
        return None
    parent = Bundle.open(paths.PARENT / paths.COPY_MODEL)
    if parent.id != bundle.parent["id"]:
        raise UserError(f"{paths.PARENT} is not this model's parent: run the pipeline again")
    if not parent.translates(bundle.directions):
        return None
    exact = decode.exact or not (parent.folder / onnx_format.STEP).is_file()
    return FolderTranslator(parent, **decode.model_copy(update={"exact": exact}).model_dump())
