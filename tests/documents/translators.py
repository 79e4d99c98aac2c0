"""Stand-ins for a model, whose right output is known."""

import re

from attnmt.documents import translate_document

TAG = re.compile(r"<[^>]* _\d*/?>")


def translated(content, name, change=lambda text: text, directions=(("es", "en"),), **options):
    """The file as a translator gives it that applies `change` to each text."""
    data = content.encode() if isinstance(content, str) else content
    result = translate_document(
        data, name, lambda texts, _: list(map(change, texts)), directions, **options
    )
    return result.decode() if isinstance(content, str) else result


def read_by_model(content, name):
    """The texts that reach the translator, without their codes."""
    texts = []
    translated(content, name, lambda text: texts.append(text) or text)
    return [" ".join(TAG.sub("", text).split()) for text in texts]


def shout(text):
    """Capitals, but for the codes."""
    return re.sub(rf"{TAG.pattern}|(\w+)", lambda x: x[0].upper() if x[1] else x[0], text)


def backwards(text):
    """The worst that could happen to the codes: they and the words come back in reverse."""
    return " ".join(reversed(re.findall(rf"<code _\d+></code _>|{TAG.pattern}|[^\s<]+", text)))
