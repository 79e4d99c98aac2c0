"""Which pairs a model is scored on."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from attnmt.common.pairs import Pair, read_pairs

if TYPE_CHECKING:
    from attnmt.model.bundle import Bundle

MOST_TRAINING_PAIRS = 1000


@dataclass(frozen=True)
class Selection:
    """`left_out` counts the test pairs that a fine-tuned model's parent had seen."""

    pairs: list[Pair]
    held_out: bool
    left_out: int

    def notes(self) -> list[str]:
        notes = []
        if self.left_out:
            notes.append(f"Test pairs left out, as the parent model saw them: {self.left_out:,}.")
        if not self.held_out:
            notes.append(
                "There are no held-out test pairs, so the model was scored on what it was "
                "trained on. These scores mean nothing."
            )
        return notes


def select_pairs(bundle: Bundle, folder: Path) -> Selection:
    """The test pairs in `folder` that are new to the model; failing those, training pairs."""
    test = list(read_pairs(folder / "test.tsv"))
    unseen = test
    if bundle.parent and test:
        unseen = [pair for pair, seen in zip(test, bundle.seen(test), strict=True) if not seen]
    pairs = unseen or list(islice(read_pairs(folder / "train.tsv"), MOST_TRAINING_PAIRS))
    return Selection(pairs, held_out=bool(unseen), left_out=len(test) - len(unseen))
