"""From training to a rollback, through the commands, with clients running all the while."""

import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import cycle, groupby

import pytest

from attnmt.translator import Translator

CLIENTS = 4
SMALL = ["corpus.synthetic_pairs=4000", "evaluate.resamples=100", "evaluate.heat_maps=1"]


def command(folder, *arguments, succeeds=True):
    done = subprocess.run(
        [sys.executable, "-m", "attnmt", *arguments], cwd=folder, capture_output=True, text=True
    )
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    return done.stdout + done.stderr


@contextmanager
def traffic(client, sentences):
    """Yields each client's growing list of (version, sentence, translation). None may fail."""
    stop = threading.Event()

    def keep_asking(answers):
        for sentence in cycle(sentences):
            reply = client.ask(sentence).raise_for_status()
            answers.append((reply.headers["X-Model"], sentence, reply.json()["translatedText"]))
            if stop.wait(0.02):
                return

    logs = [[] for _ in range(CLIENTS)]
    with ThreadPoolExecutor(CLIENTS) as pool:
        running = [pool.submit(keep_asking, answers) for answers in logs]
        try:
            yield logs
        finally:
            stop.set()
            for asking in running:
                asking.result()


def wait_until_all_get(version, logs):
    for _ in range(600):
        if all(answers and answers[-1][0] == version for answers in logs):
            return
        time.sleep(0.1)
    pytest.fail(f"the clients never got {version}")


@pytest.mark.slow
def test_promotion_and_rollback_under_a_live_server(tmp_path, serve_command, sentences):
    project = tmp_path / "my project"
    attnmt = partial(command, project)
    weak, better = "attnmt-demo/1", "attnmt-demo/2"

    def train(*options):
        attnmt("run", *options)
        translations = Translator(project / "models/model").translate(sentences)
        return dict(zip(sentences, translations, strict=True))

    command(tmp_path, "init", project.name)
    expected = {weak: train("--preset=demo", "-Strain.steps=20", *(f"-S{s}" for s in SMALL))}
    expected[better] = train("-Strain.steps=150")
    assert expected[weak] != expected[better]
    # A seed that beam search does not use: version 3 translates exactly as version 2 does.
    assert train("-Sdecode.seed=2") == expected[better]

    client = serve_command(cwd=project)
    with traffic(client, sentences) as logs:
        wait_until_all_get(weak, logs)
        assert "promoted against version 1" in attnmt("promote", "2")
        wait_until_all_get(better, logs)
        assert f"{weak} refused against version 2" in attnmt("promote", "1", succeeds=False)
        assert "demo/3 refused against version 2" in attnmt("promote", succeeds=False)
        assert client.get("/health").json()["version"] == 2
        attnmt("rollback")
        wait_until_all_get(weak, logs)

    for answers in logs:
        assert [version for version, _ in groupby(a[0] for a in answers)] == [weak, better, weak]
        assert all(text == expected[version][sentence] for version, sentence, text in answers)
    assert client.get("/health").json()["status"] == "ok"
    logged = [line.split(maxsplit=2)[2] for line in client.log.read_text().splitlines()]
    assert logged == [f"now serving {better}", f"now serving {weak}"]
