"""Tables in Markdown, in which a sentence stays plain text whatever it holds."""

import re

import pandas as pd

# Colons, dots and at-signs are escaped only where a viewer would make a link of them.
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$]|:(?=//)|(?<=www)\.|@", re.IGNORECASE)


def markdown_table(table: pd.DataFrame) -> str:
    header = [_cell(name) for name in table.columns]
    rule = ["--:" if pd.api.types.is_numeric_dtype(kind) else "---" for kind in table.dtypes]
    body = [[_cell(value) for value in row] for row in table.itertuples(index=False)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, rule, *body])


def markdown_text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.1f}"
    if isinstance(value, int):
        return f"{value:,}"
    return markdown_text(str(value))
