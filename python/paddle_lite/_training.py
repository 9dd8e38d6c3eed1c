import os
from collections.abc import Callable
from typing import TypeAlias

from paddle_lite import _native
from paddle_lite._model import Model
from paddle_lite._table import Data, NativeColumn, Table
from paddle_lite._trainer import fetch_model

PathLike: TypeAlias = str | os.PathLike[str]


def _files_or_columns(data: PathLike | Data | None) -> str | list[NativeColumn]:
    if data is None:
        return ""
    return os.fspath(data) if isinstance(data, str | os.PathLike) else Table(data).to_native()


def _read_config(config: PathLike, pretrained: PathLike) -> _native.Config:
    is_text = isinstance(config, str) and "{" in config and "layer" in config
    if is_text:
        return _native.Config.parse(str(config), os.fspath(pretrained), fetch_model)
    return _native.Config.load(config, os.fspath(pretrained), fetch_model)


def train(
    config: PathLike,
    data: PathLike | Data | None = None,
    *,
    test_data: PathLike | Data | None = None,
    num_passes: int | None = None,
    batch_size: int | None = None,
    group: str = "",
    pretrained: PathLike = "",
    init_model: Model | None = None,
    save_dir: PathLike = "",
    resume: bool = False,
    overwrite: bool = False,
    on_pass: Callable[[int, dict[str, float]], None] | None = None,
    threads: int = 0,
    seed: int = 1,
) -> Model:
    """Trains the network of a prototxt file, or of such a file's text.

    `data` and `test_data` are paths, DataFrames or dicts of columns; by default, the config's. The
    other options are the flags of `paddle_trainer train`. After each epoch, `on_pass` gets its
    number and its metrics. On Ctrl-C, a run with a `save_dir` writes a checkpoint before it raises.
    """
    options = _native.TrainOptions()
    if num_passes is not None:
        options.num_passes = num_passes
    if init_model is not None:
        options.start_from = init_model._native
    options.batch_size = batch_size or 0
    options.group = group
    options.save_dir = save_dir
    options.resume = resume
    options.overwrite = overwrite
    native, metrics = _native.train(
        _read_config(config, pretrained),
        options,
        _files_or_columns(data),
        _files_or_columns(test_data),
        on_pass or (lambda _epoch, _metrics: None),
        threads,
        seed,
    )
    return Model(native, threads, metrics)
