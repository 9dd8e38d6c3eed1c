#!/usr/bin/env python3
"""Times paddle_lite and its peers in turn, and prints the medians and their ratios.

Timings drift from minute to minute, so each round runs them all. A peer's figure is that of its
fastest setting. Run this with a Python that has torch, or name one with --python.
"""

import argparse
import json
import os
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from contenders import Contenders, Timer, peak_gflops
from harness import OURS, Ratios, make_parser, output_of, print_row, take_turns
from workloads import MODEL_WORKLOADS, STANDARD_WORKLOADS, WORKLOADS, Sizes

ALONE, BUSY = "one thread", "beside a busy process"
# What holds paddle_lite, OpenBLAS, PyTorch, oneDNN and MKL to AVX2.
ONLY_AVX2 = {
    "PADDLE_LITE_MAX_ISA": "avx2",
    "OPENBLAS_CORETYPE": "Haswell",
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}


def parse_options() -> argparse.Namespace:
    parser = make_parser(__doc__, rounds=5)
    parser.add_argument("workloads", nargs="*", help=f"by default, {', '.join(STANDARD_WORKLOADS)}")
    parser.add_argument("--seconds", type=float, default=3, help="of each measurement")
    parser.add_argument("--threads", type=int, default=2, help="peers are also tried on one")
    parser.add_argument("--batch_size", type=int, default=0, help="replaces each workload's")
    parser.add_argument("--hidden", type=int, default=0, help="replaces each hidden layer's size")
    parser.add_argument("--widen", type=int, default=1, help="multiplies each hidden layer's size")
    parser.add_argument("--compile", action="store_true", help="also try torch.compile")
    parser.add_argument("--avx2", action="store_true", help="hold both sides to AVX2")
    parser.add_argument("--json", action="store_true", help="print the table's rows as JSON")
    parser.add_argument(
        "--scaling", action="store_true", help=f"also time ours on {ALONE}, and {BUSY}"
    )
    parser.add_argument(
        "--onnxruntime", metavar="PREFIX", help="also time the one that is installed there"
    )
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument(
        "--use_gpu", dest="device", action="store_const", const="cuda", help="--device=cuda"
    )
    options = parser.parse_args()
    for name in options.workloads:
        if name not in WORKLOADS:
            parser.error(f"unknown workload {name}; expected one of: {', '.join(WORKLOADS)}")
        if name in MODEL_WORKLOADS and (options.hidden or options.widen != 1):
            parser.error(f"{name} has a published model's shape, so it takes no other width")
    for name, least in {"rounds": 1, "widen": 1, "hidden": 0, "batch_size": 0}.items():
        if getattr(options, name) < least:
            parser.error(f"--{name} should be at least {least}, got {getattr(options, name)}")
    return options


def table_row(contenders: Contenders, version: str, peak: float) -> dict[str, str]:
    options = contenders.options
    timers: dict[str, Timer] = {OURS: partial(contenders.ours, options.threads)}
    if options.scaling:
        timers |= {ALONE: partial(contenders.ours, 1), BUSY: contenders.ours_beside_a_busy_process}
    onnx = contenders.onnx_runtime()
    with contenders.pytorch() as pytorch:
        times = take_turns(timers | pytorch | onnx, options.rounds, contenders.name)
    ms = {contender: median(rounds) for contender, rounds in times.items()}
    best = min(pytorch, key=ms.__getitem__)
    row = {
        "Workload": contenders.name,
        f"{OURS}, ms": f"{ms[OURS]:.3g}",
        f"PyTorch {version}, ms": f"{ms[best]:.3g}",
        "Its best setting": best,
        "Ratio": f"{ms[best] / ms[OURS]:.2f}",
        "By round": Ratios(times[best], times[OURS]).spread(),
    }
    if options.compile or options.json:
        eager = min(ms[setting] for setting in pytorch if setting.startswith("eager"))
        row["Ratio to eager"] = f"{eager / ms[OURS]:.2f}"
    if peak:
        gflops = contenders.workload.flops(contenders.sizes) / (1e6 * ms[OURS])
        row["Of the peak"] = f"{gflops / peak:.0%}"
    if options.scaling:
        row |= {f"{name.capitalize()}, ms": f"{ms[name]:.3g}" for name in (ALONE, BUSY)}
    if options.onnxruntime:
        row["ONNX Runtime, ms"] = f"{min(ms[each] for each in onnx):.3g}" if onnx else ""
    return row


def main() -> None:
    options = parse_options()
    os.environ.update(ONLY_AVX2 if options.avx2 else {})
    sizes = Sizes(options.batch_size, options.hidden, options.widen)
    ask_version = "from importlib.metadata import version; print(version('torch'))"
    version = output_of(options.python, "-c", ask_version).strip()
    with tempfile.TemporaryDirectory() as folder:
        has_peak = options.device == "cpu" and not options.json
        peak = options.threads * peak_gflops(Path(folder), options.avx2) if has_peak else 0
        rows = [
            table_row(Contenders(name, sizes, options, Path(folder)), version, peak)
            for name in options.workloads or STANDARD_WORKLOADS
        ]
    if options.json:
        print(json.dumps(rows))
        return
    if peak:
        print(f"The peak of {options.threads} cores is {peak:.0f} GFLOP/s.\n")
    print_row(*rows[0], is_header=True)
    for row in rows:
        print_row(*row.values())


if __name__ == "__main__":
    main()
