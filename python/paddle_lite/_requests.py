"""Turns keywords into a request, whose options the library declares and checks."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from paddle_lite import _native
from paddle_lite._table import NativeColumn, Table
from paddle_lite._trainer import fetch_model

options_of = cache(_native.options_of)


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _to_plain(value: Any) -> Any:
    """What json cannot write by itself: paths, NumPy's values, pydantic's classes, iterables."""
    if isinstance(value, type) and hasattr(value, "model_json_schema"):
        return value.model_json_schema()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, np.generic):
        return value.item()
    return os.fspath(value) if isinstance(value, os.PathLike) else list(value)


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
            request.set(name, json.dumps(value, default=_to_plain))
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
