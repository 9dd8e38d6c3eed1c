#!/usr/bin/env python3
"""Times a whole process that loads a model and predicts once, in turn with `import torch`.

The model is the towers workload's, whose query table has 256 MB, and then the same with small
tables. Its file is in the page cache, as are PyTorch's.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve().parent


def seconds_of(command: list[str], folder: Path) -> float:
    started = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - started


def table_row(config: str, folder: Path, options: argparse.Namespace) -> str:
    (folder / "net.prototxt").write_text(config)
    (folder / "ids.csv").write_text("query_id,item_id\n7,3\n")
    trainer = str(options.trainer.resolve())
    files = ["--config=net.prototxt", "--train_data=ids.csv", "--save_dir=run"]
    seconds_of([trainer, "train", *files, "--num_passes=0"], folder)
    predict = [trainer, "predict", "--model=run/model.safetensors", "--input=ids.csv"]
    rounds = [
        (seconds_of(predict, folder), seconds_of([options.python, "-c", "import torch"], folder))
        for _ in range(1 + options.rounds)
    ][1:]  # The first fills the page cache.
    ours, theirs = (1e3 * median(times) for times in zip(*rounds, strict=True))
    ratios = [peer / own for own, peer in rounds]
    megabytes = (folder / "run/model.safetensors").stat().st_size / 1e6
    return (
        f"| {megabytes:.3g} MB | {ours:.0f} | {theirs:.0f} | {theirs / ours:.0f} "
        f"| {min(ratios):.0f} to {max(ratios):.0f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--python", default=sys.executable, help="the one that has torch")
    parser.add_argument(
        "--trainer", type=Path, default=HERE.parents[1] / "build/bin/paddle_trainer"
    )
    options = parser.parse_args()
    config = (HERE / "configs/towers.prototxt").read_text()
    print("| Model | paddle_lite, ms | `import torch`, ms | Ratio | By round |")
    print("|---|---|---|---|---|")
    for text in [config, config.replace("vocab_size: 100000", "vocab_size: 100")]:
        with tempfile.TemporaryDirectory() as folder:
            print(table_row(text, Path(folder), options), flush=True)


if __name__ == "__main__":
    main()
