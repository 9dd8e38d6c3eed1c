"""Times one workload in PyTorch as `paddle_trainer time --json` does ours. compare.py runs it.

After a line that says it is ready, it reads a mode and a thread count from each line of its input,
and answers with a line of JSON. So it imports and compiles once for all the rounds.
"""

import argparse
import functools
import json
import statistics
import sys
import time

import torch

import torch_jobs
from workloads import WORKLOADS, Sizes

RUNS = 9
COMPILERS: dict[str, torch_jobs.Compiler] = {
    "eager": lambda function: function,
    "compiled": torch.compile,
    "frozen": torch.jit.freeze,
}


def median_step_seconds(step: torch_jobs.Step, seconds: float, device: str) -> float:
    def mean_of(steps: int) -> float:
        started = time.perf_counter()
        for _ in range(steps):
            step()
        torch.get_device_module(device).synchronize()
        return (time.perf_counter() - started) / steps

    mean_of(3)  # Compiles, and makes the optimizer's state.
    steps = 1
    while (estimate := mean_of(steps)) * steps < seconds / 40:
        steps *= 2
    steps = max(1, round(seconds / RUNS / estimate))
    return statistics.median([mean_of(steps) for _ in range(RUNS)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload")
    parser.add_argument("--device", required=True)
    parser.add_argument("--seconds", type=float, required=True)
    parser.add_argument("--sizes", type=int, nargs=3, required=True)
    options = parser.parse_args()
    sizes = Sizes(*options.sizes)
    workload = WORKLOADS[options.workload]

    torch.manual_seed(1)
    torch.set_flush_denormal(True)  # Denormals in the optimizer's state would slow it down.
    torch.sparse.check_sparse_tensor_invariants.disable()

    @functools.cache
    def job(mode: str, _threads: int) -> torch_jobs.Step:
        """Builds the job once for each thread count, since compiled code depends on that."""
        # Only while the job is built: a default device makes every call slower.
        with torch.device(options.device):
            build = getattr(torch_jobs, options.workload)
            step: torch_jobs.Step = build(
                COMPILERS[mode], sizes.batch(workload.batch_size), sizes.width
            )
        return step

    print("ready", flush=True)
    for mode, threads in map(str.split, sys.stdin):
        torch.set_num_threads(int(threads))
        step = job(mode, int(threads))
        with torch.inference_mode(bool(workload.sample)):
            seconds = median_step_seconds(step, options.seconds, options.device)
        time.sleep(0.25)  # Until its threads have stopped spinning.
        print(json.dumps({"step_ms": 1e3 * seconds}), flush=True)


if __name__ == "__main__":
    main()
