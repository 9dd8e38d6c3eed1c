"""Tiny random chat models that can write any byte, and what the tests ask of them."""

import json
import struct
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from programs import DECODER, copy_model

END = 0
FIRST_BYTE = 3
THINK, END_THINK = 259, 260
QUESTION = [{"role": "user", "content": "How is the weather?"}]

# Its prompt opens the reasoning, unless `enable_thinking` is false.
THINKING = """{%- for message in messages %}
  {{- "<|im_start|>" + message.role + "\\n" }}
  {%- if message.reasoning_content %}
    {{- "<think>\\n" + message.reasoning_content + "\\n</think>\\n\\n" }}
  {%- endif %}
  {{- message.content + "<|im_end|>\\n" }}
{%- endfor %}
{%- if add_generation_prompt %}
  {{- "<|im_start|>assistant\\n<think>\\n" }}
  {%- if enable_thinking is defined and not enable_thinking %}{{ "\\n</think>\\n\\n" }}{% endif %}
{%- endif %}"""


class Weather(BaseModel):
    """Tells the weather."""

    # They are not in alphabetical order, so a test can tell whether an interface sorts them.
    unit: Literal["celsius", "fahrenheit"]
    city: str = Field(pattern="^[A-Z][a-z]{2,5}$")
    days: int = Field(ge=1, le=7)


WEATHER = Weather.model_json_schema()
WEATHER_TOOL = {"type": "function", "function": {"name": "weather", "parameters": WEATHER}}
CLOCK_TOOL = {"type": "function", "function": {"name": "clock"}}


def check_weather(text):
    assert list(json.loads(text)) == list(Weather.model_fields)
    return Weather.model_validate_json(text)


def id_of(character):
    return FIRST_BYTE + ord(character)


def byte_symbols():
    """Byte-level BPE writes a byte as itself if that is visible, and else as a later character."""
    later = map(chr, range(256, 512))
    return [chr(b) if chr(b).isprintable() and b != 32 else next(later) for b in range(256)]


def write_byte_model(folder, template=None):
    """It soon closes its reasoning and its objects, and ends whenever it may."""
    steps = json.loads((DECODER / "tokenizer.json").read_text())
    added = steps["added_tokens"]
    names = [token["content"] for token in added] + byte_symbols()
    for number, name in [(THINK, "<think>"), (END_THINK, "</think>")]:
        added.append(added[0] | {"id": number, "content": name, "special": False})
    vocab = {name: number for number, name in enumerate(names)}
    size = END_THINK + 1
    biases = {END: 20.0, id_of("}"): 15.0}
    if template:
        biases = {END: 20.0, END_THINK: 10.0, id_of("a"): 11.0}
    copy_model(
        DECODER,
        folder,
        config={"vocab_size": size, "max_position_embeddings": 4096},
        tokenizer={"model": steps["model"] | {"vocab": vocab, "merges": []}, "added_tokens": added},
        generation_config={"sequence_bias": [[[token], bias] for token, bias in biases.items()]},
    )
    if template:
        (folder / "chat_template.jinja").write_text(template)

    old = (folder / "model.safetensors").read_bytes()
    start = 8 + struct.unpack_from("<Q", old)[0]
    header, data = json.loads(old[8:start]), b""
    header.pop("__metadata__", None)
    for name, tensor in header.items():
        values = old[start:][slice(*tensor["data_offsets"])]
        if name in ["lm_head.weight", "model.embed_tokens.weight"]:
            tensor["shape"][0] = size
            values = np.random.default_rng(1).normal(0, 0.1, tensor["shape"]).astype("f4").tobytes()
        tensor["data_offsets"] = [len(data), len(data := data + values)]
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    (folder / "model.safetensors").write_bytes(struct.pack("<Q", len(text)) + text + data)
    return folder
