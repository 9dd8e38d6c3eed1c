"""Each layer's outputs and gradients."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils import parametrizations

from case import LENGTHS, OFFSETS, Case, case

ACTIVATIONS = ["relu", "sigmoid", "tanh", "gelu", "gelu_tanh", "silu"]
BOTH = [False, True]


def add_fc(c: Case, name: str, source: str, x: Tensor, size: int) -> Tensor:
    linear = c.module(name, nn.Linear(x.shape[1], size))
    return c.layer(name, "fc", source, linear(x), f"size: {size}")


@case(kind=ACTIVATIONS)
def activation(c: Case, kind: str) -> None:
    """As a layer, fused into an fc, and after a layer that does not fuse it."""
    function = nn.GELU("tanh") if kind == "gelu_tanh" else getattr(F, kind)
    option = f'activation: "{kind}"'
    x = c.floats("x", 7)
    c.layer("alone", kind, "x", function(x))
    c.layer(
        "fused", "fc", "x", function(c.module("fused", nn.Linear(7, 4))(x)), f"size: 4 {option}"
    )
    c.layer("unfused", "add", "x x", function(x + x), option)


@case(sequence=BOTH)
def fc(c: Case, sequence: bool) -> None:
    x = c.floats("x", 2, 3, sequence=sequence).flatten(1)
    add_fc(c, "y", "x", x, 4)
    unbiased = c.module("unbiased", nn.Linear(6, 3, bias=False))
    c.layer("unbiased", "fc", "x", unbiased(x), "size: 3 bias: false")


@case()
def fc_with_lora(c: Case) -> None:
    x = c.floats("x", 7)
    module = nn.Linear(7, 4).requires_grad_(False)
    module.lora_A, module.lora_B = nn.Linear(7, 2, bias=False), nn.Linear(2, 4, bias=False)
    module = c.module("y", module)
    y = F.gelu(module(x) + 3 / 2 * module.lora_B(module.lora_A(x)))
    c.layer("y", "fc", "x", y, 'size: 4 activation: "gelu" lora { rank: 2 alpha: 3 }')


@case(scope=["ROW", "TENSOR"], sequence=BOTH)
def weight_norm(c: Case, scope: str, sequence: bool) -> None:
    x = c.floats("x", 4, sequence=sequence)
    dim = 0 if scope == "ROW" else None
    options = f"size: 4 weight_norm {{ scope: {scope} }}"
    first = c.module("h", parametrizations.weight_norm(nn.Linear(4, 4), dim=dim))
    h = c.layer("h", "weight_norm", "x", F.gelu(first(x)), f'{options} activation: "gelu"')
    last = c.module("y", parametrizations.weight_norm(nn.Linear(4, 4, bias=False), dim=dim))
    c.layer("y", "weight_norm", "h", last(h), f"{options} bias: false")


@case(scope=["ROW", "TENSOR"])
def weight_norm_shared(c: Case, scope: str) -> None:
    options = f"size: 3 weight_norm {{ scope: {scope} }}"
    normed = parametrizations.weight_norm(nn.Linear(3, 3), dim=0 if scope == "ROW" else None)
    h = c.layer("h", "weight_norm", "x", c.module("h", normed)(c.floats("x", 3)), options)
    c.layer("y", "weight_norm", "h", normed(h), f'{options} share: "h"')


@case(sequence=BOTH)
def row_l2_norm(c: Case, sequence: bool) -> None:
    x = c.floats("x", 2, 3, sequence=sequence)
    c.layer("y", "row_l2_norm", "x", F.normalize(x.flatten(1), eps=0))


@case(axis=[0, 1, 2, 3, -1, -3])
def l2_normalize(c: Case, axis: int) -> None:
    x = c.floats("x", 2, 3, 2)
    options = f"l2_normalize {{ axis: {axis} }}"
    c.layer("y", "l2_normalize", "x", F.normalize(x, dim=axis, eps=1e-6), options)


@case()
def l2_normalize_clamped(c: Case) -> None:
    """About half of the norms are below the bound."""
    x = c.floats("x", 4, sequence=True)
    c.layer("y", "l2_normalize", "x", F.normalize(x, eps=2), "l2_normalize { epsilon: 4 }")


@case(sequence=BOTH)
def layer_norm(c: Case, sequence: bool) -> None:
    x = c.floats("x", 2, 5, sequence=sequence)
    c.layer("y", "layer_norm", "x", c.module("y", nn.LayerNorm(5))(x))
    unbiased = c.module("z", nn.LayerNorm(5, eps=0.25, bias=False))
    c.layer("z", "layer_norm", "x", unbiased(x), "bias: false layer_norm { epsilon: 0.25 }")


@case(sequence=BOTH)
def softmax(c: Case, sequence: bool) -> None:
    c.layer("y", "softmax", "x", c.floats("x", 2, 5, sequence=sequence).softmax(-1))


@case(sequence=BOTH)
def combine(c: Case, sequence: bool) -> None:
    a, b, d = (c.floats(name, 2, 2, sequence=sequence) for name in "abd")
    c.layer("sum", "add", "a b d", a + b + d)
    c.layer("product", "multiply", "a b", a * b)
    c.layer("product_of_four", "multiply", "a b d a", a * b * d * a)
    c.layer("dot", "dot", "a d", torch.linalg.vecdot(a.flatten(1), d.flatten(1)))
    c.layer("cosine", "cosine", "b d", F.cosine_similarity(b.flatten(1), d.flatten(1)))


@case(axis=[1, 2, -1])
def concat(c: Case, axis: int) -> None:
    shape = [2, 2, 2]
    a = c.floats("a", *shape)
    shape[axis - 1 if axis > 0 else axis] = 3
    b = c.floats("b", *shape)
    c.layer("y", "concat", "a b a", torch.cat([a, b, a], axis), f"concat {{ axis: {axis} }}")


@case(sequence=BOTH)
def reshape(c: Case, sequence: bool) -> None:
    x = c.floats("x", 6, sequence=sequence)
    rows = c.layer("rows", "reshape", "x", x.unflatten(1, (2, -1)), "reshape { shape: [2, -1] }")
    c.layer("y", "softmax", "rows", rows.softmax(-1))


@case(size=[2, 7])
def truncate(c: Case, size: int) -> None:
    x = c.floats("x", 2, 5)
    c.layer("y", "truncate", "x", x[..., :size], f"size: {size}")


@case()
def identity(c: Case) -> None:
    same = c.layer("same", "identity", "x", c.floats("x", 6))
    c.layer("y", "softmax", "same", same.softmax(-1))


@case(first_id=[0, 1])
def lookup(c: Case, first_id: int) -> None:
    """One id, several and a sequence, which all add to the gradient of one table."""
    table = c.module("of_one", nn.Embedding(5, 3, padding_idx=2))
    options = f"size: 3 lookup {{ padding_id: {2 + first_id} }}"
    c.layer("of_one", "lookup", "one", table(c.ids("one", 5, first_id=first_id)), options)
    options += ' share: "of_one"'
    c.layer("of_three", "lookup", "three", table(c.ids("three", 5, 3, first_id=first_id)), options)
    steps = c.ids("steps", 5, first_id=first_id, sequence=True)
    c.layer("of_steps", "lookup", "steps", table(steps), options)


@case(pool=["SUM", "MEAN", "MAX"], sequence=BOTH, padded=BOTH)
def lookup_pooled(c: Case, pool: str, sequence: bool, padded: bool) -> None:
    ids = c.ids("ids", 4, *([] if sequence else [3]), first_id=1, sequence=sequence)
    bag = c.module("y", nn.EmbeddingBag(4, 3, mode=pool.lower(), padding_idx=0 if padded else None))
    options = f"size: 3 lookup {{ pool: {pool} {'padding_id: 1' if padded else ''} }}"
    c.layer("y", "lookup", "ids", bag(ids, OFFSETS if sequence else None), options)


@case()
def fc_tied_to_lookup(c: Case) -> None:
    table, linear = c.module("table", nn.Embedding(6, 3)), nn.Linear(3, 6)
    linear.weight = table.weight
    rows = c.layer("table", "lookup", "ids", table(c.ids("ids", 6, sequence=True)), "size: 3")
    c.layer("y", "fc", "table", c.module("y", linear)(rows), 'size: 6 share: "table"')


@case()
def frozen(c: Case) -> None:
    """The gradient passes through a frozen layer, which gets none of its own."""
    h = add_fc(c, "h", "x", c.floats("x", 3), 4)
    fixed = c.module("fixed", nn.Linear(4, 4)).requires_grad_(False)
    add_fc(c, "y", "fixed", c.layer("fixed", "fc", "h", fixed(h), "size: 4 frozen: true"), 2)


@case(sequence=BOTH, weighted=BOTH, smoothed=BOTH)
def softmax_cross_entropy(c: Case, sequence: bool, weighted: bool, smoothed: bool) -> None:
    logits = c.floats("logits", 4, sequence=sequence)
    label = c.ids("label", 4, first_id=int(sequence), sequence=sequence)
    weights, smoothing = [0.5, 2, 0, 1] if weighted else [], 0.125 if smoothed else 0
    mean = F.cross_entropy(
        logits,
        label,
        torch.tensor(weights).double() if weighted else None,
        label_smoothing=smoothing,
    )
    options = f"softmax_cross_entropy {{ class_weights: {weights} label_smoothing: {smoothing} }}"
    c.loss("loss", "softmax_cross_entropy", "logits label", mean, options)


@case()
def softmax_cross_entropy_of_several_labels(c: Case) -> None:
    mean = F.cross_entropy(c.floats("logits", 3, 4).transpose(1, 2), c.ids("labels", 4, 3))
    c.loss("loss", "softmax_cross_entropy", "logits labels", mean)


@case(frozen=BOTH, long=BOTH)
def linear_cross_entropy(c: Case, frozen: bool, long: bool) -> None:
    """The long batch takes several chunks, and a second loss makes this one add to gradients."""
    lengths = [150, 0, 201, 170, 9] if long else LENGTHS
    x = c.floats("x", 3, sequence=True, lengths=lengths)
    label = c.ids("label", 7, first_id=1, sequence=True, lengths=lengths)
    head = c.module("loss", nn.Linear(3, 7, bias=False)).requires_grad_(not frozen)
    mean = F.cross_entropy(head(x), label)
    options = f"frozen: {str(frozen).lower()}"
    c.loss("loss", "linear_cross_entropy", "x label", mean, options, weight=0.5)
    c.loss("again", "linear_cross_entropy", "x label", mean, 'share: "loss"', weight=2)


@case(sequence=BOTH)
def pair_losses(c: Case, sequence: bool) -> None:
    x = c.floats("x", 3, sequence=sequence)
    target = c.floats("target", 3, sequence=sequence, fill=lambda *size: torch.rand(size).double())
    c.loss("square", "square_error", "x target", F.mse_loss(x, target), weight=0.25)
    mean = F.binary_cross_entropy_with_logits(x, target)
    c.loss("binary", "sigmoid_cross_entropy", "x target", mean, weight=2)
