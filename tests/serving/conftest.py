"""Real servers on free loopback ports: in a thread of this process, or as the command."""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager

import httpx
import pytest

from attnmt.corpus.synthetic import generate
from attnmt.model.bundle import Bundle
from attnmt.serving.access import KEY_VARIABLE, listen
from attnmt.serving.app import create_app
from attnmt.serving.connections import create_server, url_of
from attnmt.serving.follower import Follower
from attnmt.serving.service import Service
from attnmt.translator import Translator


class Client(httpx.Client):
    def __init__(self, url):
        super().__init__(base_url=url, timeout=60, trust_env=False)
        self.url = url

    def ask(self, q, route="/translate", **fields):
        return self.post(route, json={"q": q, "source": "es", "target": "en", **fields})

    def connect(self):
        """A bare connection to this server."""
        return socket.create_connection(("127.0.0.1", self.base_url.port), timeout=60)


@contextmanager
def running(*models, key=None, port=0, keep_unsupported=False):
    """Serves followers or model folders."""
    followers = [x if isinstance(x, Follower) else Follower(str(x)) for x in models]
    with listen("127.0.0.1", port, key) as listener:
        server = create_server(create_app(Service(followers, keep_unsupported), key))
        thread = threading.Thread(target=server.run, args=([listener],))
        client = Client(url_of(listener))
        client.followers, client.server = followers, server
        thread.start()
        try:
            with client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="session")
def translator(tiny_model):
    return Translator(tiny_model)


@pytest.fixture(scope="session")
def sentences():
    return list(dict.fromkeys(spanish for _, spanish in generate(64, seed=5)))


@pytest.fixture(scope="module")
def client(tiny_model):
    with running(tiny_model) as client:
        yield client


@pytest.fixture(scope="session")
def reverse_model(tiny_model, tmp_path_factory):
    """The tiny model, relabelled as English to Spanish. What it writes is nonsense, but its own."""
    folder = shutil.copytree(tiny_model, tmp_path_factory.mktemp("reverse") / "model")
    header, *rows = (folder / "dev.tsv").read_text().splitlines()
    rows = ["{1}\t{0}\t{3}\t{2}".format(*row.split("\t")) for row in rows]
    (folder / "dev.tsv").write_text("\n".join([header, *rows, ""]))
    reverse = {"directions": [["en", "es"]]}
    settings = json.loads((folder / "tokenizer.json").read_text())
    settings |= reverse | {"length_ratio": {"es": 1}}
    (folder / "tokenizer.json").write_text(json.dumps(settings))
    facts = json.loads((folder / "config.json").read_text()) | reverse
    (folder / "config.json").unlink()
    return Bundle.seal(folder, **facts).folder


@pytest.fixture(scope="session")
def start_server():
    """start_server(*models, **options) is a context manager, which gives a client."""
    return running


@pytest.fixture
def serve():
    """serve(*models, **options) starts a server for this test alone."""
    with ExitStack() as stack:
        yield lambda *models, **options: stack.enter_context(running(*models, **options))


@pytest.fixture
def serve_command(tmp_path):
    """serve_command(*arguments) runs `attnmt serve`; its client has `.process` and `.log`."""
    with ExitStack() as stack:

        def start(*arguments, cwd=tmp_path, key=""):
            log = tmp_path / "server.log"
            process = subprocess.Popen(
                [sys.executable, "-m", "attnmt", "serve", "--port", "0", *arguments],
                cwd=cwd,
                env={**os.environ, KEY_VARIABLE: key},
                stdout=subprocess.PIPE,
                stderr=stack.enter_context(log.open("w")),
                text=True,
            )
            stack.enter_context(process)
            stack.callback(process.terminate)
            announcement = process.stdout.readline()
            assert announcement.startswith("Serving "), log.read_text()
            client = stack.enter_context(Client(announcement.split()[-1]))
            client.process, client.log = process, log
            return client

        yield start
