"""Times one workload in PyTorch as `paddle_trainer time --json` does ours. compare.py runs it."""

import argparse
import json
import statistics
import time

import torch

import torch_jobs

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
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--seconds", type=float, required=True)
    parser.add_argument("--mode", choices=COMPILERS, required=True)
    options = parser.parse_args()

    torch.manual_seed(1)
    torch.set_num_threads(options.threads)
    torch.set_flush_denormal(True)  # Denormals in the optimizer's state would slow it down.
    torch.sparse.check_sparse_tensor_invariants.disable()
    # Only while the job is built: a default device makes every call slower.
    with torch.device(options.device):
        step = getattr(torch_jobs, options.workload)(COMPILERS[options.mode])
    seconds = median_step_seconds(step, options.seconds, options.device)
    print(json.dumps({"step_ms": 1e3 * seconds}))


if __name__ == "__main__":
    main()
