"""Text without its case, accents or punctuation, and hashes that ignore all three."""

import re
import unicodedata
from collections.abc import Iterable
from hashlib import blake2b

import numpy as np
import regex

# Only the accents of Latin, Greek and Cyrillic: other scripts' combining marks are letters.
_ACCENTS = regex.compile("[\u0300-\u036f]+")
_NOT_WORD = regex.compile(r"[^\p{L}\p{M}\p{N}]+")
_BEYOND_LATIN = re.compile("[^\0-\x7f\u0300-\u036f\xa0¡¿«»‘’“”„…–—]")
_ASCII_MARKS = bytes(code for code in range(128) if not chr(code).isalnum())
_OPENING_MARKS_AND_FULL_STOP = regex.compile(r"[¿¡]|\s*[.。।]+$")


def strip_accents(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", text)))


def strip_stops(text: str) -> str:
    """Drop the punctuation that people leave out: the last full stop and inverted marks."""
    return _OPENING_MARKS_AND_FULL_STOP.sub("", text) or text


def add_noise(text: str) -> str:
    """The sentence as noisy input: lower case, no accents, no full stop."""
    return strip_stops(strip_accents(text.lower()))


def sentence_key(text: str) -> str:
    """What two sentences share when they differ only in case, accents, punctuation or spacing."""
    decomposed = unicodedata.normalize("NFD", text.casefold())
    if decomposed.isascii() or not _BEYOND_LATIN.search(decomposed):  # The same, but faster.
        return decomposed.encode("ascii", "ignore").translate(None, _ASCII_MARKS).decode() or text
    return _NOT_WORD.sub("", strip_accents(text.casefold())) or text


def sentence_hashes(texts: Iterable[str]) -> np.ndarray:
    """One uint64 per sentence key. Saved models store these, so they must never change."""
    digests = (blake2b(sentence_key(text).encode(), digest_size=8).digest() for text in texts)
    return np.fromiter((int.from_bytes(digest, "little") for digest in digests), np.uint64)
