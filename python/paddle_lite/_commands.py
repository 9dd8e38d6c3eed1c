"""The commands that need no model to start from."""

import math
import os
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from paddle_lite._model import Model
from paddle_lite._requests import is_path, new_session, run_in
from paddle_lite._table import Data, Table

PathLike: TypeAlias = str | os.PathLike[str]


def _metrics_of(answer: Mapping[str, Any], prefix: str = "") -> dict[str, float]:
    metrics: dict[str, float] = {}
    for name, value in answer.items():
        if isinstance(value, Mapping):
            metrics |= _metrics_of(value, f"{prefix}{name}/")
        elif isinstance(value, float | int | None) and name not in ("samples", "pass"):
            metrics[prefix + name] = math.nan if value is None else value
    return metrics


def run(command: str, /, **options: Any) -> dict[str, Any]:
    """Runs any command of `paddle_trainer`, with its flags as keywords, and gives its JSON."""
    return run_in(new_session(), command, options)


def load(model: PathLike, **options: Any) -> Model:
    """Opens a model file, a folder in Hugging Face's layout, or `hf:ORG/NAME`.

    The options are those of the command `load`, such as `adapter`, `threads` and `use_gpu`.
    """
    session = new_session()
    run_in(session, "load", {"model": model, **options})
    return Model(session.model(), options.get("threads") or 0)


def train(
    config: PathLike | None = None,
    data: PathLike | Data | None = None,
    *,
    init_model: Model | PathLike | None = None,
    on_pass: Callable[[int, dict[str, float]], None] | None = None,
    **options: Any,
) -> Model:
    """Trains the network of a prototxt file or of such a file's text, or else one for a `target`.

    `data` and `test_data` are paths, DataFrames or dicts of columns; by default, the config's. The
    options are those of the command `train`. After each epoch, `on_pass` gets its number and its
    metrics. On Ctrl-C, a run with a `save_dir` writes a checkpoint before it raises.
    """
    if data is None and options.get("target"):
        config, data = None, config  # As in train(frame, target="price").
    start = init_model._native if isinstance(init_model, Model) else None
    options = {
        "config": config,
        "train_data": data,
        "init_model": "session:" if start else init_model,
        **options,
    }
    # A config's data layers take arrays as they are. Drafting and teaching have to read rows.
    reads_rows = options.get("target") or options.get("teacher")
    samples = [
        []
        if options.get(name) is None or is_path(options[name]) or reads_rows
        else Table(options.pop(name)).to_native()
        for name in ("train_data", "test_data")
    ]
    session = new_session(start, on_pass, *samples)
    answer = run_in(session, "train", options)
    verdict = answer.pop("verdict", None)
    return Model(session.model(), options.get("threads") or 0, _metrics_of(answer), verdict)
