"""Turns keywords into a request, whose options the library declares and checks."""

import json
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum
from functools import cache
from typing import Any, get_origin

import numpy as np

from paddle_lite import _native
from paddle_lite._table import NativeColumn, Table
from paddle_lite._trainer import fetch_model

options_of = cache(_native.options_of)

_WHAT_OPTIONS_TAKE = {
    "json_schema": 'a JSON Schema such as {"type": "string"}, its file, or the class of a pydantic '
    "model; for another type T, give pydantic.TypeAdapter(T).json_schema()",
    "tools": 'a list such as [{"name": "f", "parameters": a schema or pydantic class}], or a file',
    "choices": "a list of texts or numbers, or an Enum class",
    "regex": "a string or a compiled pattern",
    "tool_choice": '"auto", "required", "none" or the name of a tool',
}


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _to_plain(value: Any) -> Any:
    """What json cannot write by itself: paths, NumPy's values, pydantic's classes, iterables."""
    if isinstance(value, type) and hasattr(value, "model_json_schema"):
        return value.model_json_schema()
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    # list[int] and a pydantic model's instance can be iterated, but are no lists.
    if not isinstance(value, Iterable) or get_origin(value) or hasattr(value, "model_json_schema"):
        raise TypeError(f"{value!r:.80}")
    return list(value)


def _pattern_text(pattern: re.Pattern[str]) -> str:
    """Flags go into the text, where the library takes or refuses each."""
    letters = {re.IGNORECASE: "i", re.MULTILINE: "m", re.DOTALL: "s", re.VERBOSE: "x"}
    flags = "".join(letter for flag, letter in letters.items() if pattern.flags & flag)
    return f"(?{flags}){pattern.pattern}" if flags else pattern.pattern


def _to_json(name: str, value: Any) -> str:
    if name == "regex" and isinstance(value, re.Pattern):
        value = _pattern_text(value)
    if name == "tool_choice" and isinstance(value, Mapping) and value.get("type") == "function":
        function = value.get("function", value)
        value = function.get("name", value) if isinstance(function, Mapping) else value
    try:
        # Such a class would become a bare schema, which lacks a tool's name.
        if name == "tools" and isinstance(value, list | tuple):
            for tool in value:
                if callable(tool):
                    raise TypeError(f"{tool!r:.80}")
        return json.dumps(value, default=_to_plain)
    except (TypeError, ValueError, RecursionError) as error:
        takes = _WHAT_OPTIONS_TAKE.get(name, "a value that JSON can hold")
        raise _native.Error(f"{name} should be {takes}; got {error}") from None


def _is_json_text(value: object) -> bool:
    return isinstance(value, str) and (
        value.lstrip("\ufeff \t\r\n").startswith(("{", "[")) or value in ("true", "false")
    )


def make_request(command: str, options: Mapping[str, Any]) -> _native.Request:
    """As data, a string or a path names files, and anything else holds the rows."""
    request = _native.Request(command)
    known = options_of(command)
    for name, value in options.items():
        if name not in known:
            raise TypeError(f"{command} has no option {name!r}; its options are {', '.join(known)}")
        if known[name].type == "rows" and value is not None and not is_path(value):
            table = value if isinstance(value, Table) else Table(value)
            request.set_rows(name, table.to_json_rows())
        elif known[name].type.startswith("json") and _is_json_text(value):
            request.set(name, value)
        else:
            request.set(name, _to_json(name, value))
    return request


def new_session(
    model: _native.Model | None = None,
    on_pass: Callable[[int, dict[str, float]], None] | None = None,
    train_samples: Sequence[NativeColumn] = (),
    test_samples: Sequence[NativeColumn] = (),
) -> _native.Session:
    on_pass = on_pass or (lambda _epoch, _metrics: None)
    return _native.Session(model, fetch_model, on_pass, train_samples, test_samples)


def run_in(session: _native.Session, command: str, options: Mapping[str, Any]) -> dict[str, Any]:
    return dict(json.loads(session.run(make_request(command, options))))
