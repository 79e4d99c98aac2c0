"""Translates through `attnmt serve`, with a server that it starts on loopback."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from http import HTTPStatus
from http.client import HTTPConnection
from pathlib import Path

from attnmt.errors import UserError
from attnmt.model.bundle import Bundle
from attnmt.serving.access import KEY_VARIABLE
from attnmt.serving.limits import MAX_CHARACTERS, MAX_TEXTS


def translate_over_http(model: str, texts: Sequence[str]) -> list[str]:
    """Send the texts from one client, each request as full as the server allows."""
    source, target = Bundle.open(Path(model)).directions[0]
    outputs = []
    with server(model) as port, closing(HTTPConnection("127.0.0.1", port)) as connection:
        for some in requests(texts):
            body = json.dumps({"q": some, "source": source, "target": target})
            connection.request("POST", "/translate", body, {"Content-Type": "application/json"})
            reply = connection.getresponse()
            if reply.status != HTTPStatus.OK:
                raise UserError(f"the server answered {reply.status}: {reply.read()!r:.200}")
            outputs += json.load(reply)["translatedText"]
    return outputs


def requests(texts: Sequence[str]) -> Iterator[list[str]]:
    """Group the texts, in order, within the server's limits."""
    some: list[str] = []
    characters = 0
    for text in texts:
        if some and (len(some) == MAX_TEXTS or characters + len(text) > MAX_CHARACTERS):
            yield some
            some, characters = [], 0
        some.append(text)
        characters += len(text)
    yield some


@contextmanager
def server(model: str) -> Iterator[int]:
    """Serve the model, and give the port."""
    command = [sys.executable, "-m", "attnmt", "serve", "--model", model, "--port", "0"]
    environment = {**os.environ, KEY_VARIABLE: ""}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        try:
            assert process.stdout
            if not (announcement := process.stdout.readline()):
                raise UserError("the server did not start")
            yield int(announcement.rpartition(b":")[2])
        finally:
            process.terminate()
