"""What only a model of real Spanish can show. The made-up values here are model-written."""

import random
import re
from pathlib import Path

import pytest
from sacrebleu import corpus_bleu

from attnmt import Translator
from attnmt.text.placeholders import find_whole

pytestmark = pytest.mark.real_model
MODEL = Path(__file__).parents[2] / "models/model"
NAMES = """Xiomara Itzel Wojciech Nkechi Anselmo Yevgenia Thandiwe Oyelaran Bartolomé Ximena Kwame
Siobhan Leocadia Rigoberto Eustaquio Mehmet Priyanka Zbigniew Ainhoa Fulgencio Nayeli Tariq Ingrid
Casimiro Maximiliano Yaretzi Oksana Joaquina Dmitri Haruto Amparo Evaristo
Gwyneth O'Rourke""".split()  # noqa: SIM905
PLACES = """Cochabamba Tegucigalpa Ouagadougou Antofagasta Chichicastenango Tromsø Bucaramanga
Zacatecas Timbuktu Albacete Paramaribo Wollongong""".split()  # noqa: SIM905


@pytest.fixture(scope="module")
def translator():
    return Translator(MODEL)


@pytest.fixture(scope="module")
def dev(translator):
    return translator.bundle.dev()


def kept(translator, cases):
    outputs = translator.translate([text for text, _ in cases])
    share = sum(value in x for x, (_, value) in zip(outputs, cases, strict=True)) / len(cases)
    print(f"{share:.1%} of {len(cases)} values came through")
    return share


@pytest.mark.parametrize(
    ("source", "pattern"),
    [
        ("hace mucho frio aqui", r"It('s| is) (very|so|really|too) cold (in )?here"),
        ("Ya no hay comida", r"There('s| is) no (more food|food (left|any ?more))"),
        ("Mi casa es de color azul", r"My house is (colored )?blue"),
        (
            "Solo sé que no sé nada",
            r"(I (only|just) know|All I know is) (that )?I (don't know any|know no)thing",
        ),
        ("Mañana no trabajo", r"I('m not working| (don't|won't) work) tomorrow"),
        ("Tengo frío. Cierra la puerta. Gracias.", r"I('m| am) cold\. \w+ the door\. Thank.*"),
        ("El Sr. López llegó.", r"(The )?\w+\. López (has )?(arrived|came)"),
        ("Vi un ornitorrinco.", r"I saw an? [\w ]+"),
        ("Mira esto 🦊 https://example.org/a", r"Look at this 🦊 https://example.org/a"),
        ("Compró 3847 libros.", r"S?[Hh]e bought 3847 books"),
        ("Mi código es AB1000777.", r"My code is AB1000777"),
        ("Xiomara vive en Cochabamba.", r"Xiomara lives in Cochabamba"),
        ("¿DÓNDE ESTÁ MI PERRO?", r"WHERE('S| IS) MY DOG\?"),
    ],
)
def test_everyday_input(translator, source, pattern):
    assert re.fullmatch(pattern + r"\.?", translator.translate(source))


def test_an_apostrophe_does_not_split_a_name(translator):
    assert "O'Rourke" in translator.translate("Tom está ayudando a O'Rourke.")


def test_new_names_come_through(translator, dev):
    rng = random.Random(1)
    cases = [
        (re.sub(rf"\b{old}\b", new, pair.source), new)
        for pair in dev
        for old, pool in (("Tom", NAMES), ("Mary", NAMES), ("Boston", PLACES))
        if re.search(rf"\b{old}\b", pair.source) and old in pair.target
        for new in rng.sample(pool, 3)
    ]
    assert kept(translator, cases) >= 0.95


def test_numbers_codes_links_and_emoji_always_come_through(translator, dev):
    rng, cases = random.Random(2), []
    forms = [
        "{}",
        "AB{}",
        "{},50 €",
        "https://example.org/{}?a=b",
        "ana{}@example.org",
        "🦊",
        "👩🏽‍🚀",
    ]
    for pair in dev:
        words, value = pair.source.split(), rng.choice(forms).format(rng.randrange(10**6))
        words.insert(rng.randrange(len(words) + 1), value)
        cases.append((" ".join(words), value.replace(",50", ".50")))  # English has a point.
    assert kept(translator, cases) == 1


def test_long_sentences_keep_their_length(translator, dev):
    """Dev sentences run together with no punctuation between them, 20 to 60 words at a time."""
    rng, cases = random.Random(3), []
    for _ in range(300):
        pairs = rng.sample(dev, rng.randint(4, 8))
        source = " y ".join(pair.source.strip("¿¡.?!").lower() for pair in pairs)
        cases.append((source.capitalize() + ".", sum(len(pair.target) + 4 for pair in pairs)))
    outputs = translator.translate([source for source, _ in cases])
    fitting = [size / 2 <= len(x) <= size * 2 for x, (_, size) in zip(outputs, cases, strict=True)]
    assert sum(fitting) / len(cases) >= 0.98


def test_newspaper_sentences_keep_their_length(translator):
    """Model-written, like the names. English takes about as many words as Spanish."""
    sources = Path(__file__).with_name("newspaper.es").read_text(encoding="utf-8").splitlines()
    for source, output in zip(sources, translator.translate(sources), strict=True):
        assert 0.5 <= len(output.split()) / len(source.split()) <= 2


def test_terms_from_the_references_raise_bleu(translator, dev):
    """Each pair gives one term: its longest word on each side, which mostly correspond."""
    plain, forced, references = [], [], []
    for pair in dev[::4]:
        source, target = (max(re.findall(r"\w+", side), key=len) for side in pair[:2])
        if min(len(source), len(target)) < 7 or source.istitle() or target.istitle():
            continue
        plain.append(translator.translate(pair.source))
        forced.append(Translator(MODEL, glossary={source: target}).translate(pair.source))
        references.append(pair.target)
        assert find_whole(target, forced[-1])
    before, after = (corpus_bleu(x, [references]).score for x in (plain, forced))
    print(f"BLEU {before:.1f} -> {after:.1f} on {len(references)} sentences")
    assert after > before
