"""The server's memory budget, and how its requests take turns."""

import json
import resource
from concurrent.futures import ThreadPoolExecutor

import pytest

from programs import (
    TINY,
    Server,
    copy_model,
    needs_address_space_limit,
    read_response,
    request_bytes,
    wait_until,
)

COMPLETIONS = "/v1/completions"
SHORT = {"prompt": "0", "max_tokens": 3}


def cached_tokens(server, prompt, **options):
    usage = server.ask(COMPLETIONS, {"prompt": prompt, "max_tokens": 1} | options)["usage"]
    return usage["prompt_tokens_details"]["cached_tokens"]


@pytest.mark.parametrize("name", ["user", "prompt_cache_key", "safety_identifier"])
def test_a_prefix_is_shared_in_blocks_and_only_under_one_key(long_decoder, name):
    start = "a" * 150
    with Server(long_decoder) as server:
        assert cached_tokens(server, start + "cat", **{name: "alice"}) == 0
        for guess in ["cab", "dog"]:
            assert cached_tokens(server, start + guess, **{name: "alice"}) == 128
        assert cached_tokens(server, start + "cat", **{name: "bob"}) == 0
        assert cached_tokens(server, start + "cat") == 0


def test_what_can_never_fit_is_refused_before_any_work(long_decoder):
    with Server(long_decoder, "--memory_mb=1") as server:
        for path, body in [
            (COMPLETIONS, {"prompt": "a", "max_tokens": 8000}),  # For its KV cache.
            (COMPLETIONS, {"prompt": "a", "max_tokens": 99, "n": 8, "logprobs": 20}),
            (COMPLETIONS, {"prompt": "a" * 2000, "n": 128, "echo": True}),
            (COMPLETIONS, {"prompt": ["a"] * 128, "stop": ["b" * 1024] * 16}),
            (COMPLETIONS, {"prompt": "a", "model": "m" * 200_000}),
            ("/predict", {"inputs": ["a" * 200] * 10}),
            ("/tokenize", {"inputs": "a" * 20_000}),
        ]:
            response = server.call(path, body)
            assert response.status == 413 and "--memory_mb" in response.text
        head = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n"
        with server.connect(head + 50 * (b"1000\r\n" + b" " * 4096 + b"\r\n")) as connection:
            assert read_response(connection)[0] == 413
        assert server.metric("input_tokens_total") == server.metric("claimed_bytes") == 0


def test_neighbours_and_embeddings_count_against_the_budget(tmp_path):
    (tmp_path / "long.txt").write_text("".join(f"{i} {'z' * 2000}\n" for i in range(100)))
    flags = [f"--candidates={tmp_path}/long.txt", "--memory_mb=1"]
    with Server(TINY / "bert_sentences", *flags) as server:
        assert len(server.ask("/nearest", {"inputs": ["a"] * 9, "k": 9})["outputs"]) == 9
        assert server.call("/nearest", {"inputs": ["a"] * 9, "k": 99}).status == 413
        assert server.call("/v1/embeddings", {"input": ["a"] * 2048}).status == 413


def test_a_chat_without_max_tokens_ends_where_its_memory_does(long_decoder):
    chat = {"messages": [{"role": "user", "content": "a"}], "temperature": 0}
    with Server(long_decoder, "--memory_mb=1") as server:
        answer = server.ask("/v1/chat/completions", chat)
        assert answer["choices"][0]["finish_reason"] == "length"
        assert 1000 < answer["usage"]["total_tokens"] <= server.metric("cache_bytes") / 128 + 1


def test_a_request_waits_for_memory_and_a_small_one_passes_it(endless):
    hog = request_bytes(COMPLETIONS, {"prompt": "0", "max_tokens": 290_000})
    waiter = request_bytes(COMPLETIONS, {"prompt": "0", "max_tokens": 290_000, "stop": " "})
    with Server(endless, "--memory_mb=64") as server:
        with server.connect(hog):
            wait_until(lambda: server.metric("generating_requests") == 1)
            waiting = server.connect(waiter)
            with server.connect(hog):
                wait_until(lambda: server.metric("requests_waiting_for_memory") == 2)
            wait_until(lambda: server.metric("requests_waiting_for_memory") == 1)
            assert server.ask(COMPLETIONS, SHORT)["usage"]["completion_tokens"] == 3
            assert server.metric("requests_waiting_for_memory") == 1
        with waiting:
            assert json.loads(read_response(waiting)[1])["choices"][0]["finish_reason"] == "stop"
        wait_until(lambda: server.metric("claimed_bytes") == 0)


def test_a_body_waits_for_memory_before_it_is_read(endless):
    sent = request_bytes(COMPLETIONS, SHORT | {"model": "m" * 600_000})
    with Server(endless, "--memory_mb=8") as server, server.connect(sent[:999]) as first:
        wait_until(lambda: server.metric("claimed_bytes") > 600_000)
        with server.connect(sent[:999]) as second:
            wait_until(lambda: server.metric("requests_waiting_for_memory") == 1)
            assert server.ask(COMPLETIONS, SHORT)["usage"]["completion_tokens"] == 3
            for connection in (first, second):
                connection.sendall(sent[999:])
                assert read_response(connection)[0] == 200


def test_texts_are_the_same_when_their_caches_do_not_fit_together(long_decoder):
    def complete(server, letter):
        request = {"prompt": letter * 1000, "max_tokens": 70, "temperature": 1, "seed": 1}
        return server.ask(COMPLETIONS, request)["choices"][0]["text"]

    letters = "abcdefgh"
    with Server(long_decoder, "--memory_mb=1") as server, ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda letter: complete(server, letter), letters))
        assert server.metric("cache_bytes") < 1 << 20
    with Server(long_decoder) as server:
        assert together == [complete(server, letter) for letter in letters]


@pytest.mark.parametrize(
    "long",
    [
        {"prompt": "a", "n": 16, "max_tokens": 8000, "temperature": 0},
        {"prompt": [letter * 8000 for letter in "abcdefghilmnorst"], "max_tokens": 99},
    ],
    ids=["places", "prefill"],
)
def test_a_short_request_does_not_wait_for_long_ones(long_decoder, long, tmp_path):
    # Without its end tokens, the model cannot finish the long request early.
    model = copy_model(long_decoder, tmp_path / "m", generation_config={"suppress_tokens": [0, 2]})
    with Server(model) as server, server.connect(request_bytes(COMPLETIONS, long)):
        wait_until(lambda: server.metric("generating_requests") == 1)
        answer = server.ask(COMPLETIONS, {"prompt": "the cat", "max_tokens": 2})
        assert server.metric("generated_tokens_total") == answer["usage"]["completion_tokens"]


@needs_address_space_limit
def test_an_allocation_that_fails_fails_only_its_own_request(endless):
    with Server(endless, "--threads=1", "--max_tokens=9999999", "--memory_mb=99999") as server:
        server.ask("/predict", {"inputs": [[0, 1]]})
        with server.connect(request_bytes(COMPLETIONS, {"prompt": "0", "max_tokens": 10**6})):
            wait_until(lambda: server.metric("generating_requests") == 1)
            limit = server.status_bytes("VmSize") + (50 << 20)
            resource.prlimit(server.process.pid, resource.RLIMIT_AS, (limit, limit))
            for path, body in [
                ("/predict", {"inputs": [[0] * 100_000]}),  # Its activations.
                ("/predict", {"inputs": [[0]], "other": [[]] * 500_000}),  # Its JSON.
                (COMPLETIONS, {"prompt": "0" + " " * 2_000_000, "n": 128, "echo": True}),
            ]:
                response = server.call(path, body)
                assert response.status != 200 and "out of memory" in response.text
                assert len(server.ask("/predict", {"inputs": [[0, 1]]})["outputs"][0]["next"]) == 2
            assert server.metric("generating_requests") == 1
