#!/usr/bin/env python3
"""Compares a whole `train` on Fashion-MNIST with its steps alone, and its memory with PyTorch's.

Loading is taken to be the time of a run of no passes. Run this with a Python that has torch, or
name one with --python.
"""

import gzip
import tempfile
from pathlib import Path
from statistics import median

from harness import ROOT, Ratios, Run, make_parser, output_of, run, step_ms

CONFIG = ROOT / "examples/fashion_mlp.prototxt"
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


def one_round(trainer: str, passes: int) -> tuple[float, float, float]:
    """The milliseconds of a step in a run and of a bare one, and the run's peak MiB."""

    def train(count: int) -> Run:
        with tempfile.TemporaryDirectory() as folder:
            flags = [f"--config={CONFIG}", f"--save_dir={folder}", f"--num_passes={count}"]
            return run(trainer, "train", *flags)

    loading, whole = train(0), train(passes)
    bare = step_ms(output_of(trainer, "time", "--json", f"--config={CONFIG}", "--seconds=2"))
    return (whole.ms - loading.ms) / (passes * STEPS_IN_PASS), bare, whole.peak_mib


def main() -> None:
    parser = make_parser(__doc__, rounds=7)
    parser.add_argument("--passes", type=int, default=5)
    parser.add_argument("--peer", action="store_true", help="only train in PyTorch")
    options = parser.parse_args()
    if options.peer:
        train_in_pytorch()
        return
    rounds = [one_round(options.trainer, options.passes) for _ in range(options.rounds)]
    in_run, bare, mib = zip(*rounds, strict=True)
    ratios = Ratios(in_run, bare)
    peer = run(options.python, __file__, "--peer")
    print(f"A step takes {median(in_run):.3f} ms in a run, and {median(bare):.3f} ms bare.")
    print(f"Their ratio is {median(ratios.each):.2f}, and by round {ratios.spread()}.")
    print(f"Peak memory is {median(mib):.0f} MiB, and PyTorch's {peer.peak_mib:.0f} MiB.")


if __name__ == "__main__":
    main()
