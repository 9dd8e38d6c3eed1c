"""Times the cnn workload as one rank of DistributedDataParallel. ranks.py runs it under mpirun."""

import argparse
import json
import os
import statistics
import time
from pathlib import Path
from unittest.mock import patch

import torch
from torch import distributed, nn

import torch_jobs
from time_torch import COMPILERS, RUNS
from torch_jobs import Step, classifier_loss
from workloads import WORKLOADS, Sizes


def cnn_step(rank: int, ranks: int) -> Step:
    """The job that compare.py times, on a share of its batch and with its network wrapped."""

    def wrapped(network: nn.Module) -> nn.Module:
        if ranks == 1:
            return network
        return nn.parallel.DistributedDataParallel(network, gradient_as_bucket_view=True)

    share = len(range(rank, WORKLOADS["cnn"].batch_size, ranks))
    with patch("torch_jobs.classifier_loss", lambda network: classifier_loss(wrapped(network))):
        return torch_jobs.cnn(COMPILERS["eager"], share, Sizes().width)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, required=True)
    seconds = parser.parse_args().seconds

    rank, ranks = (int(os.environ[f"OMPI_COMM_WORLD_{name}"]) for name in ("RANK", "SIZE"))
    meeting = Path(os.environ["PMIX_SERVER_TMPDIR"]) / "torch"  # mpirun makes and removes it.
    distributed.init_process_group("gloo", meeting.as_uri(), rank=rank, world_size=ranks)
    torch.manual_seed(rank)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    step = cnn_step(rank, ranks)

    def mean_of(steps: int) -> float:
        """The same on all ranks, which have to take as many steps as each other."""
        started = time.perf_counter()
        for _ in range(steps):
            step()
        total = torch.tensor(time.perf_counter() - started)
        distributed.all_reduce(total)
        return float(total) / ranks / steps

    mean_of(3)
    steps = max(1, round(seconds / RUNS / mean_of(3)))
    step_ms = 1e3 * statistics.median([mean_of(steps) for _ in range(RUNS)])
    if rank == 0:
        print(json.dumps({"step_ms": step_ms}))
    distributed.destroy_process_group()


if __name__ == "__main__":
    main()
