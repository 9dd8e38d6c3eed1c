#!/usr/bin/env python3
"""Times a whole process that loads a model and predicts once, in turn with `import torch`.

The model is the towers workload's, whose query table has 256 MB, and then the same with small
tables. Then come two published models in int8, in turn with the same answer from their own Python
libraries. All files are in the page cache.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from language_models import SMOLLM
from published import HERE, MINILM

# The command that answers, and the same in Python.
PUBLISHED = {
    MINILM: (
        ["predict", "--input=text.csv"],
        "from sentence_transformers import SentenceTransformer as S; S('{}').encode('Hello')",
    ),
    SMOLLM: (
        ["generate", "--prompt=Hello", "--max_length=1"],
        "import transformers; transformers.pipeline(model='{}', task='text-generation')"
        "('Hello', max_new_tokens=1)",
    ),
}


def seconds_of(command: list[str], folder: Path) -> float:
    started = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - started


def table_row(command: list[str], code: str, folder: Path, options: argparse.Namespace) -> str:
    own_command = [options.trainer, *command, "--model=run/model.safetensors"]
    rounds = [
        (seconds_of(own_command, folder), seconds_of([options.python, "-c", code], folder))
        for _ in range(1 + options.rounds)
    ][1:]  # The first fills the page cache.
    ours, theirs = (1e3 * median(times) for times in zip(*rounds, strict=True))
    ratios = [peer / own for own, peer in rounds]
    megabytes = (folder / "run/model.safetensors").stat().st_size / 1e6
    return (
        f"| {megabytes:.3g} MB | {ours:.0f} | {theirs:.0f} | {theirs / ours:.0f} "
        f"| {min(ratios):.0f} to {max(ratios):.0f} |"
    )


def towers_row(config: str, folder: Path, options: argparse.Namespace) -> str:
    (folder / "net.prototxt").write_text(config)
    (folder / "ids.csv").write_text("query_id,item_id\n7,3\n")
    files = ["--config=net.prototxt", "--train_data=ids.csv", "--save_dir=run"]
    seconds_of([options.trainer, "train", *files, "--num_passes=0"], folder)
    return table_row(["predict", "--input=ids.csv"], "import torch", folder, options)


def published_row(model: str, folder: Path, options: argparse.Namespace) -> str:
    (folder / "run").mkdir()
    (folder / "text.csv").write_text("text\nHello\n")
    flags = [f"--model={model}", "--dtype=int8", "--output=run/model.safetensors"]
    seconds_of([options.trainer, "export", *flags], folder)
    cached = subprocess.check_output([options.trainer, "download", f"--model={model}"], text=True)
    command, code = PUBLISHED[model]
    return table_row(command, code.format(cached.strip()), folder, options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--python", default=sys.executable, help="the one that has torch")
    parser.add_argument(
        "--trainer", type=Path, default=HERE.parents[1] / "build/bin/paddle_trainer"
    )
    options = parser.parse_args()
    options.trainer = str(options.trainer.resolve())
    config = (HERE / "configs/towers.prototxt").read_text()
    print("| Model | paddle_lite, ms | Python, ms | Ratio | By round |")
    print("|---|---|---|---|---|")
    for text in [config, config.replace("vocab_size: 100000", "vocab_size: 100")]:
        with tempfile.TemporaryDirectory() as folder:
            print(towers_row(text, Path(folder), options), flush=True)
    for model in PUBLISHED:
        with tempfile.TemporaryDirectory() as folder:
            print(published_row(model, Path(folder), options), flush=True)


if __name__ == "__main__":
    main()
