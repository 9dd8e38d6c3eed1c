#!/usr/bin/env python3
"""Compares a whole `train` on Fashion-MNIST with its steps alone, and its memory with PyTorch's.

Loading is taken to be the time of a run of no passes. Run this with a Python that has torch, or
name one with --python.
"""

import argparse
import gzip
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from contenders import HERE, output_of, step_ms

CONFIG = HERE.parents[1] / "examples/fashion_mlp.prototxt"
DATA = Path("/usr/share/datasets/fashion-mnist")
STEPS_IN_PASS = 938


def train_in_pytorch() -> None:
    """One pass, on pixels that stay bytes until their batch is taken."""
    import torch

    from torch_jobs import classifier_loss, mlp_network

    def read(name: str, header: int) -> torch.Tensor:
        with gzip.open(DATA / f"train-{name}-ubyte.gz") as file:
            return torch.frombuffer(file.read(), dtype=torch.uint8, offset=header)

    images, labels = read("images-idx3", 16).view(-1, 784), read("labels-idx1", 8)
    network = mlp_network(lambda size: size)
    optimizer = torch.optim.Adam(network.parameters(), fused=True)
    for batch in torch.randperm(len(labels)).split(64):
        classifier_loss(network)(images[batch] / 255, labels[batch].long()).backward()
        optimizer.step()
        optimizer.zero_grad()


def seconds_and_mib(*command: str) -> tuple[float, float]:
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"error: this failed: {' '.join(command)}")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def one_round(trainer: str, passes: int) -> tuple[float, float, float]:
    """The milliseconds of a step in a run and of a bare one, and the run's peak MiB."""

    def train(count: int) -> tuple[float, float]:
        with tempfile.TemporaryDirectory() as folder:
            flags = [f"--config={CONFIG}", f"--save_dir={folder}", f"--num_passes={count}"]
            return seconds_and_mib(trainer, "train", *flags)

    loading, _ = train(0)
    whole, mib = train(passes)
    bare = step_ms(output_of(trainer, "time", "--json", f"--config={CONFIG}", "--seconds=2"))
    return 1e3 * (whole - loading) / (passes * STEPS_IN_PASS), bare, mib


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--passes", type=int, default=5)
    parser.add_argument("--python", default=sys.executable, help="the one that has torch")
    parser.add_argument("--trainer", default=str(HERE.parents[1] / "build/bin/paddle_trainer"))
    parser.add_argument("--peer", action="store_true", help="only train in PyTorch")
    options = parser.parse_args()
    if options.peer:
        train_in_pytorch()
        return
    rounds = [one_round(options.trainer, options.passes) for _ in range(options.rounds)]
    in_run, bare, mib = (median(column) for column in zip(*rounds, strict=True))
    ratios = sorted(each[0] / each[1] for each in rounds)
    _, peer_mib = seconds_and_mib(options.python, __file__, "--peer")
    print(f"A step takes {in_run:.3f} ms in a run, and {bare:.3f} ms bare.")
    print(f"Their ratio is {median(ratios):.2f}, and by round {ratios[0]:.2f} to {ratios[-1]:.2f}.")
    print(f"Peak memory is {mib:.0f} MiB, and PyTorch's {peer_mib:.0f} MiB.")


if __name__ == "__main__":
    main()
