from collections.abc import Callable, Sequence
from enum import Enum
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Path: TypeAlias = str | PathLike[str]
_Columns: TypeAlias = Sequence[tuple[str, list[str] | NDArray[Any], int]]

class Error(ValueError): ...

class Precision(Enum):
    f32 = 0
    f16 = 1
    bf16 = 2
    int8 = 3
    int4 = 4
    as_loaded = 5

class Model:
    def save(self, path: _Path, precision: Precision, /) -> None: ...
    def embedding_layer(self) -> str: ...
    def search_layers(self, layers: Sequence[str], /) -> tuple[str, str]: ...

class Predictor:
    def __init__(self, model: Model, layers: Sequence[str], k: int, threads: int, /) -> None: ...
    def columns(self) -> list[str]: ...
    def predict(self, columns: _Columns, /) -> list[dict[str, Any]]: ...
    def is_tagger(self) -> bool: ...
    def predict_json(self, columns: _Columns, /) -> list[str]: ...

class Index:
    @staticmethod
    def of_items(model: Model, layers: Sequence[str], /) -> Index: ...
    @staticmethod
    def of_vectors(
        model: Model, layers: Sequence[str], vectors: NDArray[np.float32], /
    ) -> Index: ...
    @staticmethod
    def load(model: Model, path: _Path, /) -> Index: ...
    def approximate(self) -> Index: ...
    def plus(self, more: Index, /) -> Index: ...
    def named(self, names: Sequence[str], /) -> Index: ...
    def save(self, path: _Path, /) -> None: ...
    def size(self) -> int: ...
    def is_large(self) -> bool: ...
    def layers(self) -> tuple[str, str]: ...

class Searcher:
    def __init__(self, index: Index, threads: int, /) -> None: ...
    def search(
        self, queries: _Columns, k: int, exclude: Sequence[str], exact: bool, ef: int, /
    ) -> list[tuple[int, float, str]]: ...

class GenerateOptions:
    prompt: str
    max_length: int
    temperature: float | None
    top_k: int | None
    top_p: float | None
    min_p: float | None
    repetition_penalty: float | None
    stop: list[str]
    seed: int | None
    chat: bool
    system: str
    include_prompt: bool
    def set_messages(self, json: str, /) -> None: ...

class Generator:
    def __init__(self, model: Model, threads: int, /) -> None: ...
    def submit(
        self, options: GenerateOptions, on_piece: Callable[[str | None], None], /
    ) -> int: ...
    def pending(self) -> int: ...
    def step(self) -> None: ...
    def cancel(self, request: int, /) -> bool: ...

class Config:
    @staticmethod
    def load(path: _Path, pretrained: str, fetch: Callable[[str], _Path], /) -> Config: ...
    @staticmethod
    def parse(text: str, pretrained: str, fetch: Callable[[str], _Path], /) -> Config: ...

class TrainOptions:
    num_passes: int | None
    batch_size: int
    start_from: Model | None
    save_dir: _Path
    resume: bool
    overwrite: bool

def load(path: _Path, adapter: str, chat_format: str, threads: int, seed: int, /) -> Model: ...
def train(
    config: Config,
    options: TrainOptions,
    train_data: str | _Columns,
    test_data: str | _Columns,
    on_pass: Callable[[int, dict[str, float]], None],
    threads: int,
    seed: int,
    /,
) -> tuple[Model, dict[str, float]]: ...
