"""The workloads in PyTorch, with its fast options on: sparse tables and fused Adam.

Each job makes its tensors on the default device, and returns a function that takes one step.
"""

import itertools
from collections.abc import Callable

import torch
from torch import Tensor, nn, optim
from torch.nn import functional
from torch.nn.utils.parametrizations import weight_norm

Step = Callable[[], None]
Compiler = Callable[[Callable[..., Tensor]], Callable[..., Tensor]]

BATCHES = 64  # As many as `paddle_trainer time` goes through.


def training_step(
    loss: Callable[..., Tensor],
    make_optimizer: Callable[[], optim.Optimizer],
    draw: Callable[[], list[Tensor]],
) -> Step:
    with torch.device("cpu"):  # Or its step counts would be on the GPU, and each read would wait.
        optimizer = make_optimizer()
    batches = itertools.cycle([draw() for _ in range(BATCHES)])

    def step() -> None:
        loss(*next(batches)).backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def classifier_loss(network: nn.Module) -> Callable[..., Tensor]:
    return lambda inputs, classes: functional.cross_entropy(network(inputs), classes)


def mlp(compiler: Compiler) -> Step:
    network = nn.Sequential()
    for inputs, outputs in itertools.pairwise([784, 256, 128]):
        network.append(weight_norm(nn.Linear(inputs, outputs))).append(nn.ReLU())
    network.append(nn.Linear(128, 10))
    return training_step(
        compiler(classifier_loss(network)),
        lambda: optim.Adam(network.parameters(), fused=True),
        lambda: [2 * torch.rand(64, 784) - 1, torch.randint(0, 10, [64])],
    )


def text(compiler: Compiler) -> Step:
    tokens, classes = 10**6, 77
    network = nn.Sequential(nn.EmbeddingBag(tokens, 64, sparse=True), nn.Linear(64, classes))
    return training_step(
        compiler(classifier_loss(network)),
        lambda: optim.Adagrad(network.parameters(), 0.05),
        lambda: [torch.randint(0, tokens, [64, 32]), torch.randint(0, classes, [64])],
    )


def towers(compiler: Compiler) -> Step:
    counts, batch_size = [10**6, 10**5], 256
    both = nn.ModuleList()
    for count in counts:
        table = nn.Embedding(count, 64, sparse=True)
        both.append(nn.Sequential(table, nn.Linear(64, 128), nn.ReLU(), nn.Linear(128, 64)))
    diagonal = torch.arange(batch_size)

    def loss(query_ids: Tensor, item_ids: Tensor) -> Tensor:
        queries = functional.normalize(both[0](query_ids))
        items = functional.normalize(both[1](item_ids))
        return functional.cross_entropy(functional.linear(10 * queries, items), diagonal)

    return training_step(
        compiler(loss),
        lambda: optim.Adagrad(both.parameters(), 0.05),
        lambda: [torch.randint(0, count, [batch_size]) for count in counts],
    )
