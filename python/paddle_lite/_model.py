"""A trained model, and searching its vectors."""

import json
import os
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, cast, overload

import numpy as np
from numpy.typing import NDArray

from paddle_lite import _native
from paddle_lite._generation import Prompt, Reasoning, TextBatch, ToolCall
from paddle_lite._outputs import (
    Columns,
    add_truncated_column,
    answer_columns,
    output_columns,
    to_frame,
)
from paddle_lite._requests import make_request, new_session, options_of, run_in
from paddle_lite._store import Store
from paddle_lite._table import Data, Table, is_frame, to_field

if TYPE_CHECKING:
    from pandas import DataFrame

# A batch grows until it takes this long, which keeps Ctrl-C prompt and the memory small.
BATCH_SECONDS = 0.1
FIRST_BATCH_ROWS = 16
MOST_BATCH_ROWS = 4096


def _batches(rows: int) -> Iterator[slice]:
    """There is one batch even of no rows, since it still gives the outputs' names and shapes."""
    first, size = 0, FIRST_BATCH_ROWS
    while first < max(rows, 1):
        start = time.perf_counter()
        yield slice(first, first + size)
        first += size
        seconds = time.perf_counter() - start
        if seconds < BATCH_SECONDS:
            size = min(2 * size, MOST_BATCH_ROWS)
        elif seconds > 4 * BATCH_SECONDS:
            size = max(size // 2, 1)


def _as_list(layers: str | Sequence[str]) -> list[str]:
    return [layers] if isinstance(layers, str) else list(layers)


def _as_names(names: Iterable[object]) -> list[str]:
    return [names] if isinstance(names, str) else [to_field(name) for name in names]


def _table_for(predictor: _native.Predictor, data: Data) -> Table:
    if isinstance(data, os.PathLike) and not predictor.reads_images():
        raise _native.Error(
            f"expected rows, got the path {os.fsdecode(data)}; `Model.run` reads files"
        )
    return Table(data, predictor.columns())


class Model:
    """A network with its weights, from `load` or `train`. Any number of threads may use it."""

    def __init__(
        self,
        native: _native.Model,
        threads: int,
        metrics: Mapping[str, float] | None = None,
        verdict: Mapping[str, Any] | None = None,
    ) -> None:
        self._native = native
        self._threads = threads
        self._lock = threading.Lock()
        self._session = new_session(native)
        self._session_lock = threading.Lock()
        self._predictors: dict[tuple[tuple[str, ...], int, bool | None], _native.Predictor] = {}
        self._row_by_row: dict[str, bool] = {}
        self._prompted: dict[str, Model] = {}
        self.metrics = dict(metrics or {})
        """After `train`, the loss and metrics on the test, validation or else training data."""
        self.verdict = dict(verdict or {})
        """After `train`, its verdict, with the words under `text`. It may be empty."""

    @overload
    def predict(
        self,
        data: "DataFrame",
        *,
        k: int = 3,
        layers: str | Sequence[str] = (),
        truncate: bool | None = None,
        **options: Any,
    ) -> "DataFrame": ...
    @overload
    def predict(
        self,
        data: Data,
        *,
        k: int = 3,
        layers: str | Sequence[str] = (),
        truncate: bool | None = None,
        **options: Any,
    ) -> Columns: ...
    def predict(
        self,
        data: Any,
        *,
        k: int = 3,
        layers: str | Sequence[str] = (),
        truncate: bool | None = None,
        **options: Any,
    ) -> Any:
        """The model's outputs, with the `k` likeliest labels, or the raw values of `layers`.

        A DataFrame gives a DataFrame with the same index, and other data a dict of arrays. If the
        model cuts long texts, the column `truncated` says which. `truncate` is as in `embed`.
        Where rows have no answers of their own, as those of a time series, each answer is a row.
        The other options are those of the command `predict`, such as `reject` and `labels`.
        """
        table = _table_for(self._predictor(_as_list(layers), k, truncate), data)
        usual = {"k": k, "layers": layers, "truncate": truncate}
        is_row_by_row = self._is_row_by_row(table, usual)
        if (options and table.rows > 0) or not is_row_by_row:
            columns = answer_columns(self.run("predict", table, **usual, **options)["outputs"])
            if not is_frame(data):
                return columns
            return to_frame(columns, data.index if is_row_by_row else None)
        columns = self._run(table, _as_list(layers), k, truncate)
        return to_frame(columns, data.index) if is_frame(data) else columns

    def embed(
        self,
        data: Data,
        *,
        layer: str | None = None,
        truncate: bool | None = None,
        dimensions: int | None = None,
    ) -> NDArray[np.float32]:
        """A matrix with a row for each sample; or, for a single string, one vector.

        A long text is read in windows, whose vectors are averaged. `truncate` is as in `load`, and
        overrides it. With `dimensions`, longer vectors are cut and then scaled to length 1.
        """
        layer = layer or self._native.embedding_layer()
        if dimensions is None:
            vectors = self._run(data, [layer], k=1, truncate=truncate)[layer]
        else:
            table = _table_for(self._predictor([layer], 1, truncate), data)
            answer = self.run("embed", table, layer=layer, truncate=truncate, dimensions=dimensions)
            vectors = np.array([row["embedding"] for row in answer["outputs"]], dtype=np.float32)
        if vectors.dtype != np.float32:
            raise _native.Error(f'the layer "{layer}" does not give one vector for each sample')
        return cast(NDArray[np.float32], vectors[0] if isinstance(data, str | bytes) else vectors)

    def embed_query(self, data: Data, *, truncate: bool | None = None) -> NDArray[np.float32]:
        """Like `embed`, with the prompt that a published model has for queries."""
        return self._with_prompt(self._native.prompts()[0]).embed(data, truncate=truncate)

    def embed_document(self, data: Data, *, truncate: bool | None = None) -> NDArray[np.float32]:
        """Like `embed`, with the prompt that a published model has for documents."""
        return self._with_prompt(self._native.prompts()[1]).embed(data, truncate=truncate)

    def index(
        self,
        candidates: Data | None = None,
        *,
        names: Iterable[object] | None = None,
        layers: str | Sequence[str] = (),
        approximate: bool | None = None,
    ) -> "Index":
        """Embeds the candidates, which by default are all the words, names or items of the model.

        `layers` names the layer that embeds queries and then, if it differs, that of candidates.
        By default, an index of 50,000 candidates or more is approximate.
        """
        native = self._index_exactly(candidates, names, _as_list(layers), self._native.prompts())
        if native.is_large() if approximate is None else approximate:
            native = native.approximate()
        return Index(self, native)

    def load_index(self, path: str | os.PathLike[str]) -> "Index":
        """Opens an index that this model made."""
        return Index(self, _native.Index.load(self._native, path))

    def store(self, path: str | os.PathLike[str]) -> Store:
        """Opens a store of documents that this model made, or creates an empty one."""
        return Store(self._native, path)

    def search(
        self,
        queries: Data,
        candidates: Data | None = None,
        *,
        k: int = 10,
        exclude: Iterable[object] = (),
    ) -> list[list["Match"]]:
        """Each query's best candidates. To search the same ones again, keep an `index`."""
        return self.index(candidates, approximate=False).search(queries, k=k, exclude=exclude)

    def generate(self, prompt: Prompt | Sequence[Prompt] = "", **options: Any) -> Any:
        """Continues a text, or answers a conversation, and gives a `Text`.

        A list of either runs as one batch. That, or a `count`, gives a list. The options are those
        of the command `generate`. `json_schema` may also be the class of a pydantic model,
        `regex` a compiled pattern, and `choices` an Enum class.
        """
        prompts: list[Any] = [prompt] if isinstance(prompt, str) else list(prompt)
        is_conversation = bool(prompts) and isinstance(prompts[0], Mapping)
        texts = self._texts.generate([prompts] if is_conversation else prompts, options)
        is_one = (isinstance(prompt, str) or is_conversation) and "count" not in options
        return texts[0] if is_one else texts

    @overload
    def stream(
        self, prompt: Prompt = "", *, parts: Literal[False] = False, **options: Any
    ) -> Generator[str, None, None]: ...
    @overload
    def stream(
        self, prompt: Prompt = "", *, parts: bool, **options: Any
    ) -> Generator[str | Reasoning | ToolCall, None, None]: ...
    def stream(self, prompt: Prompt = "", *, parts: bool = False, **options: Any) -> Any:
        """The text of `generate`, piece by piece. Closing the iterator stops the work.

        With `parts`, pieces of `Reasoning` come before the text, and each `ToolCall` after it.
        """
        return self._texts.stream(prompt, options, parts)

    def test(self, data: Data | os.PathLike[str] | None = None, **options: Any) -> dict[str, Any]:
        """The loss, the metrics and the report of the command `test`. A string names files."""
        return self.run("test", test_data=data, **options)

    def export(self, output: str | os.PathLike[str], **options: Any) -> dict[str, Any]:
        """Writes the model as the command `export` does, such as for ONNX or transformers."""
        return self.run("export", output=output, **options)

    def run(self, command: str, rows: Any = None, /, **options: Any) -> dict[str, Any]:
        """Runs any command on this model, with its flags as keywords, and gives its JSON.

        `rows` is its `input`. A command that has no method of its own is one too, so
        `model.rerank(query=..., texts=...)` is `model.run("rerank", query=..., texts=...)`.
        """
        if command in ("load", "train"):
            raise TypeError(f"{command} makes another model, so call paddle_lite.{command}")
        with self._session_lock:
            return run_in(
                self._session, command, options if rows is None else {"input": rows, **options}
            )

    def __getattr__(self, command: str) -> Callable[..., dict[str, Any]]:
        if command not in _native.commands() or "model" not in options_of(command):
            raise AttributeError(f"a Model has no attribute {command!r}")
        return partial(self.run, command)

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        dtype: Literal["f32", "f16", "bf16", "int8", "int4"] | None = None,
    ) -> None:
        """Writes one file that needs no other. By default, the weights keep their format."""
        if dtype is not None and dtype not in _native.Precision.__members__:
            raise _native.Error(f"expected the dtype f32, f16, bf16, int8 or int4, got {dtype!r}")
        self._native.save(path, _native.Precision[dtype or "as_loaded"])

    @cached_property
    def _texts(self) -> TextBatch:
        return TextBatch(self._native, self._threads)

    def _predictor(
        self, layers: list[str], k: int, truncate: bool | None = None
    ) -> _native.Predictor:
        key = (tuple(layers), k, truncate)
        with self._lock:
            if key not in self._predictors:
                self._predictors[key] = _native.Predictor(
                    self._native, layers, k, self._threads, truncate
                )
            return self._predictors[key]

    def _is_row_by_row(self, table: Table, options: Mapping[str, Any]) -> bool:
        if table.rows == 0:
            return True
        if (layout := table.layout()) not in self._row_by_row:
            request = make_request("predict", options)
            request.set_rows("input", [layout])
            with self._session_lock:
                self._row_by_row[layout] = self._session.is_row_by_row(request)
        return self._row_by_row[layout]

    def _with_prompt(self, prompt: str) -> "Model":
        with self._lock:
            if prompt not in self._prompted:
                self._prompted[prompt] = Model(self._native.with_prompt(prompt), self._threads)
            return self._prompted[prompt]

    def _index_exactly(
        self,
        candidates: Data | None,
        names: Iterable[object] | None,
        layers: list[str],
        prompts: tuple[str, str],
    ) -> _native.Index:
        if candidates is None:
            native = _native.Index.of_items(self._native, layers)
        else:
            layer = self._native.search_layers(layers)[1]
            if isinstance(candidates, Iterator):
                candidates = list(candidates)  # They are read twice.
            vectors = self._with_prompt(prompts[1]).embed(candidates, layer=layer)
            native = _native.Index.of_vectors(self._native, layers, prompts, vectors.reshape(-1))
            table = Table(candidates, self._predictor([layer], 1).columns())
            native = native.with_texts_of(table.to_native())
        return native if names is None else native.named(_as_names(names))

    def _run(self, data: Data | Table, layers: list[str], k: int, truncate: bool | None) -> Columns:
        predictor = self._predictor(layers, k, truncate)
        table = data if isinstance(data, Table) else _table_for(predictor, data)
        parts: dict[str, list[NDArray[Any]]] = {}
        for rows in _batches(table.rows):
            columns = table.to_native(rows)
            try:
                with self._lock:
                    if predictor.has_structure():
                        batch = answer_columns(
                            [json.loads(line) for line in predictor.predict_json(columns)]
                        )
                    else:
                        batch = output_columns(predictor.predict(columns), bool(layers))
                    if predictor.cuts_texts():
                        add_truncated_column(batch, predictor.truncated())
            except _native.Error as error:
                if rows.start == 0:
                    raise
                raise _native.Error(f"{error} (counting from row {rows.start})") from None
            for name, values in batch.items():
                parts.setdefault(name, []).append(values)
        return {name: np.concatenate(arrays) for name, arrays in parts.items()}


class Match(NamedTuple):
    row: int
    """The candidate's row, or its id in the model's vocabulary."""
    score: float
    """The dot product, which for unit vectors is the cosine; or else the negated distance."""
    name: str
    """Empty for a candidate that was given without one."""


class Index:
    """Embedded candidates, from `Model.index`. Any number of threads may search them."""

    def __init__(self, model: Model, native: _native.Index) -> None:
        self._model = model
        self._native = native
        self._searcher = _native.Searcher(native, model._threads)
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return self._native.size()

    def search(
        self,
        queries: Data,
        *,
        k: int = 10,
        exclude: Iterable[object] = (),
        exact: bool = False,
        ef: int = 0,
    ) -> list[list[Match]]:
        """For each query, the best `k` candidates whose names are not in `exclude`, the best first.

        With a larger `ef`, an approximate index finds more of the best, and takes longer.
        """
        table = Table(queries, self._model._predictor([self._native.layers()[0]], 1).columns())
        excluded = _as_names(exclude)
        results: list[list[Match]] = []
        for rows in _batches(table.rows):
            size = len(range(table.rows)[rows])
            with self._lock:
                found = self._searcher.search(table.to_native(rows), k, excluded, exact, ef)
                matches = [Match(*each) for each in found]
            count = len(matches) // max(size, 1)
            results += [matches[i * count : (i + 1) * count] for i in range(size)]
        return results

    def add(self, candidates: Data, *, names: Iterable[object] | None = None) -> None:
        """It copies the index, so add many candidates at a time."""
        more = self._model._index_exactly(
            candidates, names, list(self._native.layers()), self._native.prompts()
        )
        with self._lock:
            self._native = self._native.plus(more)
            self._searcher = _native.Searcher(self._native, self._model._threads)

    def save(self, path: str | os.PathLike[str]) -> None:
        """It refuses to replace a file that another writer has changed since it was loaded."""
        self._native.save(path)
