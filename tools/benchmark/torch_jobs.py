"""The workloads in PyTorch, with its fast options on: sparse tables, channels last, fused Adam.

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


def for_serving(
    network: nn.Module, example: list[Tensor], compiler: Compiler
) -> Callable[..., Tensor]:
    network.eval().requires_grad_(False)
    # Only TorchScript can be frozen.
    return compiler(torch.jit.trace(network, example) if compiler is torch.jit.freeze else network)


class QueryTower(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.table = nn.Embedding(10**6, 64)
        self.dense = nn.Sequential(nn.Linear(64, 128), nn.ReLU(), nn.Linear(128, 64))

    def forward(self, ids: Tensor) -> Tensor:
        return functional.normalize(self.dense(self.table(ids)))


def embed(compiler: Compiler) -> Step:
    queries = [torch.randint(0, 10**6, [1]) for _ in range(BATCHES)]
    tower = for_serving(QueryTower(), queries[:1], compiler)
    turns = itertools.cycle(queries)

    def step() -> None:
        tower(next(turns)).cpu()

    return step


TOKEN_KINDS, LENGTH = 65, 64


def language_model_step(
    network: nn.Module, logits: Callable[[Tensor], Tensor], shape: list[int], compiler: Compiler
) -> Step:
    def loss(tokens: Tensor, targets: Tensor) -> Tensor:
        return functional.cross_entropy(logits(tokens).view(-1, TOKEN_KINDS), targets.view(-1))

    return training_step(
        compiler(loss),
        lambda: optim.Adam(network.parameters(), fused=True),
        lambda: list(torch.randint(0, TOKEN_KINDS, [2, *shape])),
    )


def lstm(compiler: Compiler) -> Step:
    parts = nn.Embedding(TOKEN_KINDS, 64), nn.LSTM(64, 256), nn.Linear(256, TOKEN_KINDS)
    table, recurrent, scores = parts
    return language_model_step(
        nn.ModuleList(parts), lambda ids: scores(recurrent(table(ids))[0]), [LENGTH, 32], compiler
    )


class TransformerBlock(nn.Module):
    """It calls the fused attention itself, which is faster than nn.MultiheadAttention."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.gather = nn.Linear(width, width)
        self.widen = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU())
        self.narrow = nn.Linear(4 * width, width)

    def forward(self, steps: Tensor) -> Tensor:
        by_head = self.project(steps).view(*steps.shape[:2], 3 * self.heads, -1).transpose(1, 2)
        mixed = functional.scaled_dot_product_attention(*by_head.chunk(3, 1), is_causal=True)
        steps = steps + self.gather(mixed.transpose(1, 2).reshape(steps.shape))
        return steps + self.narrow(self.widen(steps))


def gpt(compiler: Compiler) -> Step:
    width = 128
    table, places = nn.Embedding(TOKEN_KINDS, width), nn.Embedding(LENGTH, width)
    rest = nn.Sequential(*[TransformerBlock(width, heads=4) for _ in range(4)])
    rest.append(nn.LayerNorm(width)).append(nn.Linear(width, TOKEN_KINDS))
    return language_model_step(
        nn.ModuleList([table, places, rest]),
        lambda ids: rest(table(ids) + places.weight),
        [12, LENGTH],
        compiler,
    )


class TokenDrawer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.table = nn.Embedding(TOKEN_KINDS, 64)
        self.lstm = nn.LSTMCell(64, 256)
        self.scores = nn.Linear(256, TOKEN_KINDS)

    def forward(self, token: Tensor, output: Tensor, cell: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        output, cell = self.lstm(self.table(token), (output, cell))
        return self.scores(output).softmax(-1).multinomial(1).view(1), output, cell


def cnn(compiler: Compiler) -> Step:
    network = nn.Sequential()
    for inputs, outputs in itertools.pairwise([1, 32, 64]):
        network.extend([nn.Conv2d(inputs, outputs, 3, padding=1), nn.ReLU(True), nn.MaxPool2d(2)])
    network.extend([nn.Flatten(), nn.Linear(64 * 7 * 7, 128), nn.ReLU(True), nn.Linear(128, 10)])
    network.to(memory_format=torch.channels_last)
    return training_step(
        compiler(classifier_loss(network)),
        lambda: optim.Adam(network.parameters(), fused=True),
        lambda: [2 * torch.rand(64, 28, 28, 1).permute(0, 3, 1, 2) - 1, torch.randint(0, 10, [64])],
    )
