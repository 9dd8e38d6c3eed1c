"""Ten steps of each optimizer and each schedule."""

from collections.abc import Callable
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn, optim
from torch.nn.utils import parametrizations
from torch.optim import lr_scheduler as schedulers

from case import OFFSETS, STEPS, Case, case

ROWS = 16  # More than a batch has ids, so that each step leaves some rows out.
PADDING = 3

# By name: the config's options, and PyTorch's optimizer.
OPTIMIZERS = {
    "sgd": ('type: "sgd" learning_rate: 0.3', partial(optim.SGD, lr=0.3)),
    "sgd_momentum": (
        'type: "sgd" learning_rate: 0.1 momentum: 0.9 weight_decay: 0.05',
        partial(optim.SGD, lr=0.1, momentum=0.9, weight_decay=0.05),
    ),
    "sgd_nesterov": (
        'type: "sgd" learning_rate: 0.1 momentum: 0.8 nesterov: true',
        partial(optim.SGD, lr=0.1, momentum=0.8, nesterov=True),
    ),
    "adagrad": ('type: "adagrad"', optim.Adagrad),
    "adagrad_tuned": (
        'type: "adagrad" learning_rate: 0.1 weight_decay: 0.05 epsilon: 0.01',
        partial(optim.Adagrad, lr=0.1, weight_decay=0.05, eps=0.01),
    ),
    "rmsprop": ('type: "rmsprop"', optim.RMSprop),
    "rmsprop_tuned": (
        'type: "rmsprop" alpha: 0.9 momentum: 0.5 weight_decay: 0.05 epsilon: 0.01',
        partial(optim.RMSprop, alpha=0.9, momentum=0.5, weight_decay=0.05, eps=0.01),
    ),
    "adam": ('type: "adam"', optim.Adam),
    "adam_tuned": (
        'type: "adam" learning_rate: 0.05 beta1: 0.8 beta2: 0.9 weight_decay: 0.05 epsilon: 0.01',
        partial(optim.Adam, lr=0.05, betas=(0.8, 0.9), weight_decay=0.05, eps=0.01),
    ),
    "adamw": ('type: "adamw" learning_rate: 0.05', partial(optim.AdamW, lr=0.05)),
    "adamw_tuned": (
        'type: "adamw" learning_rate: 0.05 weight_decay: 0.5',
        partial(optim.AdamW, lr=0.05, weight_decay=0.5),
    ),
}


def warm_up(optimizer: optim.Optimizer) -> schedulers.LRScheduler:
    return schedulers.LinearLR(optimizer, start_factor=1 / 3, total_iters=2)


def after_warm_up(make: Callable) -> Callable:
    return lambda o: schedulers.SequentialLR(o, [warm_up(o), make(o)], milestones=[3])


# By name: the config's options, and PyTorch's scheduler. The run has two passes of five steps.
SCHEDULES = {
    "constant_warm": ("warmup_steps: 3", warm_up),
    "step": ('type: "step" every_steps: 4', partial(schedulers.StepLR, step_size=4)),
    "step_warm": (
        'type: "step" every_passes: 1 factor: 0.5 warmup_steps: 3',
        lambda o: schedulers.ChainedScheduler([warm_up(o), schedulers.StepLR(o, 5, gamma=0.5)]),
    ),
    "linear": (
        'type: "linear"',
        partial(schedulers.LinearLR, start_factor=1, end_factor=0, total_iters=STEPS),
    ),
    "linear_warm": (
        'type: "linear" warmup_steps: 3 final_learning_rate: 0.03',
        after_warm_up(partial(schedulers.LinearLR, start_factor=1, end_factor=0.1, total_iters=7)),
    ),
    "cosine": ('type: "cosine"', partial(schedulers.CosineAnnealingLR, T_max=STEPS)),
    "cosine_warm": (
        'type: "cosine" warmup_steps: 3 final_learning_rate: 0.03',
        after_warm_up(partial(schedulers.CosineAnnealingLR, T_max=7, eta_min=0.03)),
    ),
}


def run_classifier(c: Case, lazy: bool) -> Tensor:
    """Returns which of the table's rows this step may change."""
    words = c.ids("words", ROWS, sequence=True)
    bag = c.module("table", nn.EmbeddingBag(ROWS, 3, mode="mean", padding_idx=PADDING))
    options = f"size: 3 lookup {{ pool: MEAN padding_id: {PADDING} lazy: {lazy} }}"
    text = c.layer("table", "lookup", "words", bag(words, OFFSETS), options)
    normed = c.module("logits", parametrizations.weight_norm(nn.Linear(3, 4)))
    logits = c.layer("logits", "weight_norm", "table", normed(text), "size: 4")
    mean = F.cross_entropy(logits, c.ids("label", 4))
    c.loss("loss", "softmax_cross_entropy", "logits label", mean)

    rows = torch.arange(ROWS)
    return (rows != PADDING) & (torch.isin(rows, words) | (not lazy))


def step_on_rows(optimizer: optim.Optimizer, table: Tensor, rows: Tensor) -> None:
    """The dense rule, after which the table's other rows and their state are put back."""

    def by_row() -> dict[str, Tensor]:
        everything = {"value": table.data, **optimizer.state[table]}
        return {key: each for key, each in everything.items() if each.shape == table.shape}

    before = {key: each.clone() for key, each in by_row().items()}
    optimizer.step()
    for key, each in by_row().items():
        each[~rows] = before[key][~rows] if key in before else 0


def train(
    c: Case,
    name: str,
    lazy: bool = True,
    options: str = "",
    make_scheduler: Callable = lambda o: schedulers.ConstantLR(o, factor=1),
    clip: Callable = lambda parameters: None,
) -> None:
    own_options, make_optimizer = OPTIMIZERS[name]
    c.settings = f"optimizer {{ {own_options} {options} }}\nnum_passes: 2"
    run_classifier(c, lazy)  # Makes the modules.
    optimizer = make_optimizer(c.modules.parameters())
    scheduler = make_scheduler(optimizer)
    learning_rates, losses = [], []
    for step in range(STEPS):
        c.start_batch(step)
        rows = run_classifier(c, lazy)
        optimizer.zero_grad()
        c.objective.backward()
        clip(list(c.modules.parameters()))
        learning_rates.append(scheduler.get_last_lr()[0])
        losses.append(c.objective.item())
        step_on_rows(optimizer, c.modules["table"].weight, rows)
        scheduler.step()
    c.record_training(learning_rates, losses)


@case(name=list(OPTIMIZERS), lazy=[False, True])
def optimizer(c: Case, name: str, lazy: bool) -> None:
    train(c, name, lazy)


@case(by=["norm", "value", "both"], lazy=[False, True])
def clipping(c: Case, by: str, lazy: bool) -> None:
    def clip(parameters: list[Tensor]) -> None:
        if by != "value":
            nn.utils.clip_grad_norm_(parameters, 0.4)
        if by != "norm":
            nn.utils.clip_grad_value_(parameters, 0.05)

    options = {"norm": "clip_norm: 0.4", "value": "clip_value: 0.05"}
    train(c, "sgd_momentum", lazy, options.get(by, " ".join(options.values())), clip=clip)


@case(name=list(SCHEDULES))
def schedule(c: Case, name: str) -> None:
    options, make_scheduler = SCHEDULES[name]
    train(c, "sgd", options=f"schedule {{ {options} }}", make_scheduler=make_scheduler)
