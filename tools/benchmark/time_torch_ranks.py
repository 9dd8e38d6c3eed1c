"""Times a workload as one rank of DistributedDataParallel. ranks.py runs it under mpirun."""

import argparse
import json
import os
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

import torch
from torch import Tensor, distributed, nn

import torch_jobs
from time_torch import COMPILERS, RUNS
from torch_jobs import Step, classifier_loss, language_model_step
from workloads import WORKLOADS, Sizes


class Wrapped(nn.Module):
    """A function with the module that holds its parameters, for DistributedDataParallel to wrap."""

    def __init__(self, network: nn.Module, function: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self.network, self.function = network, function

    def forward(self, inputs: Tensor) -> Tensor:
        return self.function(inputs)


def shard_step(workload: str, rank: int, ranks: int) -> Step:
    """The job that compare.py times, on a share of its batch and with its network wrapped."""

    def parallel(network: nn.Module) -> nn.Module:
        if ranks == 1:
            return network
        return nn.parallel.DistributedDataParallel(network, gradient_as_bucket_view=True)

    with (
        patch("torch_jobs.classifier_loss", lambda network: classifier_loss(parallel(network))),
        patch(
            "torch_jobs.language_model_step",
            lambda network, logits, *rest: language_model_step(
                network, parallel(Wrapped(network, logits)), *rest
            ),
        ),
    ):
        share = len(range(rank, WORKLOADS[workload].batch_size, ranks))
        step: Step = getattr(torch_jobs, workload)(COMPILERS["eager"], share, Sizes().width)
    return step


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload")
    parser.add_argument("--seconds", type=float, required=True)
    options = parser.parse_args()

    rank, ranks = (int(os.environ[f"OMPI_COMM_WORLD_{name}"]) for name in ("RANK", "SIZE"))
    meeting = Path(os.environ["PMIX_SERVER_TMPDIR"]) / "torch"  # mpirun makes and removes it.
    distributed.init_process_group("gloo", meeting.as_uri(), rank=rank, world_size=ranks)
    torch.manual_seed(rank)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    step = shard_step(options.workload, rank, ranks)

    def mean_of(steps: int) -> float:
        """The same on all ranks, which have to take as many steps as each other."""
        started = time.perf_counter()
        for _ in range(steps):
            step()
        total = torch.tensor(time.perf_counter() - started)
        distributed.all_reduce(total)
        return float(total) / ranks / steps

    mean_of(3)
    steps = max(1, round(options.seconds / RUNS / mean_of(3)))
    step_ms = 1e3 * statistics.median([mean_of(steps) for _ in range(RUNS)])
    if rank == 0:
        print(json.dumps({"step_ms": step_ms}))
    distributed.destroy_process_group()


if __name__ == "__main__":
    main()
