"""The evaluate stage: models/model and data/clean in, scores and pictures out."""

import json
from typing import Any

from attnmt import paths
from attnmt.common.files import write_json
from attnmt.decoding.config import DecodeConfig
from attnmt.evaluation.config import EvaluateConfig
from attnmt.evaluation.report import write_report
from attnmt.evaluation.system import SYSTEM, describe_system
from attnmt.inference.folder_translator import FolderTranslator
from attnmt.model.bundle import Bundle


def evaluate_model(decode: DecodeConfig, evaluate: EvaluateConfig) -> dict[str, Any]:
    """Score and check the model, through the translator that serves it. Returns scores.json."""
    bundle = Bundle.open(paths.MODEL)
    system = describe_system(bundle, decode)
    translator = FolderTranslator(bundle, **decode.model_dump())
    print(write_report(translator, paths.CLEAN, evaluate, paths.REPORTS))
    write_json(SYSTEM, system)
    return json.loads((paths.REPORTS / "scores.json").read_bytes())
