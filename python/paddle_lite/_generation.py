"""Generating text, for any number of threads and streams in one running batch."""

import json
import threading
from collections import deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from paddle_lite import _native
from paddle_lite._requests import make_request, options_of

Prompt: TypeAlias = str | Sequence[Mapping[str, Any]]
"""A text, or a conversation as a list of dicts with a "role" and a "content"."""


class Text(str):
    """A generated text. Its `details` are its entry in the `samples` of the command's JSON.

    They have `finish_reason` and `ids`, and with the option `logprobs`, each token's `logprobs`.
    """

    details: dict[str, Any]


@dataclass
class _Running:
    pieces: deque[str] = field(default_factory=deque)  # Those that have not been read yet.
    answer: str = ""  # The JSON, once the request has ended.

    def texts(self) -> list[Text]:
        answer = json.loads(self.answer)
        texts = [Text(text) for text in answer["texts"]]
        for text, details in zip(texts, answer["samples"], strict=True):
            text.details = details
        return texts


class TextBatch:
    """Whoever waits for a request steps the whole batch. A step is short, so Ctrl-C is prompt."""

    def __init__(self, model: _native.Model, threads: int) -> None:
        self._generator = _native.Generator(model, threads)
        self._lock = threading.Lock()
        self._running: dict[int, _Running] = {}
        # The garbage collector may close a stream while its thread holds the lock, so closing only
        # leaves the request's number here.
        self._dropped: deque[int] = deque()

    def generate(self, prompts: Sequence[Prompt], options: Mapping[str, Any]) -> list[Text]:
        with self._submit(prompts, options) as requests:
            for request in requests:
                while not request.answer:
                    request.pieces.clear()
                    self._step(request)
            return [text for request in requests for text in request.texts()]

    def stream(self, prompt: Prompt, options: Mapping[str, Any]) -> Generator[str, None, None]:
        with self._submit([prompt], options) as [request]:
            while not request.answer or request.pieces:
                if request.pieces:
                    yield request.pieces.popleft()
                else:
                    self._step(request)

    @contextmanager
    def _submit(
        self, prompts: Sequence[Prompt], options: Mapping[str, Any]
    ) -> Iterator[list[_Running]]:
        for name, option in options_of("generate").items():
            if option.is_local and name in options:
                raise TypeError(
                    f"{name} cannot change for a model's running batch; see `load` and `run`"
                )
        requests: dict[int, _Running] = {}
        try:
            for prompt in prompts:
                native = make_request(
                    "generate",
                    {"prompt" if isinstance(prompt, str) else "messages": prompt, **options},
                )
                request = _Running()
                with self._lock:
                    # Each call is a client, and clients take turns, so a short one is not held up.
                    number = self._generator.submit(native, id(requests), request.pieces.append)
                    requests[number] = self._running[number] = request
            yield list(requests.values())
        finally:
            self._dropped.extend(requests)

    def _step(self, awaited: _Running) -> None:
        with self._lock:
            while self._dropped:
                self._generator.cancel(number := self._dropped.popleft())
                del self._running[number]
            if awaited.pieces or awaited.answer:  # Another thread has stepped meanwhile.
                return
            if self._generator.pending() == 0:
                raise _native.Error("the text was dropped, because a step of its batch failed")
            for number, answer in self._generator.step().items():
                self._running[number].answer = answer
