#!/usr/bin/env python3
"""Times published models in paddle_lite and in its peers, in alternated rounds on two threads."""

import argparse
import csv
import random
import tempfile
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from harness import HERE, MINILM, OURS, Run, make_parser, print_runs, run, step_ms, take_turns

TEXT_PEERS = ["PyTorch", "ONNX Runtime", "CTranslate2"]
PEERS = {
    "encode": TEXT_PEERS,
    "passages": TEXT_PEERS,
    **{f"{job}-int8": TEXT_PEERS[1:] for job in ("encode", "passages", "query")},
    "finetune": ["PyTorch"],
    "image": ["ONNX Runtime"],
}
STEPS_IN_EPOCH = 20
QUERIES = 770


def write_rows(path: Path, rows: Iterable[Iterable[str]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("text", "category"), *rows])


def prepare(options: argparse.Namespace, folder: Path) -> None:
    with options.texts.open(newline="", encoding="utf-8") as file:
        rows = [(row["text"], row["category"]) for row in csv.DictReader(file)]
    write_rows(folder / "encode.csv", rows)
    write_rows(folder / "query.csv", rows[:: len(rows) // QUERIES][:QUERIES])
    write_rows(folder / "one.csv", rows[:1])
    write_rows(folder / "finetune.csv", random.Random(1).sample(rows, 32 * STEPS_IN_EPOCH))
    prose = " ".join(options.prose.read_text().split())
    write_rows(folder / "passages.csv", ((prose[800 * i :][:800], "") for i in range(64)))
    export = partial(run, options.trainer, "export")
    export(f"--model=hf:{MINILM}", f"--output={folder}/minilm.safetensors")
    export(f"--model=hf:{MINILM}", f"--output={folder}/minilm-int8.safetensors", "--dtype=int8")
    for ending in ("safetensors", "onnx") if "image" in options.jobs else ():
        export("--model=hf:timm/resnet18.a1_in1k", f"--output={folder}/resnet18.{ending}")


def ours(job: str, trainer: str, folder: Path) -> Run:
    """The peers' figures leave out loading, so a run with next to no work is taken off ours."""
    command = partial(run, trainer, "--threads=2", "--json")
    if job == "image":
        model = f"--model={folder}/resnet18.safetensors"
        timed = command("time", model, "--mode=predict", "--batch_size=1", "--seconds=1.5")
        return Run(step_ms(timed.output), timed.peak_mib)
    if job == "finetune":
        flags = [f"--config={HERE}/configs/finetune.prototxt", f"--save_dir={folder}/run"]
        flags += [f"--train_data={folder}/finetune.csv", "--overwrite"]
        idle, busy = (command("train", *flags, f"--num_passes={count}") for count in (0, 2))
        return Run((busy.ms - idle.ms) / (2 * STEPS_IN_EPOCH), busy.peak_mib)
    texts, dash, dtype = job.partition("-")
    flags = [f"--model={folder}/minilm{dash}{dtype}.safetensors", f"--output={folder}/vectors.npy"]
    flags += ["--batch_size=1"] if texts == "query" else []
    idle, busy = (command("predict", *flags, f"--input={folder}/{n}.csv") for n in ("one", texts))
    return Run((busy.ms - idle.ms) / (QUERIES if texts == "query" else 1), busy.peak_mib)


def theirs(job: str, peer: str, python: str, folder: Path) -> Run:
    timed = run(python, HERE / "published_peers.py", job, peer, folder)
    return Run(float(timed.output.split()[-1]), timed.peak_mib)


def main() -> None:
    parser = make_parser(__doc__, rounds=3, needs_python=True)
    parser.add_argument("jobs", nargs="*", default=list(PEERS), help=" ".join(PEERS))
    parser.add_argument("--texts", type=Path, required=True, help="CSV with text and category")
    parser.add_argument("--prose", type=Path, required=True, help="52,000 characters or more")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        prepare(options, folder)
        for job in options.jobs:
            timers = {OURS: partial(ours, job, options.trainer, folder)}
            for peer in PEERS[job]:
                timers[peer] = partial(theirs, job, peer, options.python, folder)
            print_runs(job, take_turns(timers, options.rounds))


if __name__ == "__main__":
    main()
