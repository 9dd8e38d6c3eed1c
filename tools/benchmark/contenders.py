"""Each program that compare.py times, as a function that gives the milliseconds of a step."""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import astuple
from functools import partial
from pathlib import Path

from harness import HERE, output_of, step_ms
from workloads import WORKLOADS, Sizes

Timer = Callable[[], float]


def compiled(source: str, folder: Path, *flags: object) -> Path:
    program = folder / Path(source).stem
    if not program.exists():
        output_of("c++", "-std=c++20", "-O2", HERE / source, "-o", program, *flags)
    return program


def peak_gflops(folder: Path, only_avx2: bool) -> float:
    """Measures the peak GFLOP/s of one core."""
    processor = "-march=haswell" if only_avx2 else "-march=native"
    return float(output_of(compiled("peak.cc", folder, processor, "-ffp-contract=fast")))


class Contenders:
    """The timers for one workload. Its config and its models are written to `folder`."""

    def __init__(self, name: str, sizes: Sizes, options: argparse.Namespace, folder: Path) -> None:
        self.name, self.sizes, self.options, self.folder = name, sizes, options, folder
        self.workload = WORKLOADS[name]
        self.batch_size = sizes.batch(self.workload.batch_size)
        self.config = folder / f"{name}.prototxt"
        self.config.write_text(self.workload.config_text(sizes))
        self.on_gpu = options.device == "cuda"
        self.peer_threads = [options.threads] if self.on_gpu else sorted({1, options.threads})

    def ours(self, threads: int) -> float:
        flags = [f"--config={self.config}", f"--batch_size={self.batch_size}", *self.workload.flags]
        flags += [f"--seconds={self.options.seconds}", f"--threads={threads}"]
        flags += [f"--use_gpu={self.on_gpu}"]
        return step_ms(output_of(self.options.trainer, "time", "--json", *flags))

    def ours_beside_a_busy_process(self) -> float:
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
            try:
                os.sched_setaffinity(busy.pid, [max(os.sched_getaffinity(0))])
                return self.ours(self.options.threads)
            finally:
                busy.kill()

    @contextmanager
    def pytorch(self) -> Iterator[dict[str, Timer]]:
        """Gives a timer for each of PyTorch's modes and thread counts."""
        options = self.options
        command = [
            *(options.python, str(HERE / "time_torch.py"), self.name),
            *(f"--device={options.device}", f"--seconds={options.seconds}"),
            *("--sizes", *map(str, astuple(self.sizes))),
        ]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as peer:
            assert peer.stdout
            peer.stdout.readline()  # Waits for its imports, which would disturb the timing.

            def ask(mode: str, threads: int) -> float:
                assert peer.stdout
                print(mode, threads, file=peer.stdin, flush=True)
                return step_ms(peer.stdout.readline() or sys.exit("error: PyTorch's side failed"))

            modes = {
                "eager": True,
                "frozen": self.workload.sample and not self.on_gpu,
                "compiled": options.compile,
                "graphed": self.on_gpu and not self.workload.is_sparse,
            }
            yield {
                f"{mode}, threads={threads}": partial(ask, mode, threads)
                for mode, is_tried in modes.items()
                if is_tried
                for threads in self.peer_threads
            }

    def onnx_runtime(self) -> dict[str, Timer]:
        """Timers for the model that paddle_trainer exports; none for a workload that trains."""
        prefix, trainer = self.options.onnxruntime, self.options.trainer
        if not prefix or not self.workload.sample:
            return {}
        run = self.folder / self.name
        data, model = run.with_suffix(".jsonl"), run.with_suffix(".onnx")
        data.write_text(self.workload.sample)
        output_of(
            *(trainer, "train", f"--config={self.config}", f"--train_data={data}"),
            *("--num_passes=0", f"--save_dir={run}"),
        )
        output_of(trainer, "export", f"--model={run / 'model.safetensors'}", f"--output={model}")
        program = compiled(
            *("time_onnx.cc", self.folder, f"-I{prefix}/include/onnxruntime"),
            *(f"-I{prefix}/include/onnxruntime/core/session", f"-L{prefix}/lib"),
            *(f"-Wl,-rpath,{prefix}/lib", "-lonnxruntime"),
        )
        ids = 10**6 if self.name == "embed" else 65

        def time(threads: int) -> float:
            return float(
                output_of(program, model, self.batch_size, ids, threads, self.options.seconds)
            )

        return {f"onnx, threads={each}": partial(time, each) for each in self.peer_threads}
