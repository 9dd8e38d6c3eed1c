"""Runs paddle_trainer and its server, as a user would."""

import http.client
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import openai
import pytest

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"
TINY = ROOT / "tests/published/tiny"
DECODER = ROOT / "tests/published/tiny_decoders/qwen2"
# Such as one with sanitizers.
TRAINER = Path(os.environ.get("PADDLE_LITE_BIN_DIR", ROOT / "build/bin")) / "paddle_trainer"

needs_address_space_limit = pytest.mark.skipif(
    TRAINER.exists() and re.search(rb"__[at]san_init", TRAINER.read_bytes()) is not None,
    reason="a sanitizer maps terabytes, so its address space cannot be limited",
)


def copy_model(source, folder, **files):
    """A copy of a published model, with some keys of its JSON files replaced."""
    shutil.copytree(source, folder)
    for stem, keys in files.items():
        path = folder / f"{stem}.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | keys))
    return folder


def trainer(*arguments, rows=()):
    """The JSON lines that a command prints, given `rows` on its standard input."""
    lines = "".join(json.dumps(row) + "\n" for row in rows)
    done = subprocess.run([TRAINER, *arguments], input=lines, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]


def predict(model, rows, *flags):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rows.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return trainer("predict", f"--model={model}", f"--input={path}", *flags)


def generate(model, *flags):
    return trainer("generate", f"--model={model}", "--greedy", "--json", *flags)[-1]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)


def request_bytes(path, body, headers=""):
    data = json.dumps(body)
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(data)}\r\n{headers}"
    return f"{head}\r\n{data}".encode()


def read_response(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return response.status, response.read()


class Server:
    """A server on a free port of the loopback. Leaving it checks that it ends well."""

    def __init__(self, model, *flags, env=None, address_space=None):
        command = [TRAINER, "serve", f"--model={model}", "--port=0", "--json", *flags]
        if address_space:
            command = ["prlimit", f"--as={address_space}", *command]
        self.process = subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, env=os.environ | (env or {})
        )
        self.url = json.loads(self.process.stdout.readline())["url"]
        self.port = int(self.url.rpartition(":")[2])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGTERM)
        try:
            assert self.process.wait(60) == 0
        finally:
            self.process.kill()
            self.process.stdout.close()

    def call(self, path, body=None, headers=None, method=None):
        """The response, with its `text`, and its `json` if it is that."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        data = body if body is None or isinstance(body, bytes) else json.dumps(body)
        connection.request(method or ("GET" if body is None else "POST"), path, data, headers or {})
        response = connection.getresponse()
        response.text = response.read().decode()
        connection.close()
        if response.text and response.headers["Content-Type"] == "application/json":
            response.json = json.loads(response.text)
        return response

    def ask(self, path, body=None):
        response = self.call(path, body)
        assert response.status == 200, response.text
        return response.json

    def client(self):
        return openai.OpenAI(base_url=f"{self.url}/v1", api_key="unused", max_retries=0)

    def connect(self, sent=b""):
        connection = socket.create_connection(("127.0.0.1", self.port), timeout=60)
        connection.sendall(sent)
        return connection

    def status_bytes(self, field):
        """One of the kernel's figures for the process's memory, such as VmRSS."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(rf"{field}:\s+(\d+)", status)[1]) << 10

    def metric(self, name):
        text = self.call("/metrics").text
        found = re.search(rf"^paddle_lite_{re.escape(name)} (.*)$", text, re.MULTILINE)
        return float(found[1]) if found else 0
