"""The program paddle_trainer, which the package carries."""

import json
import os
import subprocess
import sys
from pathlib import Path

from paddle_lite._native import Error

PROGRAM = Path(__file__).parent / "bin" / "paddle_trainer"


def main() -> None:
    os.execv(PROGRAM, ["paddle_trainer", *sys.argv[1:]])


def fetch_model(name: str) -> str:
    """The folder of a model `hf:ORG/NAME`, which is downloaded if need be; any other name as it is.

    The download has a process of its own, so Ctrl-C stops it, and its libcurl and OpenSSL cannot
    clash with those that Python has loaded.
    """
    if not name.startswith("hf:"):
        return name
    command = [str(PROGRAM), "download", f"--model={name}", "--noverify", "--json"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as download:
        assert download.stdout and download.stderr
        try:
            for line in download.stderr:
                if line.startswith("error: "):
                    raise Error((line.removeprefix("error: ") + download.stderr.read()).strip())
                print(line, end="", file=sys.stderr)
        except KeyboardInterrupt:
            download.terminate()  # A notebook's interrupt reaches only this process.
            raise
        answer = download.stdout.read()
    if download.returncode != 0:
        raise Error(f"{name}: the download ended with the status {download.returncode}")
    return str(json.loads(answer)["folder"])
