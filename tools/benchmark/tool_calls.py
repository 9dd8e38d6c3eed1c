#!/usr/bin/env python3
"""Judges SmolLM2's tool calls on BFCL's sets simple_python and multiple.

accuracy: the share of right calls on held-out functions, before and after LoRA.
validity: whether jsonschema passes every finished answer of 1,000 at a temperature of 1.5.
"""

import argparse
import json
import re
import tempfile
import zlib
from pathlib import Path
from typing import Any

from harness import ROOT, SMOLLM, TRAINER, output_of

JSON_TYPES = {"dict": "object", "float": "number", "tuple": "array"}
TRAINING_ROWS = 200
TEST_ROWS = 100
SAMPLED_SCHEMAS = 500
Row = dict[str, Any]


def as_json_schema(schema: Row) -> Row:
    """BFCL spells types as Python does."""
    result = dict(schema, type=JSON_TYPES.get(schema["type"], schema["type"]))
    if result["type"] == "any":
        del result["type"]
    if "items" in schema:
        result["items"] = as_json_schema(schema["items"])
    if "properties" in schema:
        result["properties"] = {k: as_json_schema(v) for k, v in schema["properties"].items()}
    return result


def read_cases(folder: Path) -> list[Row]:
    """The cases of both sets, shuffled by a hash of their ids."""
    cases = []
    for name in ("simple_python", "multiple"):
        questions = (folder / f"{name}.jsonl").read_text().splitlines()
        answers = (folder / f"{name}.answers.jsonl").read_text().splitlines()
        for row, answer in zip(map(json.loads, questions), map(json.loads, answers), strict=True):
            [(function, accepted)] = answer["ground_truth"][0].items()
            tools = [
                {
                    "type": "function",
                    "function": f | {"parameters": as_json_schema(f["parameters"])},
                }
                for f in row["function"]
            ]
            asked = {"messages": row["question"][0], "tools": tools}
            cases.append({"id": row["id"], "asked": asked, "name": function, "accepted": accepted})
    return sorted(cases, key=lambda case: zlib.crc32(case["id"].encode()))


def called_schema(case: Row) -> Row:
    functions = (tool["function"] for tool in case["asked"]["tools"])
    schema: Row = next(f["parameters"] for f in functions if f["name"] == case["name"])
    return schema


def first_accepted(value: Any) -> Any:
    """In BFCL's answers, each member has a list of right values, where "" lets it be left out."""
    if isinstance(value, dict):
        return {k: first_accepted(v[0]) for k, v in value.items() if v and "" not in v}
    return [first_accepted(item) for item in value] if isinstance(value, list) else value


def is_accepted(given: Any, accepted: Any) -> bool:
    """Like BFCL, it ignores the case, spaces and punctuation of strings."""
    if isinstance(accepted, dict):
        return (
            isinstance(given, dict)
            and given.keys() <= accepted.keys()
            and all(
                any(is_accepted(given[key], each) for each in values)
                if key in given
                else "" in values
                for key, values in accepted.items()
            )
        )
    if isinstance(accepted, list):
        is_as_long = isinstance(given, list) and len(given) == len(accepted)
        return is_as_long and all(map(is_accepted, given, accepted))
    if isinstance(accepted, str) and isinstance(given, str):
        return len({re.sub(r"[ ,./\-_*^]", "", text).lower() for text in (given, accepted)}) == 1
    return bool(given == accepted)


def with_answer(case: Row) -> Row:
    values = first_accepted(case["accepted"])
    ordered = {key: values[key] for key in called_schema(case)["properties"] if key in values}
    call = {"name": case["name"], "arguments": json.dumps(ordered)}
    answer = {"role": "assistant", "tool_calls": [{"type": "function", "function": call}]}
    return {**case["asked"], "messages": [*case["asked"]["messages"], answer]}


def write_rows(path: Path, rows: list[Row]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def generate(options: argparse.Namespace, model: object, *flags: str) -> list[Row]:
    output = output_of(options.trainer, "generate", f"--model={model}", *flags, "--json")
    samples: list[Row] = json.loads(output.splitlines()[-1])["samples"]
    return samples


def measure_accuracy(options: argparse.Namespace, cases: list[Row], folder: Path) -> None:
    # The two sets share functions, so the split is by the function that is called.
    is_held_out = {case["name"]: zlib.crc32(case["name"].encode()) % 4 == 0 for case in cases}
    test = [case for case in cases if is_held_out[case["name"]]][:TEST_ROWS]
    train = [with_answer(case) for case in cases if not is_held_out[case["name"]]][:TRAINING_ROWS]
    data = write_rows(folder / "train.jsonl", train)
    config = ROOT / "examples/finetune_chat.prototxt"
    run = [f"--config={config}", f"--train_data={data}", f"--save_dir={folder}/run"]
    tuned = folder / "run/model.safetensors"
    if not tuned.exists():
        output_of(options.trainer, "train", *run, f"--threads={options.threads}")

    questions = write_rows(folder / "test.jsonl", [case["asked"] for case in test])
    flags = [f"--input={questions}", "--greedy", "--max_length=160", "--tool_choice=required"]
    flags += ["--noparallel_tool_calls", f"--threads={options.threads}"]
    for when, model in (("before", f"hf:{SMOLLM}"), ("after", tuned)):
        names = calls = 0
        for case, sample in zip(test, generate(options, model, *flags), strict=True):
            if sample["finish_reason"] == "tool_calls":
                [call] = sample["tool_calls"]
                if call["name"] == case["name"]:
                    names += 1
                    calls += is_accepted(json.loads(call["arguments"]), case["accepted"])
        print(f"{when} LoRA: {names} right functions and {calls} right calls, of {len(test)}")


def measure_validity(options: argparse.Namespace, cases: list[Row], folder: Path) -> None:
    import jsonschema

    model = folder / "int8.safetensors"
    if not model.exists():
        output_of(
            options.trainer, "export", f"--model=hf:{SMOLLM}", f"--output={model}", "--dtype=int8"
        )
    schemas = [called_schema(case) for case in cases[:SAMPLED_SCHEMAS]]
    # A row's one tool is how it gets a schema of its own.
    rows = [
        {"prompt": "Call f.", "tools": [{"name": "f", "parameters": schema}]} for schema in schemas
    ]
    flags = [f"--input={write_rows(folder / 'schemas.jsonl', rows)}", "--chat", "--tool_choice=f"]
    flags += ["--count=2", "--temperature=1.5", "--max_length=128", f"--threads={options.threads}"]
    samples = generate(options, model, *flags)
    verdicts = [
        jsonschema.Draft202012Validator(schemas[number // 2]).is_valid(
            json.loads(sample["tool_calls"][0]["arguments"])
        )
        for number, sample in enumerate(samples)
        if sample["finish_reason"] == "tool_calls"
    ]
    print(f"of {len(samples)} answers, {len(verdicts)} finished, and {sum(verdicts)} are valid")


def main() -> None:
    jobs = {"accuracy": measure_accuracy, "validity": measure_validity}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--bfcl", type=Path, required=True, help="the folder of the data")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the rows and the models")
    parser.add_argument("--threads", type=int, default=0)
    parser.add_argument("--trainer", default=TRAINER)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        jobs[options.job](options, read_cases(options.bfcl), options.keep or Path(name))


if __name__ == "__main__":
    main()
