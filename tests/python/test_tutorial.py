"""Runs the commands of docs/tutorial.md, and compares their output with what the page shows."""

import contextlib
import os
import re
import shlex
import subprocess

import pytest

from programs import ROOT, TRAINER, Server

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
NUMBER = re.compile(r"\d+(?:\.\d+)?")
PAGE_ADDRESS = "localhost:8080"


def run_shell(script):
    env = os.environ | {"PATH": f"{TRAINER.parent}:{os.environ['PATH']}", "no_proxy": "*"}
    done = subprocess.run(["bash", "-ec", script], env=env, capture_output=True, text=True)
    assert done.returncode == 0, f"{script}\n{done.stderr}"
    return done.stdout


def numbers_in(line):
    return [float(number) for number in NUMBER.findall(line)]


def assert_begins_as_shown(output, shown):
    lines = shown.splitlines()
    for line, shown_line in zip(output.splitlines()[: len(lines)], lines, strict=True):
        assert NUMBER.sub("N", line) == NUMBER.sub("N", shown_line)
        # Training rounds differently on each processor, which moves errors more than predictions.
        tolerance = 0.25 if shown_line.startswith("test loss") else 0.03
        assert numbers_in(line) == pytest.approx(numbers_in(shown_line), rel=tolerance, abs=0.001)


def test_the_tutorial_gives_the_answers_that_it_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    server, output = None, ""
    with contextlib.ExitStack() as stack:
        for language, code in BLOCK.findall((ROOT / "docs/tutorial.md").read_text()):
            if language == "text":
                assert_begins_as_shown(output, code)
            elif code.startswith("paddle_trainer serve"):
                model, *flags = shlex.split(code)[2:]
                server = stack.enter_context(Server(model.removeprefix("--model="), *flags))
            elif PAGE_ADDRESS in code:
                output = run_shell(code.replace(PAGE_ADDRESS, f"127.0.0.1:{server.port}"))
            elif language == "sh":
                output = run_shell(code)
    assert output.startswith('{"outputs":'), "the page should end with the server's answer"
    for name in ["run/config.prototxt", "run/learning_curve.svg", "report.html"]:
        assert (tmp_path / name).exists()
