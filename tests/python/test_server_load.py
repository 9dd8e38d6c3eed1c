"""Good clients get right answers while others misbehave, and the server's memory does not grow.

PADDLE_LITE_LOAD_SECONDS says how long it runs. Memory is judged only in a run of a minute or more.
"""

import contextlib
import json
import os
import random
import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor

from programs import DECODER, TINY, Server, read_response, request_bytes

SECONDS = float(os.environ.get("PADDLE_LITE_LOAD_SECONDS", "4"))
TEXTS = [f"the cat {'sat on the mat ' * i}" for i in range(6)]


def chat_request(text, **options):
    messages = [{"role": "user", "content": text}]
    return {"messages": messages, "temperature": 0, "max_tokens": 20} | options


def embedding(server, text):
    return server.ask("/v1/embeddings", {"input": text})["data"][0]["embedding"]


def answer(server, text):
    return server.ask("/v1/chat/completions", chat_request(text))["choices"][0]["message"][
        "content"
    ]


class Clients:
    """Each public method is one kind of client."""

    def __init__(self, encoder, decoder):
        self.encoder, self.decoder = encoder, decoder
        self.vectors = {text: embedding(encoder, text) for text in TEXTS}
        self.answers = {text: answer(decoder, text) for text in TEXTS}

    def _any_request(self, rng):
        text = rng.choice(TEXTS)
        stream = chat_request(text, stream=rng.random() < 0.5, max_tokens=99, n=4)
        return rng.choice(
            [
                (self.encoder, request_bytes("/v1/embeddings", {"input": [text] * 200})),
                (self.decoder, request_bytes("/v1/chat/completions", stream)),
            ]
        )

    def embed(self, rng):
        texts = rng.choices(TEXTS, k=rng.choice([1, 1, 5, 100]))
        data = self.encoder.ask("/v1/embeddings", {"input": texts})["data"]
        assert [item["embedding"] for item in data] == [self.vectors[text] for text in texts]

    def chat(self, rng):
        text = rng.choice(TEXTS)
        assert answer(self.decoder, text) == self.answers[text]

    def stream(self, rng):
        text = rng.choice(TEXTS)
        response = self.decoder.call("/v1/chat/completions", chat_request(text, stream=True))
        *events, done = re.findall("^data: (.*)$", response.text, re.MULTILINE)
        pieces = [json.loads(event)["choices"][0]["delta"].get("content", "") for event in events]
        assert ("".join(pieces), done) == (self.answers[text], "[DONE]")

    def garble(self, rng):
        server, sent = self._any_request(rng)
        garbled = bytearray(sent)
        for _ in range(3):
            garbled[rng.randrange(min(len(sent), 200))] = rng.randrange(256)
        with server.connect(garbled) as connection:
            assert read_response(connection)[0] in (200, 400, 403, 404, 405, 408)

    def dawdle(self, rng):
        server, sent = self._any_request(rng)
        with server.connect(sent[: rng.randrange(len(sent))]) as connection:
            assert read_response(connection)[0] == 408

    def hang_up(self, rng):
        server, sent = self._any_request(rng)
        with server.connect(sent[: rng.choice([len(sent), rng.randrange(len(sent))])]):
            time.sleep(rng.random() / 200)

    def reload(self, rng):
        rng.choice([self.encoder, self.decoder]).process.send_signal(signal.SIGHUP)
        time.sleep(1)


def test_mixed_load():
    with contextlib.ExitStack() as stack:
        servers = [
            stack.enter_context(Server(model, "--client_timeout=1"))
            for model in (TINY / "bert_sentences", DECODER)
        ]
        clients = Clients(*servers)
        kinds = 2 * ["embed", "chat", "stream", "garble", "dawdle", "hang_up"] + ["reload"]
        deadline = time.monotonic() + SECONDS

        def repeat(number):
            rng, count = random.Random(number), 0
            while time.monotonic() < deadline:
                getattr(clients, kinds[number])(rng)
                count += 1
                time.sleep(rng.random() / 10)
            return count

        with ThreadPoolExecutor(len(kinds)) as pool:
            counts = pool.map(repeat, range(len(kinds)))
            memory = []
            for _ in range(10):
                time.sleep(SECONDS / 10)
                memory.append([server.status_bytes("VmRSS") / 2**20 for server in servers])
            print(f"{sum(counts)} requests; MiB at each tenth of the run: {memory}")
        if SECONDS >= 60:
            for samples in zip(*memory, strict=True):
                assert min(samples[-3:]) <= max(samples[:3]) + 2
