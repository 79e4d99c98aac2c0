"""A small seeded English-Spanish grammar, for the demo and the tests. It backs no quality claim.

A model must learn agreement, adjective order, dropped subjects, negation and questions from it,
and to copy names and numbers.
"""

from random import Random
from typing import NamedTuple


def _table(text: str) -> list[list[str]]:
    return [entry.split() for entry in text.split(",")]


# English, Spanish, and the ending that its gender gives to articles and adjectives.
NOUNS = _table(
    "book libro o, car coche o, hat sombrero o, dog perro o, cat gato o, horse caballo o,"
    "boat barco o, house casa a, table mesa a, chair silla a, shirt camisa a, door puerta a,"
    "key llave a, window ventana a"
)
# A Spanish adjective that ends in a hyphen takes the noun's gender.
ADJECTIVES = _table(
    "red roj-, white blanc-, black negr-, new nuev-, small pequeñ-, cheap barat-, clean limpi-,"
    "green verde, big grande"
)
# English, then Spanish for I, you, he or she, we and they.
VERBS = _table(
    "see veo ves ve vemos ven,"
    "want quiero quieres quiere queremos quieren,"
    "buy compro compras compra compramos compran,"
    "sell vendo vendes vende vendemos venden,"
    "need necesito necesitas necesita necesitamos necesitan,"
    "find encuentro encuentras encuentra encontramos encuentran"
)
PLACE_VERBS = _table(
    "live vivo vives vive vivimos viven, work trabajo trabajas trabaja trabajamos trabajan"
)
PEOPLE = ["Ana", "Carlos", "Elena", "Hugo", "Julia", "Luis", "Marta", "Omar", "Sara", "Tom"]
PLACES = ["Boston", "Cali", "Chicago", "Lima", "Madrid", "Oslo", "Quito", "Toledo"]
THIRD_PERSON = 2


class Phrase(NamedTuple):
    english: str
    spanish: str


def generate(count: int, seed: int) -> list[tuple[str, str]]:
    """`count` different (English, Spanish) pairs. A larger count only adds pairs at the end."""
    random = Random(seed)
    pairs: dict[tuple[str, str], None] = {}
    while len(pairs) < count:
        pairs[_description(random) if random.random() < 0.15 else _action(random)] = None
    return list(pairs)


def _action(random: Random) -> tuple[str, str]:
    """Ana doesn't buy the red car: Ana no compra el coche rojo."""
    subject, person = _subject(random)
    if random.random() < 0.12:
        (verb, *forms), rest = random.choice(PLACE_VERBS), _place(random)
    else:
        (verb, *forms), rest = random.choice(VERBS), _thing(random)
        if random.random() < 0.15:
            place = _place(random)
            rest = Phrase(f"{rest.english} {place.english}", f"{rest.spanish} {place.spanish}")
    do, ending = ("does", "s") if person == THIRD_PERSON else ("do", "")
    predicate = f"{forms[person]} {rest.spanish}"
    mood = random.random()
    if mood < 0.25:
        english = f"{do} {subject.english} {verb} {rest.english}"
        return _sentence(english, f"{subject.spanish} {predicate}", question=True)
    if mood < 0.5:
        english = f"{subject.english} {do}n't {verb} {rest.english}"
        return _sentence(english, f"{subject.spanish} no {predicate}")
    english = f"{subject.english} {verb}{ending} {rest.english}"
    return _sentence(english, f"{subject.spanish} {predicate}")


def _description(random: Random) -> tuple[str, str]:
    """The houses are not white: Las casas no son blancas."""
    (noun, nombre, gender), (adjective, stem) = random.choice(NOUNS), random.choice(ADJECTIVES)
    s = random.choice(["", "s"])
    thing = Phrase(f"the {noun}{s}", f"{_the(gender, s)} {nombre}{s}")
    be, ser = ("are", "son") if s else ("is", "es")
    predicate = f"{ser} {stem.replace('-', gender)}{s}"
    mood = random.random()
    if mood < 0.25:
        english = f"{be} {thing.english} {adjective}"
        return _sentence(english, f"{thing.spanish} {predicate}", question=True)
    if mood < 0.5:
        return _sentence(f"{thing.english} {be} not {adjective}", f"{thing.spanish} no {predicate}")
    return _sentence(f"{thing.english} {be} {adjective}", f"{thing.spanish} {predicate}")


def _subject(random: Random) -> tuple[Phrase, int]:
    """A subject and its person. Spanish mostly drops a pronoun that the verb makes clear."""
    if random.random() < 0.25:
        name = random.choice(PEOPLE)
        return Phrase(name, name), THIRD_PERSON
    pronouns = _table("I yo 0, you tú 1, he él 2, she ella 2, we nosotros 3, they ellos 4")
    english, spanish, person = random.choice(pronouns)
    dropped = int(person) != THIRD_PERSON and random.random() < 0.75
    return Phrase(english, "" if dropped else spanish), int(person)


def _thing(random: Random) -> Phrase:
    noun, nombre, gender = random.choice(NOUNS)
    s, number = random.choice(["", "s"]), str(random.randint(2, 10 ** random.randint(1, 3)))
    counted = (number, number) if s else ("a", "una" if gender == "a" else "un")
    first, primero = random.choice([("the", _the(gender, s)), ("my", f"mi{s}"), counted])
    if random.random() < 0.35:
        return Phrase(f"{first} {noun}{s}", f"{primero} {nombre}{s}")
    adjective, stem = random.choice(ADJECTIVES)
    agreeing = stem.replace("-", gender) + s
    return Phrase(f"{first} {adjective} {noun}{s}", f"{primero} {nombre}{s} {agreeing}")


def _place(random: Random) -> Phrase:
    place = random.choice(PLACES)
    return Phrase(f"in {place}", f"en {place}")


def _the(gender: str, plural: str) -> str:
    return "el" if gender == "o" and not plural else f"l{gender}{plural}"


def _sentence(english: str, spanish: str, question: bool = False) -> tuple[str, str]:
    english, spanish = (text[0].upper() + text[1:] for text in (english, spanish.strip()))
    return (f"{english}?", f"¿{spanish}?") if question else (f"{english}.", f"{spanish}.")
