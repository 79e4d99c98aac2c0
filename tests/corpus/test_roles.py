"""Roles and weights of sources, and monolingual text."""

import gzip
from pathlib import Path

import pytest

from attnmt.common.pairs import Part, read_pairs, read_parts
from attnmt.corpus.config import CorpusConfig
from attnmt.errors import UserError
from tests.corpus.test_clean import assert_leak_free, numbered

ENGLISH = [
    "The river was very high after the long winter.",
    "Nobody in the village had seen such a storm before.",
    "She wrote a letter to her brother every single week.",
    "Our café opens early, and it closes in the afternoon.",
]
SPANISH = [
    "El río estaba muy alto después del largo invierno.",
    "Nadie en el pueblo había visto antes una tormenta así.",
    "Ella escribía una carta a su hermano todas las semanas.",
    "Nuestro café abre temprano y cierra por la tarde.",
]


def monolingual():
    return [pair.target for pair in read_pairs(Path("data/clean/monolingual.tsv"))]


def test_other_roles_change_neither_dev_nor_test_and_never_overlap_them(stages, save):
    alone = stages(source=save("mine.tsv", numbered(600)))
    mixed = stages(
        source=[
            {"path": save("general.tsv", numbered(2000)), "role": "general"},
            {"path": save("words.tsv", [("dog", "perro")]), "role": "dictionary", "weight": 3},
            "mine.tsv",
        ]
    )
    assert (mixed["dev"], mixed["test"]) == (alone["dev"], alone["test"])
    assert_leak_free(mixed)
    own = len(alone["train"])
    assert mixed["train"][:own] == alone["train"]
    assert read_parts(Path("data/clean")) == [
        Part("in_domain", own),
        Part("general", 1400 + own),
        Part("dictionary", 1, 3),
    ]
    stages(source="mine.tsv")
    assert read_parts(Path("data/clean")) == [Part("in_domain", own)]


def test_in_domain_sources_with_their_own_weights_are_split_together(stages, save):
    first, second = save("a.tsv", numbered(400)), save("b.tsv", numbered(600, 300))
    found = stages(source=[{"path": first, "role": "in-domain", "weight": 2}, second])
    assert_leak_free(found)
    parts = read_parts(Path("data/clean"))
    assert [part.weight for part in parts] == [2, None]
    assert sum(part.pairs for part in parts) == len(found["train"])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"source": {"path": "a.tsv", "role": "general"}}, "needs an entry with the role"),
        ({"source": {"path": "a.tsv", "role": "other"}}, "in_domain"),
        ({"source": {"path": "a.tsv", "weight": 0}}, "weight"),
        ({"dev": {"path": "a.tsv", "weight": 2}}, "only entries of source"),
        ({"monolingual": {"en": "a.txt", "es": "b.txt"}}, "in the target language"),
    ],
)
def test_senseless_roles_are_refused(settings, message):
    with pytest.raises(UserError, match=message):
        CorpusConfig.parse(settings, "corpus")


def test_monolingual_text_loses_what_is_held_out_known_repeated_or_foreign(stages, save):
    first = stages(source=save("mine.tsv", numbered(600)))
    known = [first[split][0].target.upper() for split in ("train", "dev", "test")]
    inside = f"He said it again. {first['test'][1].target}"
    quoted = [f"17\t{first['dev'][1].target}", f'She wrote: "{first["dev"][2].target}" and left.']
    lines = [*ENGLISH, *known, inside, *quoted, ENGLISH[0].lower(), "", "* * *", SPANISH[1]]
    found = stages(source="mine.tsv", monolingual=save("text.txt", "\n".join(lines)))
    assert monolingual() == ENGLISH
    assert found["counts"]["monolingual_skipped"] == {
        "duplicate": 1,
        "in_the_training_pairs": 1,
        "no_letters": 2,
        "overlaps_dev": 3,
        "overlaps_test": 2,
        "wrong_language": 1,
    }


@pytest.mark.parametrize(
    "content",
    [
        ("\ufeff" + "\r\n\r\n".join(ENGLISH)).encode(),
        "\r".join(ENGLISH).replace("é", "e\u0301").encode(),
        gzip.compress("".join(f"\t{line} \n" for line in ENGLISH).encode()),
        " ".join(ENGLISH * 4).encode(),
    ],
    ids=["windows", "old mac", "gzipped", "a paragraph"],
)
def test_monolingual_text_is_read_however_it_was_saved(stages, save, content):
    stages(source=save("mine.tsv", numbered(200)), monolingual=save("text.txt", content))
    assert monolingual() == ENGLISH


def test_monolingual_text_may_be_a_folder_and_is_sampled(stages, save):
    Path("texts").mkdir()
    save("texts/a.txt", "\n".join(ENGLISH[:2])), save("texts/b.txt", "\n".join(ENGLISH[2:]))
    stages({"max_monolingual": 3}, source=save("mine.tsv", numbered(200)), monolingual="texts")
    assert len(set(monolingual()) & set(ENGLISH)) == 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n".join(SPANISH), "is in Spanish, and must be in the target language, English"),
        (list(zip(ENGLISH, SPANISH, strict=True)), "has columns"),
        ("\n \n", "holds no sentences"),
        ("\n".join(ENGLISH).encode("cp1252"), "line 4: not utf-8"),
    ],
    ids=["source language", "pairs", "blank", "encoding"],
)
def test_unusable_monolingual_text_is_refused_with_its_cause(stages, save, content, message):
    with pytest.raises(UserError, match=message):
        stages(source=save("mine.tsv", numbered(200)), monolingual=save("text.txt", content))
