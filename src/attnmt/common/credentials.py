"""Recognising the secrets that a URI may hold."""

import re

# Digits and a slash after the colon are a port, and then a later @ belongs to the path.
_USER_AND_PASSWORD = re.compile(r"(?<=://)(?:[^/\s:]*:(?!\d+/)\S*|[^/\s]*)@")
_SECRET_IN_QUERY = re.compile(
    r"([?&](?:[\w-]*(?:(?:token|secret|passw|credential|signature)[\w-]*|key(?:[_-]?id)?)"
    r"|(?:[\w-]*[_-])?(?:sig|key[_-][\w-]*|auth(?!ors?=)[\w-]*))=)[^&\s\"']+",
    re.IGNORECASE,
)


def redact(text: str) -> str:
    """Take the credentials out of every URI in `text`."""
    return _SECRET_IN_QUERY.sub(r"\1redacted", _USER_AND_PASSWORD.sub("", text))
