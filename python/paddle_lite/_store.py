"""A store of documents."""

import json
import os
import threading
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from paddle_lite import _native
from paddle_lite._requests import make_request, new_session
from paddle_lite._table import is_frame, to_field, to_json

_STORE_ENDINGS = (".db", ".sqlite", ".sqlite3")


class Document(NamedTuple):
    id: str
    text: str
    fields: dict[str, Any]


class Hit(NamedTuple):
    id: str
    text: str
    """That of the document's best chunk."""
    score: float
    fields: dict[str, Any]
    headings: list[str]
    """Those above the chunk, the outermost first."""
    start: int
    """The chunk is `text[start:end]` of its document."""
    end: int
    line: int
    highlights: list[list[int]] | None = None
    """With `highlight`: the start and the end of each of the query's words in `text`."""


def _row_of(document: object) -> str:
    if isinstance(document, Document):
        document = document._asdict()
    if not isinstance(document, str | Mapping):
        raise TypeError(f"expected a text or a dict as a document, got {document!r:.80}")
    return to_json(document)


def _ids_of(ids: object) -> list[str]:
    is_one = isinstance(ids, str) or not isinstance(ids, Iterable)
    return [to_field(each) for each in ([ids] if is_one else ids)]  # type: ignore[attr-defined]


class Store:
    """Documents in one SQLite file, from `Model.store`. Any number of threads may use it."""

    def __init__(self, model: _native.Model, path: str | os.PathLike[str]) -> None:
        self._path = Path(path).absolute()
        self._model = model
        self._session = new_session(model)
        self._lock = threading.Lock()
        if not self._path.exists() and self._path.suffix.lower() not in _STORE_ENDINGS:
            raise _native.Error(f"{path}: expected a new store's name to end in .db")
        if not self._path.exists() or self._path.stat().st_size == 0:
            self._run("index", output=self._path)
        self.search("")  # It refuses another model's store.

    def __len__(self) -> int:
        return int(self._run("get")["documents"])

    def __iter__(self) -> Iterator[Document]:
        return (Document(**row) for row in self._run("get", all=True).get("outputs", []))

    def __contains__(self, id: object) -> bool:
        return self.get(id) is not None

    def add(self, documents: Any, *, remove: object = ()) -> dict[str, Any]:
        """Adds documents, or replaces those with their ids, and gives the answer of `index`.

        They are a DataFrame, or dicts with a `text`, an `id` and any other fields, or bare texts.
        All of the change is made, or none of it.
        """
        if isinstance(documents, str | os.PathLike):
            raise TypeError("expected a list of documents; for a folder or a file, call add_files")
        if is_frame(documents):
            documents = documents.to_dict("records")
        elif isinstance(documents, Mapping | Document):
            documents = [documents]
        rows = [_row_of(each) for each in documents]
        return self._run("index", rows, "candidates", remove=_ids_of(remove) or None)

    def add_files(self, *paths: str | os.PathLike[str]) -> dict[str, Any]:
        """Takes folders and files as the command `index` does, and gives its answer."""
        return self._run("index", candidates=",".join(os.fspath(path) for path in paths))

    def remove(self, ids: object) -> dict[str, Any]:
        """Takes one id or several, and gives the answer of `index`."""
        return self.add([], remove=ids)

    def get(self, id: object) -> Document | None:
        """Gives None if no document has the id."""
        if isinstance(id, list | tuple | set):
            raise TypeError(f"expected one id, got {id!r:.80}")
        found = self._run("get", ids=[to_field(id)]).get("outputs")
        return Document(**found[0]) if found else None

    def search(
        self,
        query: str,
        *,
        k: int = 10,
        mode: Literal["hybrid", "vector", "keyword"] = "hybrid",
        where: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> list[Hit]:
        """The best documents, the best first.

        The other options are those of `nearest`, such as `chunks`, `highlight` and `rerank`.
        """
        if not isinstance(query, str):
            raise TypeError(f"expected one text as the query, got {query!r:.80}")
        options |= {"k": k, "mode": mode, "where": None if where is None else to_json(where)}
        [output] = self._run("nearest", [json.dumps(query)], "input", **options)["outputs"]
        return [Hit(*map(hit.get, Hit._fields)) for hit in output["nearest"]]

    def test(self, queries: Any, **options: Any) -> dict[str, Any]:
        """The metrics of each mode, on rows or files with a `query` and its `relevant` ids."""
        return self._run("test", test_data=queries, **options)

    def close(self) -> None:
        """Lets go of the file until the next call, so that it can be copied."""
        with self._lock:
            self._session = new_session(self._model)

    def _run(
        self, command: str, rows: list[str] | None = None, option: str = "", /, **options: Any
    ) -> dict[str, Any]:
        request = make_request(
            command, {"index": None if "output" in options else self._path} | options
        )
        if rows:
            request.set_rows(option, rows)
        with self._lock:
            return dict(json.loads(self._session.run(request)))
