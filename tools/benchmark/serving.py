#!/usr/bin/env python3
"""Times the server on loopback, beside `predict` and a server in Python. It needs wrk."""

import argparse
import csv
import json
import random
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

from harness import HERE, MINILM, SMOLLM, Ratios, make_parser, output_of, take_turns
from published import ours, write_rows

CLIENTS = 32
CHAT_CLIENTS = 8
ANSWER_TOKENS = 64
WRK_SCRIPT = """
local bodies, sent = {}, 0
for line in io.lines("bodies.jsonl") do bodies[#bodies + 1] = line end
function request()
  sent = sent + 1
  local headers = {["Content-Type"] = "application/json"}
  return wrk.format("POST", nil, headers, bodies[sent % #bodies + 1])
end
function done(summary, latency)
  print(summary.errors.status + summary.errors.timeout, 1e6 * summary.requests / summary.duration,
        latency:percentile(50) / 1000, latency:percentile(99) / 1000)
end
"""


@contextmanager
def listening(*command: object) -> Iterator[str]:
    """Runs a server that takes --port and has /health, and gives its URL."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    arguments = [*map(str, command), "--port", str(port)]
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL) as server:
        try:
            while not is_ready(url):
                if server.poll() is not None:
                    raise SystemExit(f"{command[0]} did not start")
                time.sleep(0.1)
            yield url
        finally:
            server.terminate()


def is_ready(url: str) -> bool:
    try:
        with urllib.request.urlopen(f"{url}/health"):
            return True
    except OSError:
        return False


def embed_under_load(url: str, folder: Path, seconds: int) -> list[float]:
    """Texts a second, and the median and 99th percentile of the latency in milliseconds."""
    command = ["wrk", "-t1", f"-c{CLIENTS}", f"-d{seconds}s", "--timeout=30s", "-s", "load.lua"]
    output = output_of(*command, f"{url}/v1/embeddings", cwd=folder)
    errors, *figures = map(float, output.splitlines()[-1].split())
    if errors:
        raise SystemExit(output)
    return figures


def compare_embedding(options: argparse.Namespace, folder: Path, texts: list[str]) -> None:
    write_rows(folder / "encode.csv", ((text, "") for text in texts))
    write_rows(folder / "one.csv", [(texts[0], "")])
    (folder / "bodies.jsonl").write_text("".join(json.dumps({"input": t}) + "\n" for t in texts))
    (folder / "load.lua").write_text(WRK_SCRIPT)
    model = folder / "minilm.safetensors"
    output_of(options.trainer, "export", f"--model=hf:{MINILM}", f"--output={model}")
    with (
        listening(options.trainer, "serve", f"--model={model}", "--threads=2") as own,
        listening(options.python, HERE / "serving_peer.py") as peer,
    ):
        for url in (own, peer):
            embed_under_load(url, folder, seconds=1)
        timers = {
            "predict": lambda: [1000 * len(texts) / ours("encode", options.trainer, folder).ms],
            "serve": lambda: embed_under_load(own, folder, options.seconds),
            "FastAPI": lambda: embed_under_load(peer, folder, options.seconds),
        }
        runs = take_turns(timers, options.rounds)
    for who, rounds in runs.items():
        rate, *latencies = map(median, zip(*rounds, strict=True))
        ratios = Ratios((each[0] for each in runs["serve"]), (each[0] for each in rounds))
        shown = (f" {p} {ms:.0f} ms" for p, ms in zip(["p50", "p99"], latencies, strict=False))
        print(f"{who:8} {rate:5.0f} texts/s; serve is {ratios}", *shown)


def chat_tokens_a_second(url: str, clients: int, texts: Iterator[str], seconds: int) -> float:
    start = time.perf_counter()

    def talk(_client: int) -> int:
        tokens = 0
        while time.perf_counter() < start + seconds:
            messages = [{"role": "user", "content": next(texts)}]
            body = json.dumps({"messages": messages, "max_tokens": ANSWER_TOKENS}).encode()
            with urllib.request.urlopen(f"{url}/v1/chat/completions", body) as response:
                tokens += json.load(response)["usage"]["completion_tokens"]
        return tokens

    with ThreadPoolExecutor(clients) as pool:
        return sum(pool.map(talk, range(clients))) / (time.perf_counter() - start)


def compare_chat(options: argparse.Namespace, texts: Iterator[str]) -> None:
    with listening(options.trainer, "serve", f"--model=hf:{SMOLLM}", "--threads=2") as url:
        rate = partial(chat_tokens_a_second, url, texts=texts, seconds=options.seconds)
        timers = {"one": partial(rate, 1), "many": partial(rate, CHAT_CLIENTS)}
        one, many = take_turns(timers, options.rounds).values()
    print(
        f"chat: one client {median(one):.0f} tokens/s, {CHAT_CLIENTS} clients {median(many):.0f};"
        f" {Ratios(many, one)}"
    )


def main() -> None:
    parser = make_parser(__doc__, rounds=3, needs_python=True)
    parser.add_argument("jobs", nargs="*", default=["embed", "chat"], help="embed chat")
    parser.add_argument("--texts", type=Path, required=True, help="CSV with the column text")
    parser.add_argument("--seconds", type=int, default=10)
    options = parser.parse_args()
    with options.texts.open(newline="", encoding="utf-8") as file:
        texts = [row["text"] for row in csv.DictReader(file)]
    random.Random(1).shuffle(texts)
    if "embed" in options.jobs:
        with tempfile.TemporaryDirectory() as folder:
            compare_embedding(options, Path(folder), texts)
    if "chat" in options.jobs:
        compare_chat(options, iter(texts))


if __name__ == "__main__":
    main()
