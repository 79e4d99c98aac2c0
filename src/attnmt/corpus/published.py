"""What is known of particular corpora, by their place: checksum, licence and language."""

import re

SYNTHETIC = "synthetic"
DEFAULT_URL = "https://storage.googleapis.com/download.tensorflow.org/data/spa-eng.zip"

# The SHA-256 of the text inside the archive, which stays the same when it is zipped again.
TEXT_SHA256 = {DEFAULT_URL: "6ec60e212f812ee3430f7568ea6f33b6fb080e32193c5952e8da0ee8ba45574c"}

_TATOEBA = "CC BY 2.0 FR, by the contributors of tatoeba.org, selected by www.manythings.org/anki"
_MULTI30K = (
    "Multi30k, by Elliott, Frank, Sima'an and Specia (2016), "
    "for non-commercial research and education"
)
_LICENCES = {
    DEFAULT_URL: _TATOEBA,
    "https://www.manythings.org/anki/": _TATOEBA,
    "http://www.manythings.org/anki/": _TATOEBA,
    "https://raw.githubusercontent.com/multi30k/dataset/": _MULTI30K,
    "https://github.com/multi30k/dataset/": _MULTI30K,
}


def manythings_language(name: str) -> str | None:
    """The second column's language in an archive named as manythings.org does: fra-eng.zip."""
    match = re.search(r"\b([a-z]{3})-eng\.zip", name)
    return match[1] if match else None


def licence(place: str) -> str | None:
    if place == SYNTHETIC:
        return "synthetic sentences from attnmt's grammar, with no third-party text"
    return next((terms for start, terms in _LICENCES.items() if place.startswith(start)), None)
