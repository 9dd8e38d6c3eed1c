"""The layers of a vision transformer, whose sequences start at a `patches` layer."""

import torch
from torch import Tensor, nn

from case import SAMPLES, Case, case
from image_cases import add_conv


def add_patches(c: Case, source: str, image: Tensor, class_token: bool) -> Tensor:
    """Returns [samples, steps, channels]."""
    steps = image.flatten(2).transpose(1, 2)
    if class_token:
        module = nn.Module()
        module.class_token = nn.Parameter(torch.empty(image.shape[1]))
        token = c.module("patches", module).get_parameter("class_token")
        steps = torch.cat([token.expand(SAMPLES, 1, -1), steps], 1)
    options = f"patches {{ class_token: {class_token} }}"
    c.layer("patches", "patches", source, steps.flatten(0, 1), options)
    return steps


def add_scale(c: Case, name: str, source: str, x: Tensor) -> Tensor:
    module = nn.Module()
    module.weight = nn.Parameter(torch.empty(x.shape[-1]))
    return c.layer(name, "scale", source, x * c.module(name, module).get_parameter("weight"))


@case(class_token=[False, True])
def patches(c: Case, class_token: bool) -> None:
    add_patches(c, "x", c.floats("x", 3, 2, 4), class_token)


@case(sequence=[False, True])
def scale(c: Case, sequence: bool) -> None:
    add_scale(c, "y", "x", c.floats("x", 2, 5, sequence=sequence))


@case()
def vision_transformer(c: Case) -> None:
    image = add_conv(c, "embedding", "x", c.floats("x", 2, 4, 6), 6, 2, stride=2)
    x = add_patches(c, "embedding", image, class_token=True)
    x = x + c.module("position", nn.Embedding(7, 6)).weight
    c.layer("position", "position", "patches", x, "position { max_length: 7 }")
    h = c.layer("norm", "layer_norm", "position", c.module("norm", nn.LayerNorm(6))(x))
    attention = c.module("attention", nn.MultiheadAttention(6, 2, batch_first=True))
    h = c.layer("attention", "attention", "norm", attention(h, h, h)[0], "attention { heads: 2 }")
    x = c.layer("sum", "add", "position scaled", x + add_scale(c, "scaled", "attention", h))
    x = c.layer("fc", "fc", "sum", c.module("fc", nn.Linear(6, 4))(x), "size: 4")
    c.layer("y", "sequence_pool", "fc", x[:, 0], "sequence_pool { type: FIRST }")
