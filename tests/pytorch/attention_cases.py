"""dot_product_attention, against PyTorch's scaled_dot_product_attention."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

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
