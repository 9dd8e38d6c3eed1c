"""The server's limits, guards and signals, and clients that behave badly."""

import json
import os
import shutil
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from programs import TINY, TRAINER, Server, read_response, request_bytes, wait_until

ROW = {"inputs": ["lost card"]}
NO_LIMIT = f"--max_tokens={2**31 - 1}"
FOREVER = request_bytes("/v1/completions", {"prompt": "0", "max_tokens": 10**6})


@pytest.fixture(scope="module")
def server(classifier):
    with Server(classifier, "--max_body_mb=1", "--max_tokens=5000") as running:
        yield running


def status_of(server, sent):
    with server.connect(sent) as connection:
        return read_response(connection)[0]


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        (b"GET /health HTTP/1.0\r\n\r\n", 200),
        (b"\r\nGET /health?a=1 HTTP/1.1\r\nhost: LOCALHOST:1\r\n\r\n", 200),
        (b"GET /health HTTP/1.1\r\nHost: [::1]:8080\r\n\r\n", 200),
        (b"GET /health HTTP/1.1\r\nHost: localhost.example\r\n\r\n", 403),
        (b"GET /health HTTP/1.1\r\nHost: 127.0.0.1.example\r\n\r\n", 403),
        (b"GET /health HTTP/1.1\r\n\r\n", 400),
        (b"GET /health HTTP/1.1\r\nHost: localhost\r\nHost: example\r\n\r\n", 400),
        (b"GET /../model.safetensors HTTP/1.1\r\nHost: localhost\r\n\r\n", 404),
        (b"GET /predict HTTP/1.1\r\nHost: localhost\r\n\r\n", 405),
        (b"\x16\x03\x01 hello\r\n\r\n", 400),
        (b"GET /health HTTP/1.1\r\nA: " + b"a" * 20_000, 431),
        (b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2000000\r\n\r\n", 413),
        (b"POST /predict HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: gzip\r\n\r\n", 400),
        (request_bytes("/predict", ROW, "Transfer-Encoding: chunked\r\n"), 400),
        (request_bytes("/predict", ROW, "Content-Encoding: gzip\r\n"), 415),
        (request_bytes("/predict", ROW, "Origin: https://example.com\r\n"), 403),
        (request_bytes("/predict", ROW, "Origin: null\r\n"), 403),
        (request_bytes("/predict", ROW, "Origin: http://localhost\r\n"), 200),
    ],
    ids=lambda value: repr(value)[:70],
)
def test_a_request_gets_its_status(server, sent, status):
    assert status_of(server, sent) == status


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        (b"{", 400, "expected a JSON object"),
        (b'{"inputs": ["\xff"]}', 400, "expected a JSON object"),
        (b"[" * 100_000, 400, "nested at most"),
        ({}, 400, 'lacks "inputs"'),
        (ROW | {"input": 1}, 400, 'no parameter "input"'),
        ({"inputs": [None]}, 400, "input 0"),
        ({"inputs": ["a"] * 2049}, 413, "at most 2048"),
        ({"inputs": ["card " * 6000]}, 413, "at most 5000 tokens"),
        ({"inputs": ["a" * 200_000]}, 413, "bytes of text"),
        (b" " * 4_000_000, 413, "--max_body_mb"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_body_is_named(server, body, status, message):
    response = server.call("/predict", body)
    assert response.status == status and message in response.json["error"]["message"]


def test_a_body_may_come_in_chunks_after_a_continue(server):
    head = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n"
    with server.connect(head + b"Expect: 100-continue\r\n\r\n") as connection:
        assert connection.recv(99) == b"HTTP/1.1 100 Continue\r\n\r\n"
        for byte in json.dumps(ROW).encode():
            connection.sendall(b"1\r\n%c\r\n" % byte)
        connection.sendall(b"0\r\n\r\n")
        assert json.loads(read_response(connection)[1]) == server.ask("/predict", ROW)


def test_pipelined_requests_are_answered_in_order(server):
    last = b"HEAD /health HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"
    sent = (request_bytes("/predict", ROW) + request_bytes("/predict", {})) * 200 + last
    with server.connect(sent) as connection, connection.makefile("rb") as stream:
        answers = stream.read().split(b"HTTP/1.1 ")[1:]
    assert [int(answer[:3]) for answer in answers] == [200, 400] * 200 + [200]
    assert answers[-1].endswith(b"\r\n\r\n")


def test_a_slow_client_is_timed_out(classifier):
    with Server(classifier, "--client_timeout=0.3") as server:
        for sent in [b"", b"GET /hea", request_bytes("/predict", ROW)[:-1]]:
            assert status_of(server, sent) == 408
        with server.connect(request_bytes("/predict", ROW)) as idle:
            assert read_response(idle)[0] == 200
            assert idle.recv(1) == b""


def test_a_client_that_does_not_read_is_dropped(endless):
    stream = {"prompt": "0", "max_tokens": 10**6, "stream": True}
    with (
        Server(endless, NO_LIMIT, "--client_timeout=0.3") as server,
        server.connect(request_bytes("/v1/completions", stream)),
    ):
        wait_until(lambda: server.metric('requests_total{route="/v1/completions",status="499"}'))


def test_connections_have_a_limit(classifier):
    with Server(classifier, "--max_connections=2") as server:
        with server.connect(), server.connect():
            response = server.call("/health")
            assert (response.status, response.headers["Retry-After"]) == (429, "1")
        wait_until(lambda: server.call("/health").status == 200)


def test_a_client_that_leaves_frees_the_queue_and_stops_its_work(endless):
    short = {"prompt": "0", "max_tokens": 3}
    with Server(endless, NO_LIMIT, "--max_queue=2") as server:
        with server.connect(FOREVER):
            wait_until(lambda: server.metric("generating_requests") == 1)
            assert server.ask("/v1/completions", short)["usage"]["completion_tokens"] == 3
            with server.connect(FOREVER):
                wait_until(lambda: server.metric("generating_requests") == 2)
                assert server.call("/v1/completions", short).status == 429
                assert server.call("/health").status == 200
        wait_until(lambda: server.metric("generating_requests") == 0)
        assert server.metric("queued_requests") == 0


def test_a_request_for_many_texts_does_not_hold_up_others(endless):
    many = request_bytes("/v1/completions", {"prompt": "0", "max_tokens": 200, "n": 128})
    with Server(endless, "--batch_size=2") as server, server.connect(many):
        wait_until(lambda: server.metric("generating_requests") == 1)
        assert server.ask("/v1/completions", {"prompt": "0"})["usage"]["completion_tokens"] == 16
        assert server.metric("generating_requests") >= 1


def test_the_rows_that_wait_have_few_sets_of_options(endless):
    with Server(endless, NO_LIMIT, "--threads=1") as server:
        busy = server.connect(request_bytes("/predict", {"inputs": [[0] * 20_000]}))
        wait_until(lambda: server.metric("input_tokens_total") > 0)
        bodies = [{"inputs": [[1]], "k": k} for k in range(1, 41)]
        statuses = set()
        for connection in [busy, *(server.connect(request_bytes("/predict", b)) for b in bodies)]:
            with connection:
                statuses.add(read_response(connection)[0])
        assert statuses == {200, 429}
        server.ask("/predict", bodies[-1])


def test_rows_that_arrive_together_share_a_batch(endless):
    with Server(endless, NO_LIMIT, "--threads=1") as server:
        # While the model reads the long row, the others gather.
        busy = server.connect(request_bytes("/predict", {"inputs": [[0] * 20_000]}))
        wait_until(lambda: server.metric("input_tokens_total") > 0)
        waiting = [server.connect(request_bytes("/predict", {"inputs": [[1]]})) for _ in range(20)]
        for connection in [busy, *waiting]:
            with connection:
                assert read_response(connection)[0] == 200
        assert server.metric("batches_total") < server.metric("rows_total") == 21


@pytest.mark.parametrize("source", ["file", "environment"])
def test_an_api_key_guards_all_but_health_and_the_page(classifier, tmp_path, source):
    (tmp_path / "key").write_bytes(b"\xef\xbb\xbfsesame\r\n")
    flags = [f"--api_key_file={tmp_path}/key"] if source == "file" else []
    with Server(
        classifier, *flags, env={} if flags else {"PADDLE_LITE_API_KEY": "sesame"}
    ) as server:
        for given in ["", "Bearer ", "Bearer sesam", "Bearer sesamesesame", "Basic sesame"]:
            response = server.call("/predict", ROW, {"Authorization": given})
            assert (response.status, response.json["error"]["code"]) == (401, "invalid_api_key")
        assert server.call("/predict", ROW, {"Authorization": "bearer sesame"}).status == 200
        statuses = [server.call(path).status for path in ["/", "/health", "/metrics", "/info"]]
        assert statuses == [200, 200, 401, 401]


def test_other_hosts_can_be_allowed(classifier):
    with Server(classifier, "--allowed_hosts=models.example") as server:
        assert server.call("/health", headers={"Host": "Models.example:443"}).status == 200


def test_a_server_that_cannot_start_says_why(server, classifier, tmp_path):
    (tmp_path / "empty").write_text("\n")
    for flag, message in [
        (f"--port={server.port}", "cannot listen"),
        (f"--api_key_file={tmp_path}/empty", "expected an API key"),
        ("--max_queue=0", "--max_queue should be 1 to"),
        ("--layers=none", '"none"'),
    ]:
        port = [] if flag.startswith("--port") else ["--port=0"]
        command = [TRAINER, "serve", f"--model={classifier}", *port, flag]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60)
        assert done.returncode == 1 and message in done.stderr


def test_sigterm_lets_a_running_request_finish(endless):
    with Server(endless) as server, server.connect() as idle:
        request = request_bytes("/v1/completions", {"prompt": "0", "max_tokens": 5000})
        with server.connect(request) as running:
            wait_until(lambda: server.metric("input_tokens_total") > 0)
            server.process.terminate()
            assert json.loads(read_response(running)[1])["usage"]["completion_tokens"] == 5000
        assert idle.recv(1) == b""
        assert server.process.wait(60) == 0


def test_a_second_signal_drops_the_running_requests(endless):
    with Server(endless, NO_LIMIT) as server, server.connect(FOREVER), server.connect() as idle:
        wait_until(lambda: server.metric("generating_requests") == 1)
        server.process.terminate()
        assert idle.recv(1) == b""
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(60) == 0


def test_sighup_replaces_the_model_and_loses_no_request(classifier, tmp_path):
    path, staged = tmp_path / "served.safetensors", tmp_path / "staged.safetensors"
    shutil.copy(classifier, path)
    is_over = threading.Event()

    def reload_and_wait_for(counter):
        staged.rename(path)
        server.process.send_signal(signal.SIGHUP)
        wait_until(lambda: server.metric(counter) == 1)

    def ask_until_over():
        fields = []
        while not is_over.is_set():
            fields += server.ask("/predict", ROW)["outputs"][0]
        return fields

    with Server(path) as server, ThreadPoolExecutor(4) as pool:
        clients = [pool.submit(ask_until_over) for _ in range(4)]
        try:
            staged.write_text("This is no model.")
            reload_and_wait_for("failed_reloads_total")
            assert "category" in server.ask("/predict", ROW)["outputs"][0]
            subprocess.run(
                [TRAINER, "export", f"--model={TINY}/bert", f"--output={staged}"], check=True
            )
            reload_and_wait_for("reloads_total")
            assert "label" in server.ask("/predict", ROW)["outputs"][0]
        finally:
            is_over.set()
        for client in clients:
            assert client.result() == sorted(client.result())  # "category", and then "label".


def test_sighup_while_the_model_loads_is_kept_for_later(classifier, tmp_path):
    # The server cannot finish loading before someone writes the candidates into this pipe.
    pipe = tmp_path / "candidates.txt"
    os.mkfifo(pipe)
    command = [TRAINER, "serve", f"--model={classifier}", "--port=0", f"--candidates={pipe}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            with pipe.open("w") as candidates:
                (tmp_path / "new.txt").write_text("the rate\n")
                (tmp_path / "new.txt").rename(pipe)
                process.send_signal(signal.SIGHUP)
                candidates.write("lost card\n")
            assert process.stdout.readline().startswith(b"Serving at")
            assert any(b"reloaded the model" in line for line in process.stderr)
        finally:
            process.kill()
