#!/usr/bin/env python3
"""Times a workload on one rank and on several, beside PyTorch's DistributedDataParallel.

Each rank has one thread, and all are on this machine, joined by TCP over loopback. The whole batch
is the same for any number of them. Timings drift, so each round runs all four in turn.
"""

import argparse
import sys
from statistics import median

from contenders import HERE, output_of, step_ms
from workloads import CONFIGS, WORKLOADS

MPIRUN = (
    *("mpirun", "--allow-run-as-root", "--mca", "pml", "ob1", "--mca", "btl", "self,tcp"),
    *("--mca", "btl_tcp_if_include", "lo", "--mca", "oob_tcp_if_include", "lo"),
    *("-x", "GLOO_SOCKET_IFNAME=lo"),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", nargs="?", default="cnn", choices=["cnn", "gpt"])
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=2, help="of each measurement")
    parser.add_argument("--python", default=sys.executable, help="the one that has torch")
    parser.add_argument("--trainer", default=str(HERE.parents[1] / "build/bin/paddle_trainer"))
    options = parser.parse_args()
    if options.ranks < 2 or options.rounds < 1:
        parser.error("expected at least 2 ranks and 1 round")

    workload = WORKLOADS[options.workload]
    flags = ["--json", "--threads=1", f"--config={CONFIGS / workload.config}", *workload.flags]
    programs = {
        "paddle_lite": [options.trainer, "time", *flags],
        "DistributedDataParallel": [options.python, HERE / "time_torch_ranks.py", options.workload],
    }
    times: dict[tuple[str, int], list[float]] = {
        (name, ranks): [] for name in programs for ranks in (1, options.ranks)
    }
    for number in range(1, options.rounds + 1):
        for (name, ranks), measured in times.items():
            command = [*MPIRUN, "-n", str(ranks), *programs[name], f"--seconds={options.seconds}"]
            measured.append(step_ms(output_of(*command)))
            print(f"round {number}: {name} on {ranks}: {measured[-1]:.4g} ms", file=sys.stderr)

    print(f"| | 1 rank, ms | {options.ranks} ranks, ms | Ratio | By round |\n|---|---|---|---|---|")
    for name in programs:
        alone, together = times[name, 1], times[name, options.ranks]
        ratios = [one / several for one, several in zip(alone, together, strict=True)]
        print(
            f"| {name} | {median(alone):.3g} | {median(together):.3g} "
            f"| {median(alone) / median(together):.2f} | {min(ratios):.2f} to {max(ratios):.2f} |"
        )


if __name__ == "__main__":
    main()
