"""The `corpus` and `clean` sections."""

from typing import Any, Self

from pydantic import (
    Field,
    NonNegativeInt,
    PositiveInt,
    field_validator,
    model_validator,
)

from attnmt.common.section import Section
from attnmt.corpus import published
from attnmt.corpus.source import Code, Columns, Encoding, Source, parse_sources

SPLITS = ("train", "dev", "test")
HELD_OUT = SPLITS[1:]

Entry = str | dict[str, Any]


class CorpusConfig(Section):
    """`source`, `dev` and `test` each take one entry or a list of them. An entry is one of:

    pairs.tsv                               a path, a URL or `synthetic`
    {en: train.en, de: train.de}            parallel files, by language
    {path: fra.txt, columns: [en, fr]}      a file with settings of its own: see Source
    {name: news, path: news.tsv}            a dev or test set that is scored by itself
    {role: general, path: other.tsv}        training pairs from which nothing is held out

    `monolingual` takes paths or URLs of text in the target language.
    """

    source: Entry | list[Entry] = published.DEFAULT_URL
    dev: Entry | list[Entry] | None = None
    test: Entry | list[Entry] | None = None
    monolingual: Entry | list[Entry] | None = None
    columns: Columns = ["en", "es"]
    source_lang: Code = "es"
    target_lang: Code = "en"
    more_directions: list[tuple[Code, Code]] = []
    encoding: Encoding = "utf-8"
    check_languages: bool = True
    unescape: bool = True
    own_licence: str | None = None
    synthetic_pairs: int = Field(12_000, ge=1, le=2_000_000)

    @property
    def directions(self) -> list[tuple[str, str]]:
        """Every (source language, target language) that the model learns, the main one first."""
        return list(dict.fromkeys([(self.source_lang, self.target_lang), *self.more_directions]))

    def sources(self, split: str) -> list[Source]:
        """The files given for a split or as `monolingual`, with this section's defaults."""
        entries = self.source if split == "train" else getattr(self, split)
        shared = {"columns", "encoding", "check_languages", "unescape"}
        return parse_sources(entries, **self.model_dump(include=shared))

    def sets(self, split: str) -> dict[str | None, list[Source]]:
        """A split's files by the name of their set, in order. Without names, the key is None."""
        sets: dict[str | None, list[Source]] = {}
        for source in self.sources(split):
            sets.setdefault(source.name, []).append(source)
        return sets

    @property
    def licence(self) -> str | None:
        """The terms of the training data: those of published sources, then `own_licence`."""
        sources = self.sources("train") + self.sources("monolingual")
        places = [place for source in sources for place in source.places]
        terms = list(dict.fromkeys(map(published.licence, places)))
        known = [text for text in terms if text]
        if self.own_licence:
            known.append(self.own_licence)
        elif known and None in terms:
            known.append("the licence of the other sources is not stated")
        return "; ".join(known) or None

    @field_validator("source", "dev", "test", "monolingual", mode="before")
    @classmethod
    def _are_sources(cls, entries: Any) -> Any:
        parse_sources(entries)
        return entries

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if not self.source:
            raise ValueError("source is empty")
        if any(self.sets("train")):
            raise ValueError("only entries of dev and test take a name: source is one set")
        if all(source.role not in (None, "in_domain") for source in self.sources("train")):
            raise ValueError("source needs an entry with the role in_domain, or with none")
        for key in (*HELD_OUT, "monolingual"):
            if any(source.role or source.weight for source in self.sources(key)):
                raise ValueError(f"only entries of source take a role or a weight, not {key}")
        if any(source.name or source.places[1:] for source in self.sources("monolingual")):
            raise ValueError("monolingual takes files in the target language, without names")
        for split in HELD_OUT:
            names = [name and name.lower() for name in self.sets(split)]
            if None in names and len(names) > 1:
                raise ValueError(f"give a name to every entry of {split}, or to none")
            if len(set(names)) < len(names):
                raise ValueError(f"two names in {split} differ only in case")
        for source, target in self.directions:
            if source == target:
                raise ValueError(f"a direction needs two languages, but both are {source}")
        return self


class CleanConfig(Section):
    max_characters: PositiveInt = 600
    max_length_ratio: float = Field(3.0, gt=1)
    drop_untranslated: bool = True
    drop_wrong_language: bool = True
    drop_number_mismatch: bool = False
    held_out_share: float = Field(0.05, ge=0, le=0.25)
    dev_pairs: NonNegativeInt = 2000
    test_pairs: NonNegativeInt = 4000
    max_train_pairs: PositiveInt | None = None
    max_monolingual: PositiveInt | None = None
    seed: NonNegativeInt = 1

    def drops(self, fault: str) -> bool:
        """Whether pairs with this fault are dropped. Most faults have no setting: they are."""
        return bool(getattr(self, f"drop_{fault.replace(' ', '_')}", True))
