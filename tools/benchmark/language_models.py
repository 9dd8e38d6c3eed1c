#!/usr/bin/env python3
"""Times SmolLM2 in paddle_lite and in its peers, in alternated rounds on two threads."""

import argparse
import json
import statistics
import tempfile
from functools import partial
from pathlib import Path

from harness import HERE, OURS, ROOT, SMOLLM, Run, make_parser, print_runs, run, step_ms, take_turns

NARROW_TYPES = ["bf16", "int8", "int4"]
JOBS = [*NARROW_TYPES, "f32", "lora", "accuracy"]
PEER_JOBS = {"lora": ["peft"], "f32": ["transformers"]}  # The others are llama.cpp's.
PROMPTS = 20
# The figures of one program, by what they measure.
Figures = dict[str, Run]


class Benchmark:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.folder = folder

    def ours(self, *arguments: str) -> Run:
        return run(self.options.trainer, *arguments, "--threads=2", "--json")

    def model_flag(self, dtype: str) -> str:
        path = self.folder / f"{dtype}.safetensors"
        if not path.exists():
            self.ours("export", f"--model=hf:{SMOLLM}", f"--output={path}", f"--dtype={dtype}")
        return f"--model={path}"

    def step(self, source: str, mode: str, batch_size: int, length: int, seconds: int = 2) -> Run:
        sizes = [f"--batch_size={batch_size}", f"--sequence_length={length}"]
        timed = self.ours("time", source, f"--mode={mode}", *sizes, f"--seconds={seconds}")
        return Run(step_ms(timed.output), timed.peak_mib)

    def own_figures(self, job: str) -> Figures:
        if job == "lora":
            config = f"--config={ROOT}/examples/finetune_chat.prototxt"
            return {"lora": self.step(config, "train", 4, 128, seconds=5)}
        model = self.model_flag(job)
        figures = {"generate": self.step(model, "generate", 1, 128)}
        if job == "f32":
            return figures | {"generate 8": self.step(model, "generate", 8, 128)}
        return figures | {"prefill": self.step(model, "prefill", 1, 512)}

    def peer(self, job: str, *arguments: str) -> Figures:
        done = run(self.options.python, HERE / "language_peers.py", job, self.folder, *arguments)
        figures = json.loads(done.output.splitlines()[-1])
        return {name: Run(value, done.peak_mib) for name, value in figures.items()}

    def compare_speed(self, job: str) -> None:
        name, *arguments = PEER_JOBS.get(job, ["llama.cpp", job])
        peer = "PyTorch" if job == "lora" else name
        timers = {OURS: partial(self.own_figures, job), peer: partial(self.peer, name, *arguments)}
        runs = take_turns(timers, self.options.rounds)
        for figure in runs[OURS][0]:
            sides = [who for who in runs if figure in runs[who][0]]
            print_runs(f"{job} {figure}", {who: [r[figure] for r in runs[who]] for who in sides})
        if job == "f32":
            gain = statistics.median(8 * r["generate"].ms / r["generate 8"].ms for r in runs[OURS])
            print(f"eight sequences give {gain:.2f}x the tokens a second of one")

    def compare_accuracy(self) -> None:
        texts = self.folder / "texts.jsonl"
        rows = map(json.loads, self.options.prompts.read_text().splitlines()[:PROMPTS])
        texts.write_text("".join(json.dumps({"text": row["prompt"]}) + "\n" for row in rows))
        for dtype in NARROW_TYPES:
            files = [f"--input={texts}", f"--output={self.folder}/{dtype}.logits.safetensors"]
            self.ours("predict", self.model_flag(dtype), "--layers=text,logits", *files)
        for name, divergence in self.peer("divergences", *NARROW_TYPES).items():
            dtype, who = name.split()
            file = self.folder / f"{dtype}.{'gguf' if who == 'llama.cpp' else 'safetensors'}"
            print(f"{name:17} KL {divergence.ms:.5f}  {file.stat().st_size / 1e6:.1f} MB")


def main() -> None:
    parser = make_parser(__doc__, rounds=3, needs_python=True)
    parser.add_argument("jobs", nargs="*", default=JOBS, help=" ".join(JOBS))
    parser.add_argument("--prompts", type=Path, required=True, help="JSON Lines with `prompt`")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the converted models")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        benchmark = Benchmark(options, options.keep or Path(name))
        for job in options.jobs:
            if job == "accuracy":
                benchmark.compare_accuracy()
            else:
                benchmark.compare_speed(job)


if __name__ == "__main__":
    main()
