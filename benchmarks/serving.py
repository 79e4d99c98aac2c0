"""Throughput of `attnmt serve`, and how long one line waits behind abandoned requests.

    python benchmarks/serving.py MODEL SENTENCES_FILE

The clients share the machine with the server, so they speak just enough HTTP to cost little.
"""

import argparse
import asyncio
import json
import os
import statistics
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path
from random import Random

import uvloop

from attnmt import Translator, UserError
from attnmt.errors import clean_exit
from attnmt.serving.access import KEY_VARIABLE
from attnmt.serving.limits import MAX_CHARACTERS, MAX_TEXTS

CLIENTS = 32
ABANDONED, LONG_CHARACTERS = 6, 99_000

Exchange = tuple[bytes, list[str]]  # A request, and the translations that it must get.


def exchange(translator: Translator, sentences: list[str], expected: list[str]) -> Exchange:
    source, target = translator.bundle.directions[0]
    body = json.dumps({"q": sentences, "source": source, "target": target}).encode()
    head = "POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body, expected


async def ask(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, asked: Exchange) -> int:
    """Send a request, check its reply, and count its texts."""
    request, expected = asked
    writer.write(request)
    head = await reader.readuntil(b"\r\n\r\n")
    length = int(head.partition(b"content-length:")[2].partition(b"\r\n")[0])
    reply = json.loads(await reader.readexactly(length))
    if reply.get("translatedText") != expected:
        raise UserError(f"expected {expected!r:.200}, but the server sent {reply!r:.200}")
    return len(expected)


async def latency(port: int, asked: Exchange) -> float:
    start = time.perf_counter()
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    await ask(reader, writer, asked)
    writer.close()
    return time.perf_counter() - start


async def behind_abandoned(port: int, long: Exchange, line: Exchange) -> tuple[float, float]:
    """The seconds of a long request alone, and of a line once six such have been abandoned."""
    alone = await latency(port, long)
    writers = [(await asyncio.open_connection("127.0.0.1", port))[1] for _ in range(ABANDONED)]
    for writer in writers:
        writer.write(long[0])
        await writer.drain()
    await asyncio.sleep(alone / 10)  # The first of them is under way by then.
    for writer in writers:
        writer.close()
    waited = await latency(port, line)
    await latency(port, long)  # Nothing is left running after this.
    return alone, waited


async def throughput(port: int, exchanges: list[Exchange], clients: int, seconds: float) -> float:
    """Sentences a second, when each client sends a request as soon as it has its last reply."""
    waiting = cycle(exchanges)
    start = time.perf_counter()

    async def client() -> int:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        translated = 0
        while time.perf_counter() - start < seconds:
            translated += await ask(reader, writer, next(waiting))
        writer.close()
        return translated

    counts = await asyncio.gather(*(client() for _ in range(clients)))
    return sum(counts) / (time.perf_counter() - start)


def measure(args: argparse.Namespace, port: int) -> None:
    lines = args.sentences.read_text(encoding="utf-8-sig").split("\n")
    sentences = [line for line in lines if line.strip()][:MAX_TEXTS]
    if not sentences:
        raise UserError(f"{args.sentences} holds no sentences")
    # One client gets through fewer of them than 32 do, and a file may be sorted by length.
    Random(1).shuffle(sentences)
    translator = Translator(args.model)
    target = translator.bundle.directions[0][1]
    expected = translator.translate(sentences, to=target)
    singles = [exchange(translator, [s], [e]) for s, e in zip(sentences, expected, strict=True)]
    size = len(sentences)
    while sum(map(len, sentences[:size])) > MAX_CHARACTERS:
        size -= 1
    bulk = [exchange(translator, sentences[:size], expected[:size])]

    def in_python() -> float:
        start = time.perf_counter()
        translator.translate(sentences[:size], to=target)
        return size / (time.perf_counter() - start)

    ways = {
        "1 client": lambda: uvloop.run(throughput(port, singles, 1, args.seconds)),
        f"{CLIENTS} clients": lambda: uvloop.run(throughput(port, singles, CLIENTS, args.seconds)),
        f"list of {size}": lambda: uvloop.run(throughput(port, bulk, 1, args.seconds)),
        "that list in Python": in_python,
    }
    # The ways take turns, so that a slow spell of the machine falls on all of them.
    rounds = [{name: way() for name, way in ways.items()} for _ in range(args.repeats)]
    rates = {name: [each[name] for each in rounds] for name in ways}
    for name, runs in rates.items():
        spread = f"({min(runs):,.0f} to {max(runs):,.0f})"
        print(f"{name:<22}{statistics.median(runs):>8,.0f} sentences/s  {spread}")
    one, many, listed, python = map(statistics.median, rates.values())
    print(f"{CLIENTS} clients / 1 client: {many / one:.1f}x")
    print(f"list over HTTP / in Python: {listed / python:.2f}x")

    text = [" ".join(islice(cycle(sentences), LONG_CHARACTERS))[:LONG_CHARACTERS]]
    long = exchange(translator, text, translator.translate(text, to=target))
    lines = islice(cycle(singles), args.repeats)
    times = [uvloop.run(behind_abandoned(port, long, line)) for line in lines]
    alone, waited = map(statistics.median, zip(*times, strict=True))
    worst = max(line / whole for whole, line in times)
    print(f"a text of {LONG_CHARACTERS:,} characters: {alone:.2f} s")
    print(f"a line behind {ABANDONED} abandoned ones: {waited:.3f} s (at worst {worst:.2f} of one)")
    print("Every reply equalled attnmt.Translator's translation.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model", help="a model folder or a registered version")
    parser.add_argument("sentences", type=Path, help="source sentences, one a line")
    parser.add_argument("--seconds", type=float, default=3, help="of each measurement")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()

    command = [sys.executable, "-m", "attnmt", "serve", "--model", args.model, "--port", "0"]
    environment = {**os.environ, KEY_VARIABLE: ""}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as server:
        try:
            assert server.stdout
            announcement = server.stdout.readline()
            if not announcement:
                raise UserError("the server did not start")
            measure(args, int(announcement.rpartition(b":")[2]))
        finally:
            server.terminate()


if __name__ == "__main__":
    with clean_exit():
        main()
