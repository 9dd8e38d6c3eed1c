#!/usr/bin/env python3
"""Times paddle_lite and PyTorch in turn, and prints the medians and their ratio.

Timings drift from minute to minute, so each round runs both. PyTorch's figure is that of its
fastest setting. Run this with a Python that has torch, or name one with --python.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from statistics import median

from workloads import WORKLOADS

HERE = Path(__file__).resolve().parent
OURS = "paddle_lite"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help=f"by default, all: {', '.join(WORKLOADS)}")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=3, help="of each measurement")
    parser.add_argument("--threads", type=int, default=2, help="PyTorch is also tried on one")
    parser.add_argument("--compile", action="store_true", help="also try torch.compile")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument(
        "--use_gpu", dest="device", action="store_const", const="cuda", help="--device=cuda"
    )
    parser.add_argument("--python", default=sys.executable, help="the one that has torch")
    parser.add_argument("--trainer", default=str(HERE.parents[1] / "build/bin/paddle_trainer"))
    options = parser.parse_args()
    for name in options.workloads:
        if name not in WORKLOADS:
            parser.error(f"unknown workload {name}; expected one of: {', '.join(WORKLOADS)}")
    if options.rounds < 1:
        parser.error(f"--rounds should be at least 1, got {options.rounds}")
    return options


def commands_for(name: str, options: argparse.Namespace) -> dict[str, list[str]]:
    """Ours, and one for each of PyTorch's settings."""
    workload, on_gpu = WORKLOADS[name], options.device == "cuda"
    seconds = f"--seconds={options.seconds}"
    commands = {
        OURS: [
            *(options.trainer, "time", "--json", f"--config={HERE / 'configs' / workload.config}"),
            *(seconds, f"--threads={options.threads}", f"--use_gpu={on_gpu}", *workload.flags),
        ]
    }
    modes = {"eager": True, "frozen": workload.serves, "compiled": options.compile}
    for mode in [mode for mode, is_tried in modes.items() if is_tried]:
        for threads in [options.threads] if on_gpu else sorted({1, options.threads}):
            commands[f"{mode}, threads={threads}"] = [
                *(options.python, str(HERE / "time_torch.py"), name, seconds),
                *(f"--device={options.device}", f"--threads={threads}", f"--mode={mode}"),
            ]
    return commands


def output_of(command: list[str]) -> str:
    try:
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")


def measure(name: str, options: argparse.Namespace) -> dict[str, list[float]]:
    """Each contender's milliseconds a step, round by round."""
    commands = commands_for(name, options)
    times: dict[str, list[float]] = {contender: [] for contender in commands}
    for number in range(1, options.rounds + 1):
        for contender, command in commands.items():
            times[contender].append(json.loads(output_of(command).splitlines()[-1])["step_ms"])
        latest = "; ".join(f"{contender}: {ms[-1]:.4g} ms" for contender, ms in times.items())
        print(f"{name}, round {number}: {latest}", file=sys.stderr)
    return times


def table_row(name: str, times: dict[str, list[float]]) -> str:
    best = min(times.keys() - {OURS}, key=lambda contender: median(times[contender]))
    ours, theirs = median(times[OURS]), median(times[best])
    ratios = [peer / own for own, peer in zip(times[OURS], times[best], strict=True)]
    return (
        f"| {name} | {ours:.3g} | {theirs:.3g} | {best} | {theirs / ours:.2f} "
        f"| {min(ratios):.2f} to {max(ratios):.2f} |"
    )


def main() -> None:
    options = parse_options()
    version = output_of([options.python, "-c", "import torch; print(torch.__version__)"]).strip()
    rows = [table_row(name, measure(name, options)) for name in options.workloads or WORKLOADS]
    print(
        f"| Workload | {OURS}, ms | PyTorch {version}, ms | Its best setting | Ratio | By round |",
        "|---|---|---|---|---|---|",
        *rows,
        sep="\n",
    )


if __name__ == "__main__":
    main()
