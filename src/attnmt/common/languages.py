"""Language codes: what they stand for, and which of them mean the same."""

import re
from collections.abc import Sequence
from functools import lru_cache

CODE = re.compile(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{1,8})*")

# Scripts that 13a cannot split into words. sacreBLEU's own Japanese and Korean tokenizers need
# MeCab, so those two are scored by character.
_BY_CHARACTER = {"ja", "ko", "th", "lo", "km", "my", "bo", "dz"}
_CHINESE = {"zh", "yue", "wuu", "lzh"}


@lru_cache(maxsize=1024)
def base_language(code: str) -> str:
    """The language without its region or script: zh-CN and cmn give zh, and spa gives es."""
    from langcodes import Language, LanguageTagError

    first = re.split("[-_]", code)[0].lower()
    try:
        return Language.get(first).prefer_macrolanguage().language or first
    except LanguageTagError:
        return first


def language_name(code: str) -> str:
    """The English name of the language, or the code itself if it has none."""
    from babel import Locale

    return str(Locale("en").languages.get(base_language(code), code))


def has_usual_script(code: str) -> bool:
    """False for a code such as hi-Latn, which names a script that the language seldom uses."""
    from langcodes import Language

    named = re.search(r"[-_]([A-Za-z]{4})(?![^-_])", code)
    usual = Language.get(base_language(code)).maximize().script if named else None
    # Three letters, so that Hans and Hant are one script.
    return not (named and usual) or named[1][:3].title() == usual[:3]


def bleu_tokenizer(code: str) -> str:
    """The sacreBLEU tokenizer that fits a target language and needs no download or extra."""
    language = base_language(code)
    if language in _CHINESE:
        return "zh"
    return "char" if language in _BY_CHARACTER else "13a"


def closest(wanted: str, codes: Sequence[str]) -> str | None:
    """The code that is `wanted`, or else the first one of the same base language."""
    spelling = wanted.lower().replace("_", "-")
    same = [code for code in codes if code.lower().replace("_", "-") == spelling]
    related = [code for code in codes if base_language(code) == base_language(wanted)]
    return next(iter(same + related), None)


def named_language(label: str, locales: tuple[str, ...] = ()) -> str | None:
    """The code that `label` is or names, in English, in itself or in the `locales`."""
    from attnmt.common.folding import strip_accents

    names = _names(locales)
    if code := names.get(strip_accents(label.casefold())):
        return code
    if label.lower() == "src":  # a kind of Sardinian, but never meant so
        return None
    if CODE.fullmatch(label) and (label in locales or base_language(label) in names.values()):
        return label
    return None


@lru_cache(maxsize=16)
def _names(locales: tuple[str, ...]) -> dict[str, str]:
    """Unicode's names for languages, without case or accents, and the code of each."""
    from babel import Locale, localedata

    from attnmt.common.folding import strip_accents

    # A language's name for itself is all that the commonest languages add.
    common = ("ar", "de", "es", "fr", "it", "ja", "ko", "nl", "pl", "pt", "ru", "tr", "zh")
    names = {Locale(code).languages[code]: code for code in common}
    for locale in {"en", *map(base_language, locales)}:
        if localedata.exists(locale):
            names |= {name: code for code, name in Locale(locale).languages.items()}
    return {strip_accents(name.casefold()): code for name, code in names.items()}
