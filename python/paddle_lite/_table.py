"""Turns what users have in memory into the columns that the library reads."""

import base64
import json
import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from paddle_lite._native import Error

Data: TypeAlias = Mapping[str, Any] | Iterable[Any] | str | bytes
"""A DataFrame, a dict of columns, a list of dicts, or the values of a model's only column."""

NativeColumn: TypeAlias = tuple[str, list[str] | NDArray[Any], int]


def is_frame(data: object) -> bool:
    """It does not import pandas, which the package does not need."""
    return isinstance(data, getattr(sys.modules.get("pandas"), "DataFrame", ()))


def _is_missing(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return (
        value is None
        or (isinstance(value, float | np.floating) and math.isnan(value))
        or (pandas is not None and (value is pandas.NA or value is pandas.NaT))
    )


def to_field(value: object) -> str:
    """The value as a CSV file would have it."""
    if isinstance(value, str):
        return value
    if _is_missing(value):
        return ""
    if isinstance(value, bytes):
        is_image = value.startswith((b"\x89PNG", b"\xff\xd8\xff"))
        return (b"data:image/*;base64," + base64.b64encode(value) if is_image else value).decode()
    if isinstance(value, list | tuple | np.ndarray):
        if all(isinstance(item, str) for item in value):
            return "".join(f"\x1f{item}" for item in value)  # The library's mark of a list's item.
        return json.dumps(list(value), ensure_ascii=False, default=lambda item: item.tolist())
    if isinstance(value, float | np.floating):
        return np.format_float_positional(value, trim="-")  # The id 7.0 is the id 7.
    return str(value)


def _to_json_value(value: Any) -> Any:
    """A request's rows never make the library open a file, so an image's is read here."""
    if isinstance(value, np.ndarray) and value.dtype == np.uint8:
        value = value / 255
    if isinstance(value, list | tuple | np.ndarray):
        return [_to_json_value(item) for item in value]
    if isinstance(value, Mapping):
        return value
    if _is_missing(value):
        return None
    if (
        isinstance(value, int | float | np.number)
        and not isinstance(value, bool)
        and math.isfinite(value)
    ):
        return json.loads(to_field(value))
    return to_field(value.read_bytes() if isinstance(value, Path) else value)


def to_json(value: Any) -> str:
    """Unlike a table's cells, its values keep their types. Dates become their texts."""

    def plain(each: Any) -> Any:
        if isinstance(each, Mapping):
            return {str(name): plain(inner) for name, inner in each.items()}
        if isinstance(each, list | tuple | set | np.ndarray):
            return [plain(item) for item in each]
        if _is_missing(each):
            return None
        return each.item() if isinstance(each, np.number | np.bool_) else each

    return json.dumps(plain(value), ensure_ascii=False, default=str)


def _to_array(values: Any) -> NDArray[Any]:
    """An array with a sample on each row. It has either numbers or Python objects."""
    if isinstance(values, Mapping):  # DataFrame.to_dict gives each column so.
        values = values.values()
    elif isinstance(values, str | bytes) or not isinstance(values, Iterable):
        values = [values]
    if isinstance(getattr(values, "dtype", None), np.dtype) and values.dtype.kind in "fiu":
        numbers = np.asarray(values)
        # As a label or a category, NaN would otherwise be the word "nan".
        has_gaps = numbers.ndim == 1 and np.isnan(numbers).any()
        return np.fromiter(numbers, dtype=object) if has_gaps else numbers
    cells = np.fromiter(values, dtype=object)
    if len(cells) > 0 and all(isinstance(cell, np.ndarray) for cell in cells):
        [(_shape, dtype), *others] = {(cell.shape, cell.dtype) for cell in cells}
        if not others and dtype.kind in "fiu":
            return np.stack(list(cells))
    return cells


def _to_numbers(values: NDArray[Any]) -> NDArray[Any]:
    wanted = values.dtype
    if wanted not in (np.float64, np.uint8):
        wanted = np.dtype(np.float32 if wanted.kind == "f" else np.int64)
    return np.ascontiguousarray(values, dtype=wanted).reshape(-1)


def _to_native(name: str, values: NDArray[Any]) -> NativeColumn:
    # uint64 has values that int64 lacks, and a hashed id is often one.
    if values.dtype == object or (values.dtype == np.uint64 and values.ndim == 1):
        return name, [to_field(value) for value in values], len(values)
    return name, _to_numbers(values), len(values)


def _is_row_of_texts(row: object) -> bool:
    return isinstance(row, list | tuple | np.ndarray) and any(isinstance(v, str) for v in row)


def _columns_of(data: Any, names: Sequence[str]) -> dict[str, Any]:
    if is_frame(data) or isinstance(data, Mapping):
        columns = {str(name): values for name, values in data.items()}
        if len(columns) < len(data.keys()):
            raise Error("expected columns with different names, but two have the same")
        return columns
    values = _to_array(data)
    if len(values) > 0 and isinstance(values[0], Mapping):
        keys = dict.fromkeys(key for row in values for key in row)
        return {str(key): [row.get(key) for row in values] for key in keys}
    if values.dtype != object or not any(map(_is_row_of_texts, values)):
        return {"": values}
    # Such as the pairs of a query and a passage that a reranker reads.
    widths = {len(row) if _is_row_of_texts(row) else 0 for row in values}
    if widths == {1}:
        return {"": [row[0] for row in values]}
    if widths != {len(names)}:
        raise Error(f"expected columns with names, or rows with a value for each of {list(names)}")
    return dict(zip(names, zip(*values, strict=True), strict=True))


class Table:
    """Columns of one length, any of whose rows can be given to the library."""

    def __init__(self, data: Data, names: Sequence[str] = ()) -> None:
        """`names` are the columns that the model reads, if it is known."""
        self._columns = {name: _to_array(each) for name, each in _columns_of(data, names).items()}
        lengths = {name: len(values) for name, values in self._columns.items()}
        if len(set(lengths.values())) != 1:
            raise Error(f"expected columns of one length, got {lengths}")
        self.rows = next(iter(lengths.values()))

    def to_native(self, rows: slice = slice(None)) -> list[NativeColumn]:
        return [_to_native(name, values[rows]) for name, values in self._columns.items()]

    def to_json_rows(self) -> list[str]:
        cells = [map(_to_json_value, values) for values in self._columns.values()]
        objects = (dict(zip(self._columns, row, strict=True)) for row in zip(*cells, strict=True))
        if list(self._columns) == [""]:  # A bare value cannot be null.
            return [json.dumps("" if row[""] is None else row[""]) for row in objects]
        return [json.dumps(row) for row in objects]

    def layout(self) -> str:
        """A row of JSON with lists where the first row has them, and none of its values."""

        def blank(cell: object) -> object:
            if isinstance(cell, str):
                return " " if " " in cell or "[" in cell else ""  # Such a text may spell a list.
            return [] if isinstance(cell, list | tuple | np.ndarray) else 0

        row = {name: blank(values[0]) for name, values in self._columns.items()}
        return json.dumps(row[""] if list(row) == [""] else row)
