"""Real servers on free loopback ports: in a thread of this process, or as the command."""

import os
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager

import httpx
import pytest

from attnmt.corpus.synthetic import generate
from attnmt.serving.access import KEY_VARIABLE, listen
from attnmt.serving.app import create_app, create_server, url_of
from attnmt.serving.follower import Follower
from attnmt.translator import Translator


class Client(httpx.Client):
    def __init__(self, url):
        super().__init__(base_url=url, timeout=60, trust_env=False)
        self.url = url

    def ask(self, q, route="/translate", **fields):
        return self.post(route, json={"q": q, "source": "es", "target": "en", **fields})


@contextmanager
def running(follower, key=None):
    with listen("127.0.0.1", 0, key) as listener:
        server = create_server(create_app(follower, key))
        thread = threading.Thread(target=server.run, args=([listener],))
        client = Client(url_of(listener))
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
    with running(Follower(str(tiny_model))) as client:
        yield client


@pytest.fixture
def serve():
    """serve(follower, key) starts a server for this test alone."""
    with ExitStack() as stack:
        yield lambda follower, key=None: stack.enter_context(running(follower, key))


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
