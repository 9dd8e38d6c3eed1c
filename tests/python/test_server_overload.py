"""Under a cap on its address space, the server outlasts the largest requests from 32 clients.

PADDLE_LITE_LOAD_SECONDS says how long it runs. PADDLE_LITE_LOAD_DECODER and
PADDLE_LITE_LOAD_EMBEDDER name models to use in place of the tiny ones.
"""

import collections
import contextlib
import http.client
import itertools
import os
import re
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from programs import TINY, Server, needs_address_space_limit, request_bytes

SECONDS = float(os.environ.get("PADDLE_LITE_LOAD_SECONDS", "2"))
CAP = 1536 << 20
CLIENTS = 32
PADDING = {"model": "m" * ((16 << 20) - 999)}
QUESTION = {"messages": [{"role": "user", "content": "a"}]}


class Overload:
    """Clients that each send large requests, one after another, until they are stopped."""

    def __init__(self, server, requests):
        self.server = server
        self.requests = [request_bytes(path, body) for path, body in requests]
        self.connections = set()
        self.lock = threading.Lock()
        self.is_stopped = False

    def run_client(self, number):
        statuses = collections.Counter()
        for sent in itertools.islice(itertools.cycle(self.requests), number, None):
            with self.server.connect() as connection:
                connection.settimeout(None)
                with self.lock:
                    if self.is_stopped:
                        break
                    self.connections.add(connection)
                try:
                    statuses[self._exchange(connection, sent)] += 1
                except (OSError, http.client.HTTPException):
                    if not self.is_stopped:
                        raise
        return statuses

    @staticmethod
    def _exchange(connection, sent):
        connection.sendall(sent)
        response = http.client.HTTPResponse(connection)
        response.begin()
        while piece := response.read(1 << 20):
            assert b'"server_error"' not in piece  # A stream's status is sent before it fails.
        return response.status

    def stop(self):
        with self.lock:
            self.is_stopped = True
            for connection in self.connections:
                with contextlib.suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)


def outlast(model, flags, large_requests, ask_small):
    # Each further thread would take some of the cap, and a machine may have many cores.
    one_thread = {"OPENBLAS_NUM_THREADS": "1"}
    with Server(model, "--threads=2", *flags, env=one_thread, address_space=CAP) as server:
        expected = ask_small(server)
        load = Overload(server, large_requests)
        waits = []
        with ThreadPoolExecutor(CLIENTS) as pool:
            clients = pool.map(load.run_client, range(CLIENTS))
            try:
                deadline = time.monotonic() + SECONDS
                while (start := time.monotonic()) < deadline or len(waits) < 3:
                    assert ask_small(server) == expected
                    waits.append(time.monotonic() - start)
                    time.sleep(0.05)
            finally:
                load.stop()
            statuses = sum(clients, collections.Counter())
        print(
            f"large: {dict(statuses)}; small: {len(waits)}, in {max(waits):.2f} s at most;",
            f"budget: {server.metric('memory_budget_bytes') / 2**20:.0f} MiB;",
            f"peak: {server.status_bytes('VmHWM') >> 20} MiB resident,",
            f"{server.status_bytes('VmPeak') >> 20} MiB mapped",
        )
        assert set(statuses) <= {200, 413}
        assert not re.search(r'status="5\d\d"', server.call("/metrics").text)
        assert ask_small(server) == expected


@needs_address_space_limit
def test_a_language_model_outlasts_the_largest_requests(long_decoder):
    chat, completions = "/v1/chat/completions", "/v1/completions"
    greedy = {"temperature": 0}
    ranked = QUESTION | greedy | {"n": 128, "logprobs": True, "top_logprobs": 20}
    long_prompts = [f"{i} " + "a " * 2000 for i in range(72)]
    large = [
        (chat, ranked),
        (chat, ranked | {"max_tokens": 200}),
        (chat, ranked | {"max_tokens": 2300}),
        (chat, QUESTION | greedy | {"n": 32, "stream": True}),
        (completions, {"prompt": long_prompts, "max_tokens": 1}),
        (completions, {"prompt": long_prompts[0], "n": 128, "echo": True}),
        (completions, {"prompt": ["a"] * 128, "stop": ["z" * 1024] * 64, "max_tokens": 2000}),
        (completions, {"prompt": "a", "max_tokens": 2000} | greedy | PADDING),
        (chat, QUESTION | {"max_tokens": 1, "metadata": [[]] * 500_000}),
        ("/tokenize", {"inputs": "a " * 149_000}),
        ("/predict", {"inputs": ["a " * 100] * 1400}),
    ]

    def ask_small(server):
        return server.ask(chat, QUESTION | greedy | {"max_tokens": 2})["choices"]

    outlast(os.environ.get("PADDLE_LITE_LOAD_DECODER", long_decoder), [], large, ask_small)


@needs_address_space_limit
def test_an_embedder_outlasts_the_largest_requests(tmp_path):
    (tmp_path / "long.txt").write_text("".join(f"{i} {'z' * 1000}\n" for i in range(1000)))
    large = [
        ("/nearest", {"inputs": ["a"] * 200, "k": 1000}),
        ("/nearest", {"inputs": ["a"] * 2048, "k": 1000}),
        ("/nearest", {"inputs": ["a"] * 2048, "k": 100}),
        ("/v1/embeddings", {"input": ["cat " * 100] * 2048}),
        ("/v1/embeddings", {"input": "cat " * 200_000}),
        ("/v1/embeddings", {"input": "cat"} | PADDING),
        ("/tokenize", {"inputs": "a " * 290_000}),
    ]

    def ask_small(server):
        return len(server.ask("/v1/embeddings", {"input": "cat"})["data"][0]["embedding"])

    model = os.environ.get("PADDLE_LITE_LOAD_EMBEDDER", TINY / "bert_sentences")
    outlast(model, [f"--candidates={tmp_path}/long.txt"], large, ask_small)
