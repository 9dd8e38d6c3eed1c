"""dot_product_attention against PyTorch's, and rotary against that of transformers."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import LlamaConfig
from transformers.models.llama.modeling_llama import LlamaRotaryEmbedding, rotate_half

from case import LENGTHS, Case, case

KIND = "dot_product_attention"


def buckets_of(length: int, buckets: int, max_distance: int) -> Tensor:
    """The bidirectional bucket of each query (row) and key (column), as T5 defines it."""
    positions = torch.arange(length)
    offsets = positions[None, :] - positions[:, None]
    half, exact = buckets // 2, buckets // 4
    growth = (offsets.abs().clamp(min=exact) / exact).log() / math.log(max_distance / exact)
    far = (exact + (growth * (half - exact)).long()).clamp(max=half - 1)
    return (offsets > 0) * half + offsets.abs().where(offsets.abs() < exact, far)


def attend(inputs: list[Tensor], heads: int, causal: bool, table: Tensor | None = None) -> Tensor:
    outputs = []
    for sequence in zip(*(x.split(LENGTHS) for x in inputs), strict=True):
        length = len(sequence[0])
        if length == 0:
            continue
        mask = torch.zeros(heads, length, length, dtype=torch.float64)
        if table is not None:
            mask = table[buckets_of(length, len(table), 4)].permute(2, 0, 1)
        if causal:
            mask = mask + torch.full((length, length), -math.inf).triu(1)
        q, k, v = (x.reshape(length, heads, -1).transpose(0, 1) for x in sequence)
        outputs.append(F.scaled_dot_product_attention(q, k, v, mask).transpose(0, 1).flatten(1))
    return torch.cat(outputs)


@case(causal=[False, True])
def dot_product_attention(c: Case, causal: bool) -> None:
    inputs = [c.floats(name, 6, sequence=True) for name in "qkv"]
    c.layer(
        "y", KIND, "q k v", attend(inputs, 3, causal), f"{KIND} {{ heads: 3 causal: {causal} }}"
    )


@case(causal=[False, True])
def dot_product_attention_shared_bias(c: Case, causal: bool) -> None:
    """Two layers share the bias, and some inputs are read more than once."""
    q, k = (c.floats(name, 6, sequence=True) for name in "qk")
    module = nn.Module()
    module.relative_bias = nn.Parameter(torch.empty(8, 2))
    table = c.module("h", module).get_parameter("relative_bias")
    block = f"{KIND} {{ heads: 2 causal: {causal} relative_buckets: 8 relative_max_distance: 4 }}"
    h = c.layer("h", KIND, "q k q", attend([q, k, q], 2, causal, table), block)
    c.layer("y", KIND, "h h k", attend([h, h, k], 2, causal, table), f'share: "h" {block}')


@case(packed=[False, True])
def dot_product_attention_grouped(c: Case, packed: bool) -> None:
    """Six query heads of size 2 share two heads of keys and values, within a window of 3."""
    if packed:
        inputs = list(c.floats("qkv", 20, sequence=True).split([12, 4, 4], dim=1))
    else:
        shapes = {"q": (6, 2), "k": (2, 2), "v": (4,)}
        inputs = [c.floats(name, *shape, sequence=True) for name, shape in shapes.items()]
    outputs = []
    for sequence in zip(*(x.split(LENGTHS) for x in inputs), strict=True):
        if length := len(sequence[0]):
            mask = torch.ones(length, length, dtype=torch.bool).tril().triu(-2)
            q, k, v = (x.reshape(length, -1, 2).transpose(0, 1) for x in sequence)
            heads = F.scaled_dot_product_attention(q, k, v, mask, enable_gqa=True)
            outputs.append(heads.transpose(0, 1).flatten(1))
    block = f"{KIND} {{ heads: 6 kv_heads: 2 causal: true window: 3 }}"
    c.layer("y", KIND, "qkv" if packed else "q k v", torch.cat(outputs), block)


ROTARY_SCALINGS: dict[str, dict[str, float]] = {
    "default": {},
    "linear": {"factor": 2.5},
    "llama3": {"factor": 8.0, "low_freq_factor": 1.5, "high_freq_factor": 6.0},
    "yarn": {"factor": 4.0, "beta_fast": 8.0},
    "yarn_untruncated": {"factor": 4.0, "truncate": False, "attention_factor": 0.9},
}


@case(scaling=list(ROTARY_SCALINGS))
def rotary(c: Case, scaling: str) -> None:
    kind, options = scaling.split("_")[0], ROTARY_SCALINGS[scaling]
    parameters = {"rope_type": kind, "rope_theta": 100.0, **options}
    if kind in ("llama3", "yarn"):
        parameters["original_max_position_embeddings"] = 128
    config = LlamaConfig(head_dim=16, max_position_embeddings=512, rope_parameters=parameters)
    x = c.floats("x", 2, 16, sequence=True)
    positions = torch.cat([torch.arange(length) for length in LENGTHS])
    cos, sin = LlamaRotaryEmbedding(config)(x, positions[:, None])
    name = "NONE" if kind == "default" else kind.upper()
    given = " ".join(f"{key}: {value}" for key, value in options.items())
    common = "head_size: 16 theta: 100 original_max_length: 128"
    block = f"rotary {{ {common} scaling: {name} {given} }}"
    c.layer("y", "rotary", "x", x * cos + rotate_half(x) * sin, block)
