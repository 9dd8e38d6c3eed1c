"""The layers and losses for tables and time series."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from case import Case, case

BOTH = [False, True]


def positive(*size: int) -> Tensor:
    return (torch.rand(size) + 0.125).double()


def parameters(**shapes: tuple[int, ...]) -> nn.Module:
    return nn.ParameterDict({name: nn.Parameter(torch.empty(s)) for name, s in shapes.items()})


def pinball(estimates: Tensor, target: Tensor, levels: list[float]) -> Tensor:
    """The loss of each row."""
    level = torch.tensor(levels).double()[:, None]
    error = target[:, None] - estimates.unflatten(1, (len(levels), -1))
    return torch.maximum(level * error, (level - 1) * error).mean((1, 2))


@case(bias=BOTH)
def column_embedding(c: Case, bias: bool) -> None:
    x = c.floats("x", 3, 5)
    own = c.module("y", parameters(weight=(3, 4, 5), **({"bias": (3, 4)} if bias else {})))
    y = torch.einsum("sci,coi->sco", x, own.weight) + (own.bias if bias else 0)
    c.layer("y", "column_embedding", "x", y, f"size: 4 bias: {str(bias).lower()}")


@case(members=[1, 3])
def ensemble_mlp(c: Case, members: int) -> None:
    inputs = torch.cat([c.floats("a", 2, 2).flatten(1), c.floats("b", 3)], 1)
    sizes = [7, 6, 4, 2]
    module = nn.Module()
    module.scales = nn.ParameterList(torch.empty(members, size) for size in sizes[:-1])
    module.linears = nn.ModuleList(map(nn.Linear, sizes, sizes[1:]))
    module = c.module("y", module)
    x = inputs[:, None]
    for i, (scales, linear) in enumerate(zip(module.scales, module.linears, strict=True)):
        x = linear((x.relu() if i > 0 else x) * scales)
    rows = torch.arange(len(x))
    y = x[rows, rows % members] if c.modules.training else x.mean(1)
    options = f"size: 2 ensemble_mlp {{ hidden: [6, 4] members: {members} }}"
    c.layer("y", "ensemble_mlp", "a b", y, options)
    c.has_eval_mode = True


@case(sequence=BOTH)
def denormalize(c: Case, sequence: bool) -> None:
    x, past = c.floats("x", 3, sequence=sequence), c.floats("past", 7, sequence=sequence)
    variance, mean = torch.var_mean(past, 1, correction=0, keepdim=True)
    y = x * (variance + 0.25).sqrt() + mean
    c.layer("y", "denormalize", "x past", y, "denormalize { epsilon: 0.25 }")


@case(sequence=BOTH)
def robust_losses(c: Case, sequence: bool) -> None:
    x, target = c.floats("x", 2, sequence=sequence), c.floats("target", 2, sequence=sequence)
    c.loss("absolute", "absolute_error", "x target", F.l1_loss(x, target), weight=0.5)
    mean = F.huber_loss(x, target, delta=0.75)
    c.loss("huber", "huber_loss", "x target", mean, "huber_loss { delta: 0.75 }")
    levels = [0.125, 0.5, 0.75]
    mean = pinball(c.floats("estimates", 6, sequence=sequence), target, levels).mean()
    options = f"quantile_loss {{ levels: {levels} }}"
    c.loss("quantile", "quantile_loss", "estimates target", mean, options, weight=2)


@case(sequence=BOTH)
def sample_weights(c: Case, sequence: bool) -> None:
    x = c.floats("x", 4, sequence=sequence)
    target = c.floats("target", 4, sequence=sequence, fill=lambda *size: torch.rand(size).double())
    label = c.ids("label", 4, sequence=sequence)
    weights = c.floats("weights", 1, sequence=sequence, fill=positive).detach()[:, 0]

    def add(kind: str, inputs: str, of_rows: Tensor, options: str = "") -> None:
        c.loss(kind, kind, f"{inputs} weights", (weights * of_rows).sum() / weights.sum(), options)

    for kind, loss in [
        ("square_error", F.mse_loss),
        ("absolute_error", F.l1_loss),
        ("huber_loss", F.huber_loss),
        ("sigmoid_cross_entropy", F.binary_cross_entropy_with_logits),
    ]:
        add(kind, "x target", loss(x, target, reduction="none").mean(1))
    add("quantile_loss", "x target", pinball(x, target, [0.25]), "quantile_loss { levels: 0.25 }")
    add("softmax_cross_entropy", "x label", F.cross_entropy(x, label, reduction="none"))
    c.tensors["gradient/weights"] = torch.zeros_like(weights)
