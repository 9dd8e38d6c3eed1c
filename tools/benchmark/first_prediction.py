#!/usr/bin/env python3
"""Times a whole process that loads a model and predicts once, in turn with `import torch`.

The model is the towers workload's, whose query table has 256 MB, and then the same with small
tables. Then come two published models in int8, in turn with the same answer from their own Python
libraries. All files are in the page cache.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from harness import HERE, MINILM, SMOLLM, Ratios, make_parser, milliseconds, output_of, print_row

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


def compare(command: list[str], code: str, folder: Path, options: argparse.Namespace) -> None:
    own = partial(output_of, options.trainer, *command, "--model=run/model.safetensors", cwd=folder)
    peer = partial(output_of, options.python, "-c", code, cwd=folder)
    rounds = [(milliseconds(own), milliseconds(peer)) for _ in range(1 + options.rounds)]
    ours, theirs = zip(*rounds[1:], strict=True)  # The first fills the page cache.
    megabytes = (folder / "run/model.safetensors").stat().st_size / 1e6
    figures = (f"{x:.0f}" for x in (median(ours), median(theirs), median(theirs) / median(ours)))
    print_row(f"{megabytes:.3g} MB", *figures, Ratios(theirs, ours).spread(digits=0))


def compare_towers(config: str, folder: Path, options: argparse.Namespace) -> None:
    (folder / "net.prototxt").write_text(config)
    (folder / "ids.csv").write_text("query_id,item_id\n7,3\n")
    files = ["--config=net.prototxt", "--train_data=ids.csv", "--save_dir=run"]
    output_of(options.trainer, "train", *files, "--num_passes=0", cwd=folder)
    compare(["predict", "--input=ids.csv"], "import torch", folder, options)


def compare_published(model: str, folder: Path, options: argparse.Namespace) -> None:
    (folder / "run").mkdir()
    (folder / "text.csv").write_text("text\nHello\n")
    flags = [f"--model=hf:{model}", "--dtype=int8", "--output=run/model.safetensors"]
    output_of(options.trainer, "export", *flags, cwd=folder)
    cached = output_of(options.trainer, "download", f"--model=hf:{model}")
    command, code = PUBLISHED[model]
    compare(command, code.format(cached.strip()), folder, options)


def main() -> None:
    options = make_parser(__doc__, rounds=7).parse_args()
    options.trainer = Path(options.trainer).resolve()
    config = (HERE / "configs/towers.prototxt").read_text()
    print_row("Model", "paddle_lite, ms", "Python, ms", "Ratio", "By round", is_header=True)
    for text in [config, config.replace("vocab_size: 100000", "vocab_size: 100")]:
        with tempfile.TemporaryDirectory() as folder:
            compare_towers(text, Path(folder), options)
    for model in PUBLISHED:
        with tempfile.TemporaryDirectory() as folder:
            compare_published(model, Path(folder), options)


if __name__ == "__main__":
    main()
