"""What the benchmarks share: their options, running programs, alternated rounds, and tables."""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from statistics import median
from typing import NamedTuple, TypeVar

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
TRAINER = str(ROOT / "build/bin/paddle_trainer")
OURS = "paddle_lite"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
THREADS = 2  # For the published models, on both sides.

Figure = TypeVar("Figure")


class Run(NamedTuple):
    ms: float
    peak_mib: float
    output: str = ""


def make_parser(about: str, rounds: int, needs_python: bool = False) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("--rounds", type=int, default=rounds)
    parser.add_argument(
        "--python", default=sys.executable, required=needs_python, help="one that has the peers"
    )
    parser.add_argument("--trainer", default=TRAINER)
    return parser


def milliseconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return 1000 * (time.perf_counter() - start)


def output_of(*command: object, cwd: Path | None = None) -> str:
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"error: {command[0]} failed:\n{done.stderr}")
    return done.stdout


def run(*command: object) -> Run:
    """Measures a whole process."""
    start = time.perf_counter()
    measured = ["/usr/bin/time", "--format=%M", *map(str, command)]
    done = subprocess.run(measured, capture_output=True, text=True)
    ms = 1000 * (time.perf_counter() - start)
    if done.returncode != 0:
        sys.exit(f"error: {command[0]} failed:\n{done.stderr}")
    return Run(ms, int(done.stderr.split()[-1]) / 1024, done.stdout)


def step_ms(output: str) -> float:
    return float(json.loads(output.splitlines()[-1])["step_ms"])


def take_turns(
    timers: Mapping[str, Callable[[], Figure]], rounds: int, title: str = ""
) -> dict[str, list[Figure]]:
    """Each timer's figures, round by round. With a title, they are milliseconds, and are logged."""
    figures: dict[str, list[Figure]] = {name: [] for name in timers}
    for number in range(1, rounds + 1):
        for name, timer in timers.items():
            figures[name].append(timer())
        if title:
            latest = "; ".join(f"{name}: {ms[-1]:.4g} ms" for name, ms in figures.items())
            print(f"{title}, round {number}: {latest}", file=sys.stderr)
    return figures


class Ratios:
    """The ratios of two figures, round by round."""

    def __init__(self, above: Iterable[float], below: Iterable[float]) -> None:
        self.each = [a / b for a, b in zip(above, below, strict=True)]

    def spread(self, digits: int = 2) -> str:
        return f"{min(self.each):.{digits}f} to {max(self.each):.{digits}f}"

    def __str__(self) -> str:
        return f"{median(self.each):.2f}x ({self.spread()})"


def print_row(*cells: object, is_header: bool = False) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    if is_header:
        print("|---" * len(cells) + "|")


def print_runs(job: str, runs: Mapping[str, list[Run]]) -> None:
    """Each program's median time, the ratio of its time to ours, and its peak memory."""
    for who, rounds in runs.items():
        ms, peak_mib, _ = zip(*rounds, strict=True)
        ratios = Ratios(ms, (own.ms for own in runs[OURS]))
        figures = f"{median(ms):9.2f} ms  {ratios}  {min(peak_mib):5.0f} MiB"
        print(f"{job:14} {who:13} {figures}", flush=True)
