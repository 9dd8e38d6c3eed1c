#!/usr/bin/env python3
"""Measures what a few labels give, on CSV files with the columns text and category.

calibrate: MiniLM on ten rows a class, with and without calibration, and with no rows at all.
distil:    text_classifier, taught by that model on all the other rows without their labels.
reject:    the shares of rows that are rejected, with some classes left out of training.
"""

import argparse
import csv
import json
import random
import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

from harness import MINILM, ROOT, TRAINER, output_of

ROWS_OF_CLASS = 10
SHARE_LEFT_OUT = 17 / 77
Row = tuple[str, str]


def read_rows(path: Path) -> list[Row]:
    with path.open(newline="") as file:
        return [(row["text"], row["category"]) for row in csv.DictReader(file)]


def few_of_each_class(rows: list[Row], seed: int) -> list[Row]:
    by_class: dict[str, list[Row]] = {}
    for row in random.Random(seed).sample(rows, len(rows)):
        by_class.setdefault(row[1], []).append(row)
    return [row for own in by_class.values() for row in own[:ROWS_OF_CLASS]]


class Jobs:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.folder = folder
        self.rows = read_rows(options.train)
        self.few = few_of_each_class(self.rows, options.sample)

    def write(self, name: str, rows: list[Row]) -> Path:
        with (self.folder / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("text", "category"), *rows])
        return self.folder / f"{name}.csv"

    def run(self, *arguments: object) -> list[Any]:
        output = output_of(self.options.trainer, *arguments, "--json")
        return [json.loads(line) for line in output.splitlines()]

    def train(self, name: str, example: str, rows: list[Row], *flags: str) -> Path:
        model = self.folder / name / "model.safetensors"
        if not model.exists():
            start = perf_counter()
            files = [f"--train_data={self.write(name, rows)}", f"--save_dir={model.parent}"]
            self.run("train", f"--config={ROOT}/examples/{example}.prototxt", *files, *flags)
            print(f"{name}: trained in {perf_counter() - start:.1f} s")
        return model

    def score(self, name: str, model: object) -> None:
        [result] = self.run("test", f"--model={model}", f"--test_data={self.options.test}")
        accuracy, error = result["accuracy"], result["calibration_error"]
        print(f"{name}: accuracy {accuracy:.4f}, calibration error {error:.4f}")

    def teacher(self) -> Path:
        return self.train("calibrated", "finetune_classifier", self.few)

    def calibrate(self) -> None:
        self.score("no training", f"hf:{MINILM}")
        every_row = "--set=calibrate: NEVER validation_share: 0"
        self.score("plain", self.train("plain", "finetune_classifier", self.few, every_row))
        self.score("calibrated", self.teacher())

    def seconds_for_row(self, model: Path, copies: int) -> float:
        """The time that further rows add to the command, so without loading the model."""
        rows = read_rows(self.options.test)

        def seconds(count: int) -> float:
            files = [f"--input={self.write('timed', count * rows)}", f"--model={model}"]
            start = perf_counter()
            self.run("predict", *files, "--k=1", f"--output={self.folder}/answers.csv")
            return perf_counter() - start

        return median(seconds(1 + copies) - seconds(1) for _ in range(3)) / (copies * len(rows))

    def distil(self) -> None:
        labelled = set(self.few)
        rows = [row if row in labelled else (row[0], "") for row in self.rows]
        self.score("teacher", self.teacher())
        self.score("alone", self.train("alone", "text_classifier", self.few))
        student = self.train("student", "text_classifier", rows, f"--teacher={self.teacher()}")
        self.score("student", student)
        slow, fast = self.seconds_for_row(self.teacher(), 1), self.seconds_for_row(student, 50)
        print(f"a row: {slow * 1e6:.0f} µs and {fast * 1e6:.1f} µs, or {slow / fast:.0f} times")

    def reject(self) -> None:
        classes = sorted({category for _, category in self.rows})
        unknown = random.Random(1).sample(classes, round(SHARE_LEFT_OUT * len(classes)))
        test = read_rows(self.options.test)
        for example, rows in [("finetune_classifier", self.few), ("text_classifier", self.rows)]:
            known = [row for row in rows if row[1] not in unknown]
            model = self.train(f"known_{example}", example, known)
            flags = [f"--model={model}", f"--input={self.options.test}", "--reject=0.05"]
            answers = self.run("predict", *flags)[:-1]
            for name, is_unknown in [("known", False), ("left-out", True)]:
                rejected = [
                    answer["rejected"]
                    for answer, row in zip(answers, test, strict=True)
                    if (row[1] in unknown) == is_unknown
                ]
                print(f"{example}: {sum(rejected) / len(rejected):.3f} of the {name} rows")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="+", choices=["calibrate", "distil", "reject"])
    parser.add_argument("--train", type=Path, required=True)
    parser.add_argument("--test", type=Path, required=True)
    parser.add_argument("--sample", type=int, default=1, help="seeds the choice of the few rows")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the rows and the models")
    parser.add_argument("--trainer", default=TRAINER)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        jobs = Jobs(options, options.keep or Path(name))
        for job in options.jobs:
            getattr(jobs, job)()


if __name__ == "__main__":
    main()
