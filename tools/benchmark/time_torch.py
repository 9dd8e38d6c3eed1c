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
import torch_models
from workloads import MODEL_WORKLOADS, WORKLOADS, Sizes

RUNS = 9
COMPILERS: dict[str, torch_jobs.Compiler] = {
    "eager": lambda function: function,
    "compiled": torch.compile,
    "frozen": torch.jit.freeze,
    "graphed": lambda function: function,  # The whole step is captured; see `graphed`.
}


def graphed(step: torch_jobs.Step) -> torch_jobs.Step:
    """Captures one step as a CUDA graph. Each replay has the same batch, and so copies no input."""
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            step()
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = step()

    def replay(_keeps_its_tensors: torch_jobs.Step = step) -> torch.Tensor | None:
        graph.replay()
        return result

    return replay


def median_step_seconds(step: torch_jobs.Step, seconds: float, device: str) -> float:
    def mean_of(steps: int) -> float:
        started = time.perf_counter()
        for _ in range(steps):
            if (result := step()) is not None:
                result.cpu()
        torch.get_device_module(device).synchronize()
        return (time.perf_counter() - started) / steps

    mean_of(1)  # Compiles, and makes the optimizer's state.
    if mean_of(1) > seconds / RUNS:  # Long steps get fewer runs, as ours do.
        return statistics.median([mean_of(1) for _ in range(3)])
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
    torch.backends.cudnn.allow_tf32 = False  # Both sides compute in float32.
    torch.set_flush_denormal(True)  # Denormals in the optimizer's state would slow it down.
    torch.sparse.check_sparse_tensor_invariants.disable()

    @functools.cache
    def job(mode: str, _threads: int) -> torch_jobs.Step:
        """Builds the job once for each thread count, since compiled code depends on that."""
        # Only while the job is built: a default device makes every call slower.
        with torch.device(options.device):
            module = torch_models if options.workload in MODEL_WORKLOADS else torch_jobs
            build = getattr(module, options.workload)
            step: torch_jobs.Step = build(
                COMPILERS[mode], sizes.batch(workload.batch_size), sizes.width
            )
        with torch.inference_mode(not workload.trains):
            return graphed(step) if mode == "graphed" else step

    print("ready", flush=True)
    for mode, threads in map(str.split, sys.stdin):
        torch.set_num_threads(int(threads))
        step = job(mode, int(threads))
        with torch.inference_mode(not workload.trains):
            seconds = median_step_seconds(step, options.seconds, options.device)
        time.sleep(0.25)  # Until its threads have stopped spinning.
        print(json.dumps({"step_ms": 1e3 * seconds}), flush=True)


if __name__ == "__main__":
    main()
