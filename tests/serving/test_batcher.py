import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from attnmt.errors import UserError
from attnmt.serving import limits
from attnmt.serving.batcher import Batcher
from attnmt.serving.service import Search


class Watched:
    """The real translator, with its batches recorded and two texts that make it fail."""

    def __init__(self, translator):
        self.translator = translator
        self.batches = []

    def details(self, texts, *options):
        self.batches.append(texts)
        if "refused" in texts:
            raise UserError("not this one")
        for text in texts:
            if text.startswith("crash"):
                raise KeyError(text)
        return self.translator.details(texts, *options)


@pytest.fixture
def watched(translator):
    return Watched(translator)


def all_at_once(requests, batcher=None):
    batcher = batcher or Batcher()

    async def send():
        asked = [batcher.run(search, texts) for search, texts in requests]
        return await asyncio.gather(*asked, return_exceptions=True)

    return asyncio.run(send())


def test_waiting_requests_share_a_batch_if_they_search_alike(watched, translator, sentences):
    plain, wide = Search(watched, "en"), Search(watched, "en", nbest=3)
    requests = [(plain, sentences[:2]), (wide, sentences[2:3]), (plain, sentences[3:4])]
    results = all_at_once(requests)
    assert watched.batches == [sentences[:2] + sentences[3:4], sentences[2:3]]
    assert results == [translator.details(texts, nbest=search.nbest) for search, texts in requests]


def test_a_fault_spares_the_neighbours_and_its_text_is_not_logged(watched, sentences, caplog):
    texts = [sentences[0], "refused", "crash on a secret", sentences[1]]
    first, refused, crashed, last = all_at_once([(Search(watched, "en"), [t]) for t in texts])
    assert first + last == watched.translator.details(sentences[:2])
    assert isinstance(refused, UserError)
    assert crashed.status_code == 500
    assert "KeyError" in caplog.text
    assert "secret" not in caplog.text + crashed.detail


@pytest.mark.parametrize(
    ("text", "room"),
    [
        (" ", limits.MAX_QUEUED_REQUESTS),
        (" " * limits.MAX_CHARACTERS, limits.MAX_QUEUED_CHARACTERS // limits.MAX_CHARACTERS),
    ],
    ids=["requests", "characters"],
)
def test_a_full_queue_refuses_and_then_recovers(watched, text, room):
    batcher = Batcher()
    for _ in range(2):
        *accepted, refused = all_at_once([(Search(watched, "en"), [text])] * (room + 1), batcher)
        assert all(isinstance(results, list) for results in accepted)
        assert (refused.status_code, refused.headers) == (503, {"Retry-After": "1"})
    assert max(len("".join(batch)) for batch in watched.batches) <= limits.MAX_CHARACTERS


def test_shorter_requests_pass_longer_ones_and_a_full_queue_of_them():
    passed = threading.Event()

    def slow(texts):
        assert passed.wait(60)
        return texts

    async def send():
        batcher, longest = Batcher(), [" " * limits.MAX_CHARACTERS]
        waiting = [asyncio.create_task(batcher.run(slow, longest)) for _ in range(11)]
        await asyncio.sleep(0)
        assert await batcher.run(list, ["a" * 5000]) == ["a" * 5000]
        waiting.append(asyncio.create_task(batcher.run(slow, ["a" * 5000])))
        await asyncio.sleep(0)
        assert await batcher.run(list, ["a line"]) == ["a line"]
        passed.set()
        *accepted, refused, _ = await asyncio.gather(*waiting, return_exceptions=True)
        assert (accepted, refused.status_code) == ([longest] * 10, 503)

    asyncio.run(send())


def test_32_clients_get_what_one_gets(client, translator, sentences):
    with ThreadPoolExecutor(32) as clients:
        replies = list(clients.map(client.ask, sentences * 3))
    translations = [reply.json()["translatedText"] for reply in replies]
    assert translations == translator.translate(sentences) * 3
