"""Convolution, pooling and batch normalisation, alone and in networks."""

import itertools

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils import parametrizations

from case import STEPS, Case, case


def sides(value: int | tuple[int, int]) -> str:
    return str(list(value)) if isinstance(value, tuple) else str(value)


def add_conv(
    c: Case, name: str, source: str, x: Tensor, size: int, kernel, activation="", **options
) -> Tensor:
    bias = options.pop("bias", True)
    y = c.module(name, nn.Conv2d(x.shape[1], size, kernel, bias=bias, **options))(x)
    block = " ".join(
        f"{key}: {sides(value)}" for key, value in {"kernel": kernel, **options}.items()
    )
    text = f"size: {size} bias: {str(bias).lower()} conv {{ {block} }}"
    return add_activated(c, name, "conv", source, y, text, activation)


def add_norm(c: Case, name: str, source: str, x: Tensor, activation: str = "") -> Tensor:
    kind = nn.BatchNorm2d if x.dim() == 4 else nn.BatchNorm1d
    y = c.module(name, kind(x.shape[1]))(x)
    return add_activated(c, name, "batch_norm", source, y, "", activation)


def add_activated(
    c: Case, name: str, kind: str, inputs: str, y: Tensor, options: str, activation: str
) -> Tensor:
    if activation:
        y, options = getattr(F, activation)(y), f'{options} activation: "{activation}"'
    return c.layer(name, kind, inputs, y, options)


@case(stride=[1, 2, 3])
def conv(c: Case, stride: int) -> None:
    """Each kernel with each padding and dilation."""
    x = c.floats("x", 2, 5, 7)
    for kernel, padding, dilation in itertools.product([1, 2, 3], [0, 1, 2], [1, 2]):
        if kernel > 1 or dilation == 1:
            name = f"kernel{kernel}_padding{padding}_dilation{dilation}"
            add_conv(c, name, "x", x, 2, kernel, stride=stride, padding=padding, dilation=dilation)


@case()
def conv_rectangular(c: Case) -> None:
    x = c.floats("x", 3, 7, 5)
    add_conv(c, "wide", "x", x, 2, (1, 5), "relu", padding=(0, 2))
    add_conv(c, "tall", "x", x, 3, (4, 2), "gelu", stride=(1, 2), dilation=(2, 1), bias=False)
    add_conv(c, "whole", "x", x, 4, (7, 5), "tanh")


@case()
def conv_many_channels(c: Case) -> None:
    """From eight channels on, the CPU has a method of its own for this kernel."""
    x = c.floats("x", 9, 3, 4)
    for padding in range(3):
        add_conv(c, f"padding{padding}", "x", x, 3, 3, "silu", padding=padding)


@case()
def conv_groups(c: Case) -> None:
    x = c.floats("x", 6, 3, 5)
    add_conv(c, "halves", "x", x, 4, 3, padding=1, groups=2)
    add_conv(c, "doubled", "x", x, 12, 2, stride=2, groups=6)
    y = c.module("depthwise", nn.Conv2d(6, 6, 3, stride=2, padding=1, groups=6))(x)
    c.layer("depthwise", "conv", "x", y, "conv { kernel: 3 stride: 2 padding: 1 depthwise: true }")


@case(scope=["ROW", "TENSOR"])
def conv_weight_norm(c: Case, scope: str) -> None:
    normed = parametrizations.weight_norm(nn.Conv2d(2, 2, 2), dim=0 if scope == "ROW" else None)
    options = f"size: 2 conv {{ kernel: 2 weight_norm {{ scope: {scope} }} }}"
    normed = c.module("h", normed)
    h = c.layer("h", "conv", "x", normed(c.floats("x", 2, 4, 3)), options)
    y = c.layer("again", "conv", "h", normed(h), f'{options} share: "h"')
    add_norm(c, "y", "again", y)
    c.layer("plain", "relu", "h", h.relu())


@case(kind=["MAX", "AVERAGE"])
def pool(c: Case, kind: str) -> None:
    x = c.floats("x", 2, 5, 7)
    function = F.max_pool2d if kind == "MAX" else F.avg_pool2d
    grid = itertools.product([1, 2, 3, 5], [1, 2, 3], [0, 1, 2])
    windows = [(k, s, p) for k, s, p in grid if 2 * p <= k] + [((3, 2), (1, 3), (1, 0))]
    for number, window in enumerate(windows):
        options = "kernel: {} stride: {} padding: {}".format(*map(sides, window))
        c.layer(
            f"y{number}", "pool", "x", function(x, *window), f"pool {{ kind: {kind} {options} }}"
        )
    c.layer("tiled", "pool", "x", function(x, 2), f"pool {{ kind: {kind} kernel: 2 }}")
    c.layer("whole", "pool", "x", function(x, (5, 7)), f"pool {{ kind: {kind} global: true }}")


@case(axes=[1, 2, 3], sequence=[False, True])
def batch_norm(c: Case, axes: int, sequence: bool) -> None:
    x = c.floats("x", *[3, 5, 2][:axes], sequence=sequence)
    for activation in ["", "relu", "sigmoid", "gelu"]:
        add_norm(c, f"y_{activation}", "x", x, activation)
    hidden = c.module("h", nn.Linear(x[0].numel(), 4, bias=False))(x.flatten(1))
    c.layer("h", "fc", "x", hidden, "size: 4 bias: false")
    tuned = c.module("tuned", nn.BatchNorm1d(4, eps=0.1))
    c.layer("tuned", "batch_norm", "h", tuned(hidden), "batch_norm { epsilon: 0.1 }")


@case()
def batch_norm_frozen(c: Case) -> None:
    norm = c.module("y", nn.BatchNorm2d(3).requires_grad_(False).eval())
    y = c.layer("y", "batch_norm", "x", norm(c.floats("x", 3, 2, 2)), "frozen: true")
    c.layer("again", "batch_norm", "y", norm(y), 'share: "y"')


@case()
def images_among_other_layers(c: Case) -> None:
    """Layers that want the channels last, first or either way read each other."""
    flat, gate = c.floats("flat", 24), c.floats("gate", 3, 3, 4)
    x = c.layer("x", "reshape", "flat", flat.view(-1, 2, 3, 4), "reshape { shape: [2, 3, 4] }")
    h = add_conv(c, "h", "x", x, 3, 3, "tanh", padding=1)
    gated = c.layer("gated", "multiply", "gate h h", gate * h * h)
    joined = torch.cat([gated, x], 1)
    c.layer("joined", "concat", "gated x", joined, "concat { axis: 1 }")
    y = add_conv(c, "y", "joined", joined, 4, 1)
    turned = c.layer("turned", "reshape", "y", y.view(-1, 3, 4, 4), "reshape { shape: [3, 4, 4] }")
    c.layer("pooled", "pool", "turned", F.avg_pool2d(turned, 2), "pool { kind: AVERAGE kernel: 2 }")
    c.layer("columns", "softmax", "h", h.softmax(-1))


@case()
def residual_network(c: Case) -> None:
    def unit(name: str, source: str, x: Tensor, size: int, kernel: int, stride=1, activation=""):
        options = {"stride": stride, "padding": kernel // 2, "bias": False}
        y = add_conv(c, f"{name}_conv", source, x, size, kernel, **options)
        return add_norm(c, name, f"{name}_conv", y, activation)

    stem = unit("stem", "image", c.floats("image", 3, 13, 11), 8, 3, activation="relu")
    x = F.max_pool2d(stem, 3, 2, 1)
    c.layer("x", "pool", "stem", x, "pool { kernel: 3 stride: 2 padding: 1 }")
    y = unit("a2", "a1", unit("a1", "x", x, 8, 3, activation="relu"), 8, 3)
    a = add_activated(c, "a", "add", "x a2", x + y, "", "relu")
    y = unit("b2", "b1", unit("b1", "a", a, 12, 3, stride=2, activation="relu"), 12, 3)
    b = add_activated(c, "b", "add", "b2 skip", y + unit("skip", "a", a, 12, 1, 2), "", "relu")
    mean = F.adaptive_avg_pool2d(b, 1)
    c.layer("mean", "pool", "b", mean, "pool { kind: AVERAGE global: true }")
    logits = c.module("logits", nn.Linear(12, 10))(mean.flatten(1))
    c.layer("logits", "fc", "mean", logits, "size: 10")


@case()
def train_batch_norm(c: Case) -> None:
    """Ten steps, which also move the running statistics."""
    c.settings = 'optimizer { type: "sgd" learning_rate: 0.1 }'
    losses = []
    for step in range(STEPS):
        c.start_batch(step)
        h = add_conv(c, "h", "x", c.floats("x", 2, 3, 3), 3, 2, bias=False)
        h = add_norm(c, "norm", "h", h, "relu")
        y = c.layer("y", "fc", "norm", c.module("y", nn.Linear(12, 4))(h.flatten(1)), "size: 4")
        y = c.module("logits", nn.BatchNorm1d(4, momentum=0.5))(y)
        c.layer("logits", "batch_norm", "y", y, "batch_norm { momentum: 0.5 }")
        mean = F.cross_entropy(y, c.ids("label", 4))
        c.loss("loss", "softmax_cross_entropy", "logits label", mean)
        c.modules.zero_grad()
        c.objective.backward()
        torch.optim.SGD(c.modules.parameters(), 0.1).step()
        losses.append(c.objective.item())
    c.record_training([0.1] * STEPS, losses)
