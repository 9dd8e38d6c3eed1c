#!/usr/bin/env python3
"""Times a tuned model's JSON records with and without a schema and lookup, beside llama.cpp."""

import argparse
import json
import tempfile
import urllib.request
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from graphlib import TopologicalSorter
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

from harness import (
    HERE,
    THREADS,
    Ratios,
    make_parser,
    output_of,
    print_row,
    take_turns,
)
from serving import listening

MAX_TOKENS = 120
PLAIN = "free text"
# Without these, llama.cpp looks for matches of 12 tokens, which a short record never has.
LLAMA_LOOKUP = ["--spec-type", "ngram-mod", "--spec-ngram-mod-n-match", "3"]
LLAMA_LOOKUP += ["--spec-ngram-mod-n-min", "1", "--spec-ngram-mod-n-max", "6"]
Timed = tuple[float, list[str]]  # Seconds, and the texts.


def read_rows(path: Path) -> list[dict[str, str]]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def schema_of(rows: list[dict[str, str]]) -> dict[str, Any]:
    """Any string for each of the records' keys, in the order in which the records have them."""
    records = [list(json.loads(row["completion"])) for row in rows]
    order: TopologicalSorter[str] = TopologicalSorter()
    for keys in records:
        for index, key in enumerate(keys):
            order.add(key, *keys[:index])
    names = list(order.static_order())
    return {
        "type": "object",
        "properties": {name: {"type": "string"} for name in names},
        "required": [name for name in names if all(name in keys for keys in records)],
        "additionalProperties": False,
    }


def field_f1(texts: list[str], rows: list[dict[str, str]]) -> float:
    right = total = 0
    for text, row in zip(texts, rows, strict=True):
        wanted = json.loads(row["completion"])
        try:
            given = dict(json.loads(text))
        except (ValueError, TypeError):
            given = {}
        right += sum(wanted.get(key) == value for key, value in given.items())
        total += len(given) + len(wanted)
    return 2 * right / total


def time_ours(options: argparse.Namespace, *flags: str) -> Timed:
    """The whole command, which includes loading the model."""
    start = perf_counter()
    command = [options.trainer, "generate", f"--model={options.model}", f"--input={options.test}"]
    command += ["--chat", "--greedy", f"--max_length={MAX_TOKENS}", f"--threads={THREADS}"]
    output = output_of(*command, f"--batch_size={options.batch_size}", *flags, "--json")
    return perf_counter() - start, json.loads(output.splitlines()[-1])["texts"]


def time_server(options: argparse.Namespace, command: list[object], schema: object) -> Timed:
    """A request for each record, from as many clients as the batch has places."""
    form = {"type": "json_schema", "json_schema": {"name": "record", "schema": schema}}

    def ask(url: str, row: dict[str, str]) -> str:
        body = {"messages": [{"role": "user", "content": row["prompt"]}], "temperature": 0}
        data = json.dumps(body | {"max_tokens": MAX_TOKENS, "response_format": form}).encode()
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(f"{url}/v1/chat/completions", data, headers)
        with urllib.request.urlopen(request) as answer:
            return str(json.load(answer)["choices"][0]["message"]["content"])

    with listening(*command) as url, ThreadPoolExecutor(options.batch_size) as clients:
        start = perf_counter()
        texts = list(clients.map(partial(ask, url), read_rows(options.test)))
        return perf_counter() - start, texts


def llama_command(options: argparse.Namespace, folder: Path) -> list[object]:
    merged = folder / "merged"
    export = ["export", f"--model={options.model}", "--format=transformers", f"--output={merged}"]
    output_of(options.trainer, *export)
    output_of(options.python, HERE / "language_peers.py", "gguf", folder, merged)
    command: list[object] = [options.llama_server, "--model", folder / "f32.gguf", "--log-disable"]
    template = json.loads((merged / "tokenizer_config.json").read_text())["chat_template"]
    command += ["--jinja", "--chat-template", template]
    places = options.batch_size
    return [*command, "--threads", THREADS, "--parallel", places, "--ctx-size", 256 * places]


def main() -> None:
    parser = make_parser(__doc__, rounds=3)
    parser.add_argument("--model", required=True, help="as finetune_chat.prototxt trains it")
    parser.add_argument("--train", type=Path, required=True, help="the rows that give the schema")
    parser.add_argument("--test", type=Path, required=True)
    parser.add_argument("--batch_size", type=int, default=1)
    parser.add_argument("--llama_server", help="llama.cpp's program")
    options = parser.parse_args()
    schema = schema_of(read_rows(options.train))
    schema_flag = f"--json_schema={json.dumps(schema)}"
    serve = [options.trainer, "serve", f"--model={options.model}", f"--threads={THREADS}"]
    timers: dict[str, Callable[[], Timed]] = {
        PLAIN: partial(time_ours, options, "--nolookup"),
        "schema and lookup": partial(time_ours, options, schema_flag),
        "served, schema and lookup": partial(time_server, options, serve, schema),
    }
    with tempfile.TemporaryDirectory() as folder:
        if options.llama_server:
            llama = llama_command(options, Path(folder))
            timers["llama.cpp, schema"] = partial(time_server, options, llama, schema)
            timers["llama.cpp, schema and lookup"] = partial(
                time_server, options, [*llama, *LLAMA_LOOKUP], schema
            )
        runs = take_turns(timers, options.rounds)
    print_row("Decoding", "Seconds", "Speed", "Field F1", is_header=True)
    for name, rounds in runs.items():
        seconds = [each for each, _ in rounds]
        speed = Ratios((each for each, _ in runs[PLAIN]), seconds)
        f1 = field_f1(rounds[0][1], read_rows(options.test))
        print_row(name, f"{median(seconds):.1f}", speed, f"{f1:.3f}")


if __name__ == "__main__":
    main()
