#!/usr/bin/env python3
"""Times published models in paddle_lite and in its peers, in alternated rounds on two threads."""

import argparse
import csv
import json
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

HERE = Path(__file__).resolve().parent
MINILM = "hf:sentence-transformers/all-MiniLM-L6-v2"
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


@dataclass
class Run:
    ms: float
    peak_mib: float
    output: str = ""


def run(*command: object) -> Run:
    start = time.perf_counter()
    measured = ["/usr/bin/time", "--format=%M", *map(str, command)]
    done = subprocess.run(measured, capture_output=True, text=True, check=False)
    ms = 1000 * (time.perf_counter() - start)
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    return Run(ms, int(done.stderr.split()[-1]) / 1024, done.stdout)


def print_rounds(job: str, rounds: list[dict[str, Run]]) -> None:
    """Each program's median time, the ratio of its time to ours, and its peak memory."""
    for who in rounds[0]:
        ratios = [each[who].ms / each["paddle_lite"].ms for each in rounds]
        print(
            f"{job:14} {who:13} {statistics.median(r[who].ms for r in rounds):9.2f} ms"
            f"  {statistics.median(ratios):.2f}x ({min(ratios):.2f} to {max(ratios):.2f})"
            f"  {min(r[who].peak_mib for r in rounds):5.0f} MiB",
            flush=True,
        )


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
    export(f"--model={MINILM}", f"--output={folder}/minilm.safetensors")
    export(f"--model={MINILM}", f"--output={folder}/minilm-int8.safetensors", "--dtype=int8")
    for ending in ("safetensors", "onnx") if "image" in options.jobs else ():
        export("--model=hf:timm/resnet18.a1_in1k", f"--output={folder}/resnet18.{ending}")


def ours(job: str, trainer: Path, folder: Path) -> Run:
    """The peers' figures leave out loading, so a run with next to no work is taken off ours."""

    def command(*arguments: str) -> Run:
        return run(trainer, *arguments, "--threads=2", "--json")

    if job == "image":
        model = f"--model={folder}/resnet18.safetensors"
        timed = command("time", model, "--mode=predict", "--batch_size=1", "--seconds=1.5")
        return Run(json.loads(timed.output)["step_ms"], timed.peak_mib)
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


def theirs(job: str, peer: str, python: Path, folder: Path) -> Run:
    timed = run(python, HERE / "published_peers.py", job, peer, folder)
    return Run(float(timed.output.split()[-1]), timed.peak_mib)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(PEERS), help=" ".join(PEERS))
    parser.add_argument("--python", type=Path, required=True, help="one that has the peers")
    parser.add_argument("--texts", type=Path, required=True, help="CSV with text and category")
    parser.add_argument("--prose", type=Path, required=True, help="52,000 characters or more")
    parser.add_argument("--trainer", type=Path, default=HERE / "../../build/bin/paddle_trainer")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        prepare(options, folder)
        for job in options.jobs:
            timers: dict[str, Callable[[], Run]] = {
                "paddle_lite": partial(ours, job, options.trainer, folder)
            }
            for peer in PEERS[job]:
                timers[peer] = partial(theirs, job, peer, options.python, folder)
            rounds = [
                {who: timer() for who, timer in timers.items()} for _ in range(options.rounds)
            ]
            print_rounds(job, rounds)


if __name__ == "__main__":
    main()
