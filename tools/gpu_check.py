#!/usr/bin/env python3
"""Tries the CUDA back end on a real GPU, from built programs, and writes docs/gpu-record.json."""

import argparse
import datetime
import hashlib
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
RECORD = ROOT / "docs/gpu-record.json"
PROGRAMS = ROOT / "build/bin"
CUDA_SOURCES = ("cuda/**/*.*", "math/*.h", "math/formulas/*.h", "math/ops/*.h")

# The sanitizer is slow. It gets our own kernels, without cuBLAS's, and the bad ids.
SANITIZED_TESTS = {
    "memcheck": "BackendTest.*:OnDevice*.SampleIds*:GpuFaultTest.*:GpuGraphTest.*-*Gemm*",
    "racecheck": "*.Softmax/*:*.LayerNormBackward/*:*.ClipByNorm/*:*.EpilogueBackward/*",
}

Result = dict[str, Any]


class UnavailableError(Exception):
    """A part needs a tool that this host lacks."""


def hash_sources() -> str:
    digest = hashlib.sha256()
    for path in sorted(path for pattern in CUDA_SOURCES for path in ROOT.glob(pattern)):
        digest.update(bytes(path.relative_to(ROOT)) + b"\0" + path.read_bytes() + b"\0")
    return digest.hexdigest()


def output_of(*command: str | Path, seconds: int) -> str:
    # The programs may have been built elsewhere, so they are told where their files are now.
    libraries = filter(None, (str(ROOT / "build/lib"), os.environ.get("LD_LIBRARY_PATH")))
    environment = {"LD_LIBRARY_PATH": ":".join(libraries), "PADDLE_LITE_SOURCE_DIR": str(ROOT)}
    return subprocess.run(
        command,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        text=True,
        timeout=seconds,
        check=True,
    ).stdout


def run_tests(*launcher: str, tests: str = "*", seconds: int) -> Result:
    with tempfile.NamedTemporaryFile() as report:
        options = (
            "--gtest_brief=1",
            f"--gtest_filter={tests}",
            f"--gtest_output=json:{report.name}",
        )
        output = output_of(*launcher, PROGRAMS / "gpu_test", *options, seconds=seconds)
        suites = json.loads(Path(report.name).read_text())["testsuites"]
    results = [test["result"] for suite in suites for test in suite["testsuite"]]
    # GoogleTest counts a skip as a success, and every test skips if the back end does not start.
    if set(results) != {"COMPLETED"}:
        raise subprocess.CalledProcessError(0, "gpu_test", output + "not every test could run")
    return {"tests": len(results)}


def run_sanitizer(tool: str) -> Result:
    # NVIDIA's installers leave their folder off the PATH.
    name = "compute-sanitizer"
    sanitizer = shutil.which(name) or shutil.which(name, path="/usr/local/cuda/bin")
    if sanitizer is None:
        raise UnavailableError(f"{name} is not installed")
    launcher = (sanitizer, f"--tool={tool}", "--error-exitcode=1")
    return run_tests(*launcher, tests=SANITIZED_TESTS[tool], seconds=50)


def measure_bandwidth() -> Result:
    return dict(json.loads(output_of(PROGRAMS / "gpu_bandwidth", seconds=10)))


def compare_workloads() -> Result:
    if importlib.util.find_spec("torch") is None:
        raise UnavailableError("PyTorch is not installed")
    compare = (sys.executable, ROOT / "tools/benchmark/compare.py", "mlp", "text", "towers")
    table = output_of(*compare, "--use_gpu", "--rounds=1", "--seconds=2", seconds=80)
    return {"table": table.splitlines()}


def run_part(name: str, part: Callable[[], Result]) -> Result:
    try:
        result = {"status": "passed", **part()}
    except UnavailableError as error:
        result = {"status": "skipped", "reason": str(error)}
    except subprocess.CalledProcessError as error:
        print(error.stdout, file=sys.stderr)
        result = {"status": "failed", "last_lines": error.stdout.splitlines()[-20:]}
    except (OSError, subprocess.TimeoutExpired) as error:
        result = {"status": "failed", "reason": str(error)}
    print(f"{name}: {json.dumps(result)}", flush=True)
    return result


def check_gpu() -> bool:
    query = ("--query-gpu=name,driver_version", "--format=csv,noheader")
    try:
        card, driver = output_of("nvidia-smi", *query, seconds=10).splitlines()[0].rsplit(", ", 1)
    except (OSError, subprocess.SubprocessError) as error:
        sys.exit(f"error: the check needs a GPU, and nvidia-smi finds none: {error}")
    parts: dict[str, Callable[[], Result]] = {
        "tests": partial(run_tests, seconds=90),
        **{tool: partial(run_sanitizer, tool) for tool in SANITIZED_TESTS},
        "bandwidth": measure_bandwidth,
        "workloads": compare_workloads,
    }
    results = {name: run_part(name, part) for name, part in parts.items()}
    passed = all(result["status"] != "failed" for result in results.values())
    record = {
        "card": card,
        "driver": driver,
        "date": datetime.date.today().isoformat(),
        "sources_sha256": hash_sources(),
        "passed": passed,
        "results": results,
    }
    RECORD.parent.mkdir(exist_ok=True)
    RECORD.write_text(json.dumps(record, indent=2) + "\n")
    return passed


def describe_record() -> str:
    if not RECORD.exists():
        return "notice: the CUDA code has never run on a GPU; run tools/gpu_check.py on one"
    record = json.loads(RECORD.read_text())
    last_run = f"{record['card']}, {record['date']}"
    if record["sources_sha256"] != hash_sources():
        return f"notice: the CUDA sources have changed since the last GPU check ({last_run})"
    if not record["passed"]:
        return f"notice: the last GPU check failed ({last_run})"
    return f"These CUDA sources passed the GPU check ({last_run})."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--status", action="store_true", help="only say whether the record is of these sources"
    )
    if parser.parse_args().status:
        print(describe_record())
    elif not check_gpu():
        sys.exit(f"error: the GPU check failed; see {RECORD}")


if __name__ == "__main__":
    main()
