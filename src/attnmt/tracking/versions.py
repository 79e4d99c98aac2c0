"""What a registered version holds: its files, and the tags of the version and of its model."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mlflow.entities.model_registry import ModelVersion

# A version's files are a folder among its run's artifacts, named by this and the version's key.
FOLDER_PREFIX = "pyfunc-"
MODEL_FOLDER = "artifacts/model"
DATA_FOLDER = "data"  # The named dev sets, laid out as in data/clean.
MAX_DESCRIPTION = 5000  # The width of MLflow's column.

MADE_BY = {"made_by": "attnmt"}
# A model's tag for its champions so far, and its value if they were lost with the database.
HISTORY = "champions"
UNKNOWN = "unknown"
# A version's tags for why its scores cannot be trusted.
WARNINGS = ("broken", "toy")

_DECISION = "decision "


def decision_tag(time: datetime | None = None) -> str:
    """The name of a tag for a promotion, refusal or rollback. Such names sort by time."""
    return f"{_DECISION}{time or datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"


def is_copy(entry: ModelVersion) -> bool:
    """Whether the version was made from another, as by "Promote model" in MLflow's UI."""
    return str(entry.source).startswith("models:/")


def copied_decisions(entry: ModelVersion) -> list[str]:
    """The tags of decisions about another version, which a copy was made with."""
    made = decision_tag(datetime.fromtimestamp(entry.creation_timestamp / 1000, UTC))
    return [key for key in entry.tags if is_copy(entry) and _DECISION < key < made]


def decisions(entry: ModelVersion) -> list[str]:
    """What was decided about this version, oldest first."""
    own = {key for key in entry.tags if key.startswith(_DECISION)} - set(copied_decisions(entry))
    return [entry.tags[key] for key in sorted(own)]


def score_tags(scores: Mapping[str, Any]) -> dict[str, str]:
    """A version's tags for its scores: on the first test set, and on each named one."""
    named = {f"test_bleu {name}": each["bleu"] for name, each in scores.get("sets", {}).items()}
    tags = {"test_bleu": scores["bleu"], "test_chrf": scores["chrf"]} | named
    return {key: str(value) for key, value in tags.items()}
