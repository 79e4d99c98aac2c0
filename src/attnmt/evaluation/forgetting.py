"""A fine-tuned model beside its parent, on the parent's domain and on the new one."""

from typing import TYPE_CHECKING

import pandas as pd

from attnmt.evaluation.config import EvaluateConfig
from attnmt.evaluation.sets import unseen_pairs
from attnmt.evaluation.significance import compare

if TYPE_CHECKING:
    from attnmt.inference.folder_translator import FolderTranslator


def compare_domains(
    parent: FolderTranslator, child: FolderTranslator, config: EvaluateConfig
) -> pd.DataFrame:
    """A row for the dev set of each model, if it has sentences that neither was trained on."""
    rows = []
    for domain, model in {"old": parent, "new": child}.items():
        if pairs := unseen_pairs(parent.bundle, child.bundle, model.bundle.dev()):
            found = compare(parent, child, pairs, config, examples=0)
            rows.append(
                {
                    "domain": domain,
                    "dev sentences": found.sentences,
                    "parent BLEU": found.bleu.first,
                    "BLEU": found.bleu.second,
                    "change": found.bleu.gain,
                    "parent chrF": found.chrf.first,
                    "chrF": found.chrf.second,
                    "verdict": found.bleu.verdict,
                }
            )
    return pd.DataFrame(rows)
