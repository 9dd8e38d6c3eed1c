"""Generating text, for any number of threads and streams in one running batch."""

import json
import threading
from collections import deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias, TypedDict

from paddle_lite import _native

Prompt: TypeAlias = str | Sequence[Mapping[str, Any]]
"""A text, or a conversation as a list of dicts with a "role" and a "content"."""


class GenerateOptions(TypedDict, total=False):
    """The flags of `paddle_trainer generate`. The model's own settings apply to those left out."""

    max_length: int
    temperature: float
    top_k: int
    top_p: float
    min_p: float
    repetition_penalty: float
    stop: str | Sequence[str]
    seed: int
    chat: bool
    system: str
    include_prompt: bool
    cache_key: str


def _to_native(prompt: Prompt, options: GenerateOptions) -> _native.GenerateOptions:
    native = _native.GenerateOptions()
    for name, value in options.items():
        if name not in GenerateOptions.__annotations__:
            known = ", ".join(GenerateOptions.__annotations__)
            raise TypeError(f"there is no option {name!r}; the options are {known}")
        try:
            setattr(native, name, [value] if name == "stop" and isinstance(value, str) else value)
        except TypeError:
            raise TypeError(f"the option {name!r} cannot be {value!r}") from None
    if isinstance(prompt, str):
        native.prompt = prompt
    else:
        native.set_messages(json.dumps(prompt))
    return native


# The pieces of a text that have not been read yet. None follows the last.
_Pieces: TypeAlias = deque[str | None]


class TextBatch:
    """Whoever waits for a request steps the whole batch. A step is short, so Ctrl-C is prompt."""

    def __init__(self, model: _native.Model, threads: int) -> None:
        self._generator = _native.Generator(model, threads)
        self._lock = threading.Lock()
        # The garbage collector may close a stream while its thread holds the lock, so closing only
        # leaves the request's number here.
        self._dropped: deque[int] = deque()

    def generate(self, prompts: Sequence[Prompt], options: GenerateOptions) -> list[str]:
        with self._submit(prompts, options) as requests:
            return ["".join(self._read(pieces)) for pieces in requests]

    def stream(self, prompt: Prompt, options: GenerateOptions) -> Generator[str, None, None]:
        with self._submit([prompt], options) as [pieces]:
            yield from self._read(pieces)

    @contextmanager
    def _submit(
        self, prompts: Sequence[Prompt], options: GenerateOptions
    ) -> Iterator[list[_Pieces]]:
        requests: dict[int, _Pieces] = {}
        try:
            for prompt in prompts:
                pieces: _Pieces = deque()
                native = _to_native(prompt, options)
                native.client = id(requests)  # Calls take turns, so a short one is not held up.
                with self._lock:
                    requests[self._generator.submit(native, pieces.append)] = pieces
            yield list(requests.values())
        finally:
            self._dropped.extend(requests)

    def _read(self, pieces: _Pieces) -> Iterator[str]:
        while True:
            while not pieces:
                self._step(pieces)
            if (piece := pieces.popleft()) is None:
                return
            yield piece

    def _step(self, awaited: _Pieces) -> None:
        with self._lock:
            while self._dropped:
                self._generator.cancel(self._dropped.popleft())
            if awaited:  # Another thread has stepped meanwhile.
                return
            if self._generator.pending() == 0:
                raise _native.Error("the text was dropped, because a step of its batch failed")
            self._generator.step()
