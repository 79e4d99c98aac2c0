"""XLIFF 1.x and 2.x: finds the segments of a file, with their languages and states."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from attnmt.errors import UserError
from attnmt.fileformats.xml import LANG, Element, elements, forget, local_name, xml_faults

# These stand for the markup of the original document, and any text in them is that markup.
CODES = ("bpt", "ept", "it", "ph", "x", "bx", "ex", "sc", "ec", "cp")


class Segment(NamedTuple):
    """`parent` holds `source` and `target`: a trans-unit in 1.x, a segment in 2.x.

    `scope` is the element that names the languages: the file in 1.x, the root in 2.x.
    """

    parent: Element
    source: Element
    target: Element | None
    scope: Element

    @property
    def is_version_2(self) -> bool:
        return local_name(self.parent) == "segment"

    @property
    def language_attributes(self) -> tuple[str, str]:
        return (
            ("srcLang", "trgLang") if self.is_version_2 else ("source-language", "target-language")
        )

    @property
    def languages(self) -> tuple[str | None, str | None]:
        source, target = (self.scope.get(name, "").strip() for name in self.language_attributes)
        own = None if self.target is None else self.target.get(LANG)
        return source or self.source.get(LANG), target or own

    @property
    def is_translatable(self) -> bool:
        settings = (each.get("translate") for each in self.source.iterancestors())
        return next(filter(None, settings), "yes") != "no"

    @property
    def state(self) -> str:
        """ "untranslated", "fuzzy" (in need of review) or "translated"."""
        if self.target is None or is_empty(self.target):
            return "untranslated"
        state = (self.parent if self.is_version_2 else self.target).get("state", "")
        if state in ("new", "needs-translation"):
            return "untranslated"
        return "fuzzy" if state.startswith(("needs-", "initial")) else "translated"


def is_empty(element: Element) -> bool:
    """Whether it has no text and no codes. Tools leave empty markers for segments to fill."""
    has_codes = any(local_name(each) not in ("", "mrk") for each in element.iterdescendants())
    return not has_codes and not "".join(element.itertext()).strip()


def segments(stream: Any, name: str, keep: bool = False) -> Iterator[Segment]:
    """The file's segments, in order. Unless you `keep` the tree, memory stays constant."""
    is_xliff = False
    with xml_faults(name):
        for unit in elements(stream, ["trans-unit", "unit", "xliff"]):
            root = unit.getroottree().getroot()
            if not (is_xliff := local_name(root) == "xliff"):
                break
            if unit is root:
                continue
            is_version_2 = local_name(unit) == "unit"
            scope = root if is_version_2 else next(unit.iterancestors("{*}file"), root)
            for parent in unit.findall("{*}segment") if is_version_2 else [unit]:
                if (source := parent.find("{*}source")) is None:
                    raise UserError(f"{name}, line {parent.sourceline}: a unit with no <source>")
                yield Segment(parent, source, parent.find("{*}target"), scope)
            if not keep:
                forget(unit)
    if not is_xliff:
        raise UserError(f"{name} is not XLIFF: its root element is not <xliff>")
