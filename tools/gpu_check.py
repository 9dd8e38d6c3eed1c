#!/usr/bin/env python3
"""Tries the CUDA back end on a real GPU, from built programs, and writes docs/gpu-record.json."""

import argparse
import datetime
import hashlib
import importlib.util
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
RECORD = ROOT / "docs/gpu-record.json"
PROGRAMS = ROOT / "build/bin"
EMULATION = ROOT / "build/tests/cuda"
CUDA_SOURCES = ("cuda/**/*.*", "base/portable.h", "math/*.h", "math/formulas/*.h", "math/ops/*.h")

# The sanitizer is slow. It gets our own kernels and the bad ids, and few of cuBLAS's products.
SANITIZED_TESTS = {
    "memcheck": "BackendTest.*:OnDevice*.SampleIds*:GpuFaultTest.*:GpuGraphTest.*-*Gemm*:*Conv*",
    "racecheck": "*.Softmax/*:*.LayerNormBackward/*:*.ClipByNorm/*:*.EpilogueBackward/*:*.Attend/*",
}
# The first three should be 3 times as fast as eager PyTorch, and the others as fast as its best.
LAUNCH_BOUND = ("mlp", "text", "towers")
WORKLOADS = (*LAUNCH_BOUND, "lstm", "cnn", "gpt", "embed", "generate", "minilm", "smollm2")
# Each part's time limit. Together, they are under ten minutes.
SECONDS = {"tests": 120, "memcheck": 60, "racecheck": 60, "bandwidth": 10, "workloads": 320}

Result = dict[str, Any]


class UnavailableError(Exception):
    """A part needs a tool that this host lacks."""


def hash_sources() -> str:
    digest = hashlib.sha256()
    for path in sorted(path for pattern in CUDA_SOURCES for path in ROOT.glob(pattern)):
        digest.update(bytes(path.relative_to(ROOT)) + b"\0" + path.read_bytes() + b"\0")
    return digest.hexdigest()


def output_of(*command: str | Path, seconds: float, first_libraries: Path | None = None) -> str:
    # The programs may have been built elsewhere, so they are told where their files are now.
    folders = (first_libraries, ROOT / "build/lib", os.environ.get("LD_LIBRARY_PATH"))
    libraries = [str(folder) for folder in folders if folder]
    environment = {"LD_LIBRARY_PATH": ":".join(libraries), "PADDLE_LITE_SOURCE_DIR": str(ROOT)}
    with subprocess.Popen(
        command,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            output, errors = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)  # Its children would disturb the later parts.
            raise
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command, output + errors)
    return output


def run_tests(*launcher: str, tests: str = "*", seconds: int, emulated: bool = False) -> Result:
    with tempfile.NamedTemporaryFile() as report:
        options = ["--gtest_brief=1", f"--gtest_output=json:{report.name}"]
        options += [f"--gtest_filter={tests}"]
        program = PROGRAMS / ("cuda_emulated_test" if emulated else "gpu_test")
        libraries = EMULATION if emulated else None
        output = output_of(*launcher, program, *options, seconds=seconds, first_libraries=libraries)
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
    return run_tests(*launcher, tests=SANITIZED_TESTS[tool], seconds=SECONDS[tool])


def measure_bandwidth() -> Result:
    return dict(json.loads(output_of(PROGRAMS / "gpu_bandwidth", seconds=SECONDS["bandwidth"])))


def compare_workload(name: str, device: str, seconds: float) -> Result:
    compare = (sys.executable, ROOT / "tools/benchmark/compare.py", name, f"--device={device}")
    rounds, each = (3, 0.5) if device == "cuda" else (1, 0.1)
    length = (f"--rounds={rounds}", f"--seconds={each}")
    row: Result = json.loads(output_of(*compare, *length, "--json", seconds=seconds))[0]
    ratio, target = ("Ratio to eager", 3) if name in LAUNCH_BOUND else ("Ratio", 1)
    return row | {"Meets its target": float(row[ratio]) >= target}


def compare_workloads(device: str) -> Result:
    """Each workload has its own process, so that one that fails loses no other's figures."""
    if importlib.util.find_spec("torch") is None:
        raise UnavailableError("PyTorch is not installed")
    deadline = time.monotonic() + SECONDS["workloads"]
    rows = {
        name: run_part(name, partial(compare_workload, name, device, deadline - time.monotonic()))
        for name in WORKLOADS
    }
    all_passed = all(row["status"] == "passed" for row in rows.values())
    return {"status": "passed" if all_passed else "failed", **rows}


def run_part(name: str, part: Callable[[], Result]) -> Result:
    started = time.monotonic()
    try:
        result = {"status": "passed", **part()}
    except UnavailableError as error:
        result = {"status": "skipped", "reason": str(error)}
    except subprocess.CalledProcessError as error:
        print(error.stdout, file=sys.stderr)
        result = {"status": "failed", "last_lines": error.stdout.splitlines()[-20:]}
    except (OSError, subprocess.TimeoutExpired) as error:
        result = {"status": "failed", "reason": str(error)}
    result["seconds"] = round(time.monotonic() - started)
    shown = {key: value for key, value in result.items() if not isinstance(value, dict)}
    print(f"{name}: {json.dumps(shown)}", flush=True)
    return result


def check_gpu() -> bool:
    query = ("--query-gpu=name,driver_version", "--format=csv,noheader")
    try:
        card, driver = output_of("nvidia-smi", *query, seconds=10).splitlines()[0].rsplit(", ", 1)
    except (OSError, subprocess.SubprocessError) as error:
        sys.exit(f"error: the check needs a GPU, and nvidia-smi finds none: {error}")
    parts: dict[str, Callable[[], Result]] = {
        "tests": partial(run_tests, seconds=SECONDS["tests"]),
        **{tool: partial(run_sanitizer, tool) for tool in SANITIZED_TESTS},
        "bandwidth": measure_bandwidth,
        "workloads": partial(compare_workloads, "cuda"),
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


def rehearse() -> bool:
    """Runs what needs no GPU: some tests under emulation, and the workloads on the CPU."""
    tests = SANITIZED_TESTS["racecheck"] + ":GpuLanguageModelTest.*"
    parts: dict[str, Callable[[], Result]] = {
        "tests": partial(run_tests, tests=tests, seconds=SECONDS["tests"], emulated=True),
        "workloads": partial(compare_workloads, "cpu"),
    }
    return all(run_part(name, part)["status"] == "passed" for name, part in parts.items())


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
    parser.add_argument(
        "--rehearse", action="store_true", help="try the check on the CPU, and record nothing"
    )
    options = parser.parse_args()
    if options.status:
        print(describe_record())
    elif options.rehearse:
        if not rehearse():
            sys.exit("error: the rehearsal failed")
    elif not check_gpu():
        sys.exit(f"error: the GPU check failed; see {RECORD}")


if __name__ == "__main__":
    main()
