"""The layers that work along a sequence. PyTorch gets each sequence alone, with no padding."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from case import LENGTHS, Case, case

BOTH = [False, True]


def along(x: Tensor, function: Callable[[Tensor], Tensor]) -> Tensor:
    """PyTorch's modules refuse a sequence of no steps, which has no output rows anyway."""
    return torch.cat([function(steps) for steps in x.split(LENGTHS) if len(steps)])


def recurrent_layer(c: Case, kind: str, source: str, x: Tensor, size: int, **options) -> Tensor:
    module = c.module(kind, getattr(nn, kind.upper())(x.shape[1], size, **options))
    block = f"{kind} {{ bidirectional: {module.bidirectional} layers: {module.num_layers} }}"
    y = along(x, lambda steps: module(steps)[0])
    return c.layer(kind, kind, source, y, f"size: {size} bias: {module.bias} {block}")


def attention_layer(c: Case, source: str, x: Tensor, heads: int, causal: bool, bias: bool):
    module = c.module("attention", nn.MultiheadAttention(x.shape[1], heads, bias=bias))

    def attend(steps: Tensor) -> Tensor:
        hidden = torch.ones(len(steps), len(steps), dtype=torch.bool).triu(1) if causal else None
        return module(steps, steps, steps, attn_mask=hidden)[0]

    options = f"bias: {bias} attention {{ heads: {heads} causal: {causal} }}"
    return c.layer("attention", "attention", source, along(x, attend), options)


@case(kind=["lstm", "gru"], bidirectional=BOTH, layers=[1, 3])
def recurrent(c: Case, kind: str, bidirectional: bool, layers: int) -> None:
    x = c.floats("x", 4, sequence=True)
    recurrent_layer(c, kind, "x", x, 5, bidirectional=bidirectional, num_layers=layers)


@case(kind=["lstm", "gru"])
def recurrent_without_bias(c: Case, kind: str) -> None:
    recurrent_layer(c, kind, "x", c.floats("x", 4, sequence=True), 19, bias=False)


@case(heads=[1, 3], causal=BOTH, bias=BOTH)
def attention(c: Case, heads: int, causal: bool, bias: bool) -> None:
    attention_layer(c, "x", c.floats("x", 6, sequence=True), heads, causal, bias)


@case(sinusoidal=BOTH)
def position(c: Case, sinusoidal: bool) -> None:
    x = c.floats("x", 5, sequence=True)
    if sinusoidal:
        angles = torch.arange(8.0).double()[:, None] / 10000 ** (torch.arange(0, 6, 2) / 5)
        table = torch.stack([angles.sin(), angles.cos()], 2).flatten(1)[:, :5]
    else:
        table = c.module("y", nn.Embedding(8, 5)).weight
    y = along(x, lambda steps: steps + table[: len(steps)])
    c.layer("y", "position", "x", y, f"position {{ max_length: 8 sinusoidal: {sinusoidal} }}")


@case()
def position_offset(c: Case) -> None:
    x = c.floats("x", 5, sequence=True)
    table = c.module("y", nn.Embedding(9, 5)).weight
    y = along(x, lambda steps: steps + table[2 : 2 + len(steps)])
    c.layer("y", "position", "x", y, "position { max_length: 7 offset: 2 }")


POOLS = {
    "MEAN": lambda steps: steps.mean(0),
    "SUM": lambda steps: steps.sum(0),
    "MAX": lambda steps: steps.max(0).values,
    "FIRST": lambda steps: steps[0],
    "LAST": lambda steps: steps[-1],
}


@case(kind=list(POOLS))
def sequence_pool(c: Case, kind: str) -> None:
    x = c.floats("x", 2, 3, sequence=True)
    rows = [POOLS[kind](steps) if len(steps) else x.new_zeros(2, 3) for steps in x.split(LENGTHS)]
    c.layer("y", "sequence_pool", "x", torch.stack(rows), f"sequence_pool {{ type: {kind} }}")


@case(kind=list(POOLS))
def sequence_pool_after_skip(c: Case, kind: str) -> None:
    x = c.floats("x", 3, sequence=True)
    rests = [steps[2:] for steps in x.split(LENGTHS)]
    y = torch.stack([POOLS[kind](rest) if len(rest) else x.new_zeros(3) for rest in rests])
    c.layer("y", "sequence_pool", "x", y, f"sequence_pool {{ type: {kind} skip: 2 }}")


@case(kernel=[1, 3, 4], dilation=[1, 3], causal=BOTH)
def sequence_conv(c: Case, kernel: int, dilation: int, causal: bool) -> None:
    x = c.floats("x", 3, sequence=True)
    padding = 0 if causal else "same"
    conv = c.module("y", nn.Conv1d(3, 5, kernel, dilation=dilation, padding=padding))
    before = (kernel - 1) * dilation if causal else 0
    y = along(x, lambda steps: conv(F.pad(steps.T, (before, 0))).T)
    block = f"sequence_conv {{ kernel: {kernel} dilation: {dilation} causal: {causal} }}"
    c.layer("y", "sequence_conv", "x", y, f"size: 5 {block}")


@case(epsilon=[0, 1])
def rms_norm(c: Case, epsilon: int) -> None:
    norm = c.module("y", nn.RMSNorm(7, eps=epsilon or torch.finfo(torch.float32).eps))
    options = f"rms_norm {{ epsilon: {epsilon} }}" if epsilon else ""
    c.layer("y", "rms_norm", "x", norm(c.floats("x", 2, 7, sequence=True)), options)


@case()
def tied_language_model(c: Case) -> None:
    table = c.module("table", nn.Embedding(9, 6))
    x = c.layer("table", "lookup", "tokens", table(c.ids("tokens", 9, sequence=True)), "size: 6")
    x = attention_layer(c, "table", x, heads=2, causal=True, bias=True)
    x = recurrent_layer(c, "gru", "attention", x, 6)
    logits = c.layer("logits", "fc", "gru", x @ table.weight.T, 'share: "table" bias: false')
    loss = F.cross_entropy(logits, c.ids("targets", 9, sequence=True))
    c.loss("loss", "softmax_cross_entropy", "logits targets", loss)
