"""Match the languages that a client names with those that the model has."""

from collections.abc import Sequence

from attnmt.common.languages import base_language, language_name
from attnmt.common.pairs import Direction
from attnmt.errors import UserError
from attnmt.serving.schema import Language


def list_languages(directions: Sequence[Direction]) -> list[Language]:
    """Every language on either side: clients look targets' names up in the same list."""
    codes = dict.fromkeys(code for direction in directions for code in direction)
    return [
        Language(
            code=code,
            name=language_name(code),
            targets=[target for source, target in directions if source == code],
        )
        for code in codes
    ]


def choose_direction(directions: Sequence[Direction], source: str, target: str) -> Direction:
    """`es-MX` and `spa` find `es`. `auto` finds the source language if only one is possible."""
    if (source, target) in directions:
        return source, target
    matches = [
        (known_source, known_target)
        for known_source, known_target in directions
        if base_language(known_target) == base_language(target)
        and (source == "auto" or base_language(known_source) == base_language(source))
    ]
    if len(matches) == 1:
        return matches[0]
    offered = ", ".join(" to ".join(direction) for direction in matches or directions)
    if matches:
        raise UserError(f"{source} to {target} is ambiguous: name one of {offered}")
    raise UserError(f"{source} to {target} is not supported: this model translates {offered}")
