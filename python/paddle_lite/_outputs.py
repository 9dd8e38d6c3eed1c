"""Turns the library's outputs into columns, named as in the CSV files of `predict`."""

import itertools
import math
import sys
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Columns: TypeAlias = dict[str, NDArray[Any]]

# Members of an answer that are false where they are left out.
_FLAGS = ("rejected", "truncated")


def _label_columns(name: str, labels: NDArray[Any], probabilities: NDArray[Any]) -> Columns:
    """The last axis of both arrays is the rank."""
    columns: Columns = {}
    for rank in range(labels.shape[-1]):
        ranked = f"{name}_{rank + 1}" if rank > 0 else name
        columns[ranked] = labels[..., rank]
        columns[f"{ranked}_probability"] = probabilities[..., rank]
    return columns


@dataclass
class Output:
    """One layer's output for a batch. Its values, labels and probabilities are flat."""

    name: str
    shape: list[int]
    is_sequence: bool
    levels: list[float]
    values: NDArray[Any]
    offsets: list[int]
    labels: list[str]
    probabilities: list[float]

    def to_columns(self, keeps_axis_of_one: bool) -> Columns:
        if self.labels:
            columns = self._label_columns()
        elif self.levels:
            columns = self._quantile_columns()
        else:
            is_number = math.prod(self.shape) == 1 and not keeps_axis_of_one
            columns = {self.name: self.values.reshape(-1, *([] if is_number else self.shape))}
        if not self.is_sequence:
            return columns
        return {name: self._split(steps) for name, steps in columns.items()}

    def _label_columns(self) -> Columns:
        rows = self.values.size // math.prod(self.shape)
        shape = (rows, *self.shape[:-1], -1)
        labels = np.array(self.labels, dtype=object).reshape(shape)
        probabilities = np.array(self.probabilities, dtype=np.float32).reshape(shape)
        return _label_columns(self.name, labels, probabilities)

    def _quantile_columns(self) -> Columns:
        width = math.prod(self.shape) // len(self.levels)
        values = self.values.reshape(-1, len(self.levels), *([width] if width > 1 else []))
        return {f"{self.name}_{level:g}": values[:, i] for i, level in enumerate(self.levels)}

    def _split(self, steps: NDArray[Any]) -> NDArray[Any]:
        sequences = (steps[begin:end] for begin, end in itertools.pairwise(self.offsets))
        return np.fromiter(sequences, dtype=object)


def output_columns(outputs: list[dict[str, Any]], keeps_axis_of_one: bool) -> Columns:
    parts = (Output(**fields).to_columns(keeps_axis_of_one) for fields in outputs)
    return {name: values for part in parts for name, values in part.items()}


def add_truncated_column(columns: Columns, samples: list[int]) -> None:
    """Marks the samples whose text was cut to the model's limit."""
    flags = np.zeros(len(next(iter(columns.values()))), dtype=np.bool_)
    flags[samples] = True
    name = "truncated"
    while name in columns:
        name = f"input_{name}"
    columns[name] = flags


def _is_ranking(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first, dict) and first.keys() == {"label", "probability"}


def _ranking_columns(name: str, rankings: list[list[dict[str, Any]]]) -> Columns:
    labels = [[each["label"] for each in ranking] for ranking in rankings]
    probabilities = [[each["probability"] for each in ranking] for ranking in rankings]
    return _label_columns(
        name, np.array(labels, dtype=object), np.array(probabilities, dtype=np.float32)
    )


def answer_columns(answers: list[dict[str, Any]]) -> Columns:
    """A column for each member of the rows' JSON. An object gives one for each of its own."""
    columns: Columns = {}
    for name in dict.fromkeys(name for answer in answers for name in answer):
        values: list[Any] = [answer.get(name) for answer in answers]
        if all(isinstance(value, dict) for value in values):
            columns |= {f"{name}_{key}": each for key, each in answer_columns(values).items()}
        elif all(_is_ranking(value) for value in values):
            columns |= _ranking_columns(name, values)
        elif all(isinstance(value, bool | None) for value in values) and name in _FLAGS:
            columns[name] = np.array([bool(value) for value in values])
        else:
            columns[name] = np.fromiter(values, dtype=object)
    return columns


def to_frame(columns: Columns, index: Any) -> Any:
    """A sample's vector becomes one cell."""
    cells = {name: list(values) if values.ndim > 1 else values for name, values in columns.items()}
    return sys.modules["pandas"].DataFrame(cells, index=index)
