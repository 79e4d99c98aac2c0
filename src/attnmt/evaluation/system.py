"""What a score is the score of: a model, its search settings, and the code that translates."""

from attnmt import paths
from attnmt.common.fingerprints import digest, fingerprint
from attnmt.decoding.config import DecodeConfig
from attnmt.model.bundle import Bundle

SYSTEM = paths.REPORTS / "evaluation" / "system.json"
HEALTH = paths.REPORTS / "evaluation" / "health.json"


def describe_system(bundle: Bundle, decode: DecodeConfig) -> dict[str, str]:
    return {
        "model_id": bundle.id,
        "decode": decode.model_dump_json(),
        "code": digest(fingerprint("attnmt.inference.folder_translator")),
    }
