#!/usr/bin/env python3
"""Times a workload on one rank and on several, beside PyTorch's DistributedDataParallel.

Each rank has one thread, and all are on this machine, joined by TCP over loopback. The whole batch
is the same for any number of them. Timings drift, so each round runs all four in turn.
"""

from functools import partial
from statistics import median

from harness import HERE, Ratios, make_parser, output_of, print_row, step_ms, take_turns
from workloads import CONFIGS, WORKLOADS

MPIRUN = (
    *("mpirun", "--allow-run-as-root", "--mca", "pml", "ob1", "--mca", "btl", "self,tcp"),
    *("--mca", "btl_tcp_if_include", "lo", "--mca", "oob_tcp_if_include", "lo"),
    *("-x", "GLOO_SOCKET_IFNAME=lo"),
)


def main() -> None:
    parser = make_parser(__doc__, rounds=5)
    parser.add_argument("workload", nargs="?", default="cnn", choices=["cnn", "gpt"])
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--seconds", type=float, default=2, help="of each measurement")
    options = parser.parse_args()
    if options.ranks < 2 or options.rounds < 1:
        parser.error("expected at least 2 ranks and 1 round")

    workload = WORKLOADS[options.workload]
    flags = ["--json", "--threads=1", f"--config={CONFIGS / workload.config}", *workload.flags]
    programs = {
        "paddle_lite": [options.trainer, "time", *flags],
        "DistributedDataParallel": [options.python, HERE / "time_torch_ranks.py", options.workload],
    }

    def time(name: str, ranks: int) -> float:
        seconds = f"--seconds={options.seconds}"
        return step_ms(output_of(*MPIRUN, "-n", ranks, *programs[name], seconds))

    counts = (1, options.ranks)
    timers = {f"{name} on {n}": partial(time, name, n) for name in programs for n in counts}
    times = take_turns(timers, options.rounds, options.workload)
    print_row("", "1 rank, ms", f"{options.ranks} ranks, ms", "Ratio", "By round", is_header=True)
    for name in programs:
        alone, together = (times[f"{name} on {n}"] for n in counts)
        ms = [f"{median(alone):.3g}", f"{median(together):.3g}"]
        ratio = median(alone) / median(together)
        print_row(name, *ms, f"{ratio:.2f}", Ratios(alone, together).spread())


if __name__ == "__main__":
    main()
