"""The files of a registered version: a pyfunc that loads without attnmt installed."""

import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

from attnmt.common.fingerprints import PACKAGE
from attnmt.decoding.config import DecodeConfig
from attnmt.inference.folder_translator import FolderTranslator
from attnmt.model.bundle import DECODING, Bundle

# All that a pyfunc and translating on a CPU import, beside attnmt's code, which a version carries.
REQUIREMENTS = [
    "babel",
    "langcodes",
    "mlflow-skinny",
    "numpy",
    "onnxruntime",
    "pandas",
    "pydantic",
    "regex",
    "ruamel.yaml",
    "sentencepiece",
    "sentencex",
]
EXAMPLE = ["A sentence to translate."]


def save_pyfunc(bundle: Bundle, decode: DecodeConfig, folder: Path) -> None:
    from mlflow.pyfunc import save_model

    targets = [target for _, target in bundle.directions]
    needs = REQUIREMENTS + ["safetensors", "torch"] * decode.exact
    with tempfile.TemporaryDirectory() as draft:
        model = Path(draft, "model")
        shutil.copytree(bundle.folder, model, copy_function=shutil.copyfile)
        (model / DECODING).write_text(decode.model_dump_json())
        # MLflow tries the example too, but only warns if the model fails on it.
        FolderTranslator(Bundle.open(model), device="cpu").translate(EXAMPLE, to=targets[0])
        save_model(
            str(folder),
            python_model=str(Path(__file__).with_name("pyfunc_model.py")),
            artifacts={"model": str(model)},
            code_paths=[str(PACKAGE)],
            # A local label such as +cpu names a build that the public index lacks.
            pip_requirements=[f"{name}=={version(name).split('+')[0]}" for name in needs],
            input_example=(EXAMPLE, {"to": targets[0]}),
        )
    for cache in list(folder.rglob("__pycache__")):
        shutil.rmtree(cache)
