import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from attnmt.common.pairs import read_pairs
from attnmt.corpus import fetch
from attnmt.corpus.clean import clean_and_split
from attnmt.corpus.config import SPLITS, CleanConfig, CorpusConfig
from attnmt.corpus.gather import gather
from attnmt.corpus.read import read_sources
from attnmt.corpus.tally import Tally


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ATTNMT_MIRROR", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(fetch, "PAUSE_SECONDS", 0)


@pytest.fixture
def save():
    """Write text, bytes or a list of rows to a file, and return its name."""

    def write(name, content):
        if isinstance(content, list):
            content = "".join("\t".join(row) + "\n" for row in content)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return write


@pytest.fixture
def case():
    """The path of a file in cases/: small model-written inputs that were once misread."""
    return lambda name: str(Path(__file__).parent / "cases" / name)


@pytest.fixture
def read():
    """The (English, Spanish) pairs of a source, and the skipped lines by reason."""

    def run(source, direction=("en", "es"), **settings):
        tally = Tally()
        sources = CorpusConfig(source=source, **settings).sources("train")
        pairs = [pair[:2] for _, _, pair in read_sources(sources, [direction], tally)]
        return pairs, {reason: list(lines) for (_, reason), lines in tally.skipped.items()}

    return run


@pytest.fixture
def stages():
    """Run download and clean; return the splits, and the counts under "counts"."""

    def run(clean=None, **corpus):
        config, raw, out = CorpusConfig(**corpus), Path("data/raw"), Path("data/clean")
        gather(config, raw, Path.cwd())
        cleaned = clean_and_split(config, CleanConfig(**clean or {}), raw)
        cleaned.write(out)
        cleaned.tally.write(Path("skipped.tsv"))
        splits = {name: list(read_pairs(out / f"{name}.tsv")) for name in SPLITS}
        return splits | {"counts": json.loads(json.dumps(cleaned.counts))}

    return run


class Handler(BaseHTTPRequestHandler):
    """Gives the server's `answers` in turn, and the last for ever: (status, body, length)."""

    def do_GET(self):
        answers = self.server.answers[self.path]
        status, body, length = answers.pop(0) if len(answers) > 1 else answers[0]
        self.server.requests.append(self.headers)
        self.send_response(status)
        if length is not None:
            self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.answers, running.requests = {}, []

        def offer(name, *answers):
            whole = [(200, a, len(a)) if isinstance(a, bytes) else a for a in answers]
            running.answers[f"/{name}"] = whole
            return f"http://127.0.0.1:{running.server_port}/{name}"

        running.offer = offer
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()
