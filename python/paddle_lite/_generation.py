"""Generating text, for any number of threads and streams in one running batch."""

import json
import threading
import warnings
from collections import deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from paddle_lite import _native
from paddle_lite._requests import make_request, options_of

Prompt: TypeAlias = str | Sequence[Mapping[str, Any]]
"""A text, or a conversation as a list of dicts with a "role" and a "content"."""


class ToolCall(NamedTuple):
    """A call that an answer makes to one of the `tools`."""

    id: str
    """The `tool_call_id` of the message that gives the call's result."""
    name: str
    arguments: dict[str, Any]
    """They fit the tool's schema."""


class Reasoning(NamedTuple):
    """A streamed piece of what a model writes before its answer."""

    text: str


class Text(str):
    """A generated text. Its `details` are its entry in the `samples` of the command's JSON.

    They have `finish_reason` and `ids`, and with the option `logprobs`, each token's `logprobs`.
    """

    details: dict[str, Any]

    @property
    def reasoning(self) -> str:
        """What a reasoning model wrote before the text."""
        return str(self.details.get("reasoning", ""))

    @property
    def tool_calls(self) -> list[ToolCall]:
        """The calls that the answer makes. One that was cut short is only in `details`."""
        calls = []
        for call in self.details.get("tool_calls", []):
            with suppress(json.JSONDecodeError):
                calls.append(ToolCall(call["id"], call["name"], json.loads(call["arguments"])))
        return calls

    @property
    def message(self) -> dict[str, Any]:
        """The answer as the next message of its conversation, in OpenAI's form."""
        message: dict[str, Any] = {"role": "assistant", "content": str(self)}
        if self.reasoning:
            message["reasoning_content"] = self.reasoning
        for call in self.tool_calls:
            arguments = json.dumps(call.arguments, ensure_ascii=False)
            function = {"name": call.name, "arguments": arguments}
            message.setdefault("tool_calls", []).append(
                {"id": call.id, "type": "function", "function": function}
            )
        return message


@dataclass
class _Running:
    pieces: deque[str | Reasoning] = field(default_factory=deque)  # Those not read yet.
    answer: str = ""  # The JSON, once the request has ended.
    is_cut: bool = False  # Whether a text ended before it fitted its constraint.
    error: str = ""  # The message, if it has failed.

    def add_reasoning(self, piece: str) -> None:
        self.pieces.append(Reasoning(piece))

    def fail(self, message: str) -> None:
        self.error = message

    def warn_if_cut(self, stacklevel: int) -> None:
        if self.is_cut:
            warnings.warn(
                "a text was cut by max_length or the context, so it may not fit its constraint",
                stacklevel=stacklevel + 1,
            )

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
                request.warn_if_cut(stacklevel=3)
            return [text for request in requests for text in request.texts()]

    def stream(
        self, prompt: Prompt, options: Mapping[str, Any], has_parts: bool
    ) -> Generator[str | Reasoning | ToolCall, None, None]:
        if options.get("tools") and not has_parts:
            raise TypeError("a stream of text alone would lose the tool calls; give parts=True")
        with self._submit([prompt], options) as [request]:
            while not request.answer or request.pieces:
                if not request.pieces:
                    self._step(request)
                elif isinstance(piece := request.pieces.popleft(), str) or has_parts:
                    yield piece
            request.warn_if_cut(stacklevel=2)
            if has_parts:
                yield from (call for text in request.texts() for call in text.tool_calls)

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
                given = {"prompt" if isinstance(prompt, str) else "messages": prompt}
                if prompt == "" and "prompt_ids" in options:
                    given = {}
                native = make_request("generate", {**given, **options})
                request = _Running()
                with self._lock:
                    # Each call is a client, and clients take turns, so a short one is not held up.
                    number = self._generator.submit(
                        native,
                        id(requests),
                        request.pieces.append,
                        request.add_reasoning,
                        request.fail,
                    )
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
            if awaited.error:
                raise _native.Error(awaited.error)
            if self._generator.pending() == 0:
                raise _native.Error("the text was dropped, because a step of its batch failed")
            for number, (answer, is_cut) in self._generator.step().items():
                self._running[number].is_cut = is_cut
                self._running[number].answer = answer
