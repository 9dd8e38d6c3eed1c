"""The workloads in PyTorch, with its fast options on: sparse tables, channels last, fused Adam.

Each job makes its tensors on the default device, and returns a function that takes one step.
`width` turns a hidden size as it is written into the one to use.
"""

import itertools
from collections.abc import Callable, Iterable

import torch
from torch import Tensor, nn, optim
from torch.nn import functional
from torch.nn.utils.parametrizations import weight_norm

from workloads import LENGTH, TOKEN_KINDS, Width

Step = Callable[[], Tensor | None]  # It returns what the host has to read, if anything.
Compiler = Callable[[Callable[..., Tensor]], Callable[..., Tensor]]

BATCHES = 64  # As many as `paddle_trainer time` goes through.


def training_step(
    loss: Callable[..., Tensor],
    make_optimizer: Callable[[], optim.Optimizer],
    draw: Callable[[], list[Tensor]],
) -> Step:
    with torch.device("cpu"):  # Reading a step count from the GPU would synchronise.
        optimizer = make_optimizer()
    batches = itertools.cycle([draw() for _ in range(BATCHES)])

    def step() -> None:
        loss(*next(batches)).backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def adam(network: nn.Module, rate: float = 1e-3) -> optim.Optimizer:
    on_gpu = next(network.parameters()).is_cuda
    return optim.Adam(network.parameters(), rate, fused=True, capturable=on_gpu)


def classifier_loss(network: nn.Module) -> Callable[..., Tensor]:
    return lambda inputs, classes: functional.cross_entropy(network(inputs), classes)


def mlp_network(width: Width) -> nn.Module:
    network = nn.Sequential()
    for inputs, outputs in itertools.pairwise([784, width(256), width(128)]):
        network.append(weight_norm(nn.Linear(inputs, outputs))).append(nn.ReLU())
    return network.append(nn.Linear(width(128), 10))


def mlp(compiler: Compiler, batch: int, width: Width) -> Step:
    network = mlp_network(width)
    return training_step(
        compiler(classifier_loss(network)),
        lambda: adam(network),
        lambda: [2 * torch.rand(batch, 784) - 1, torch.randint(0, 10, [batch])],
    )


def text(compiler: Compiler, batch: int, width: Width) -> Step:
    tokens, classes, size = 10**6, 77, width(64)
    network = nn.Sequential(nn.EmbeddingBag(tokens, size, sparse=True), nn.Linear(size, classes))
    return training_step(
        compiler(classifier_loss(network)),
        lambda: optim.Adagrad(network.parameters(), 0.05),
        lambda: [torch.randint(0, tokens, [batch, 32]), torch.randint(0, classes, [batch])],
    )


class Tower(nn.Module):
    def __init__(self, ids: int, width: Width) -> None:
        super().__init__()
        narrow, wide = width(64), width(128)
        self.table = nn.Embedding(ids, narrow, sparse=True)
        self.dense = nn.Sequential(nn.Linear(narrow, wide), nn.ReLU(), nn.Linear(wide, narrow))

    def forward(self, ids: Tensor) -> Tensor:
        return functional.normalize(self.dense(self.table(ids)))


def towers(compiler: Compiler, batch: int, width: Width) -> Step:
    counts = [10**6, 10**5]
    both = nn.ModuleList([Tower(count, width) for count in counts])
    diagonal = torch.arange(batch)

    def loss(query_ids: Tensor, item_ids: Tensor) -> Tensor:
        scores = functional.linear(10 * both[0](query_ids), both[1](item_ids))
        return functional.cross_entropy(scores, diagonal)

    return training_step(
        compiler(loss),
        lambda: optim.Adagrad(both.parameters(), 0.05),
        lambda: [torch.randint(0, count, [batch]) for count in counts],
    )


def random_images(batch: int, side: int, channels: int) -> Tensor:
    return 2 * torch.rand(batch, side, side, channels).permute(0, 3, 1, 2) - 1


def cnn(compiler: Compiler, batch: int, width: Width) -> Step:
    network = nn.Sequential()
    for inputs, outputs in itertools.pairwise([1, width(32), width(64)]):
        network.extend([nn.Conv2d(inputs, outputs, 3, padding=1), nn.ReLU(True), nn.MaxPool2d(2)])
    network.extend([nn.Flatten(), nn.Linear(width(64) * 7 * 7, width(128)), nn.ReLU(True)])
    network.append(nn.Linear(width(128), 10)).to(memory_format=torch.channels_last)
    return training_step(
        compiler(classifier_loss(network)),
        lambda: adam(network),
        lambda: [random_images(batch, 28, 1), torch.randint(0, 10, [batch])],
    )


def language_model_step(
    network: nn.Module, logits: Callable[[Tensor], Tensor], shape: list[int], compiler: Compiler
) -> Step:
    def loss(tokens: Tensor, targets: Tensor) -> Tensor:
        return functional.cross_entropy(logits(tokens).view(-1, TOKEN_KINDS), targets.view(-1))

    return training_step(
        compiler(loss),
        lambda: adam(network),
        lambda: list(torch.randint(0, TOKEN_KINDS, [2, *shape])),
    )


def lstm(compiler: Compiler, batch: int, width: Width) -> Step:
    table = nn.Embedding(TOKEN_KINDS, width(64))
    recurrent, scores = nn.LSTM(width(64), width(256)), nn.Linear(width(256), TOKEN_KINDS)
    return language_model_step(
        nn.ModuleList([table, recurrent, scores]),
        lambda ids: scores(recurrent(table(ids))[0]),
        [LENGTH, batch],
        compiler,
    )


class TransformerBlock(nn.Module):
    """It calls the fused attention itself, which is faster than nn.MultiheadAttention."""

    def __init__(self, size: int, wide: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.project = nn.Sequential(nn.LayerNorm(size), nn.Linear(size, 3 * size))
        self.gather = nn.Linear(size, size)
        self.widen = nn.Sequential(nn.LayerNorm(size), nn.Linear(size, wide), nn.GELU())
        self.narrow = nn.Linear(wide, size)

    def forward(self, steps: Tensor) -> Tensor:
        by_head = self.project(steps).view(*steps.shape[:2], 3 * self.heads, -1).transpose(1, 2)
        mixed = functional.scaled_dot_product_attention(*by_head.chunk(3, 1), is_causal=True)
        steps = steps + self.gather(mixed.transpose(1, 2).reshape(steps.shape))
        return steps + self.narrow(self.widen(steps))


def gpt(compiler: Compiler, batch: int, width: Width) -> Step:
    size = width(128)
    table, places = nn.Embedding(TOKEN_KINDS, size), nn.Embedding(LENGTH, size)
    rest = nn.Sequential(*[TransformerBlock(size, width(512), heads=4) for _ in range(4)])
    rest.append(nn.LayerNorm(size)).append(nn.Linear(size, TOKEN_KINDS))
    return language_model_step(
        nn.ModuleList([table, places, rest]),
        lambda ids: rest(table(ids) + places.weight),
        [batch, LENGTH],
        compiler,
    )


def for_serving(
    network: nn.Module, example: list[Tensor], compiler: Compiler
) -> Callable[..., Tensor]:
    network.eval().requires_grad_(False)
    if compiler is torch.jit.freeze:  # Only TorchScript can be frozen.
        network = torch.jit.trace(network, example, check_trace=False)
    served: Callable[..., Tensor] = compiler(network)
    return served


def embed(compiler: Compiler, batch: int, width: Width) -> Step:
    queries = [torch.randint(0, 10**6, [batch]) for _ in range(BATCHES)]
    tower = for_serving(Tower(10**6, width), queries[:1], compiler)
    turns = itertools.cycle(queries)

    return lambda: tower(next(turns))


def carry(carried: list[Tensor], results: Iterable[Tensor]) -> None:
    """Makes a step's results the next one's inputs. A CUDA graph needs them in the same memory."""
    for place, result in enumerate(results):
        carried[place] = carried[place].copy_(result) if result.is_cuda else result


class TokenDrawer(nn.Module):
    def __init__(self, width: Width) -> None:
        super().__init__()
        self.table = nn.Embedding(TOKEN_KINDS, width(64))
        self.lstm = nn.LSTMCell(width(64), width(256))
        self.scores = nn.Linear(width(256), TOKEN_KINDS)

    def forward(self, token: Tensor, output: Tensor, cell: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        output, cell = self.lstm(self.table(token), (output, cell))
        return self.scores(output).softmax(-1).multinomial(1).view(-1), output, cell


def generate(compiler: Compiler, batch: int, width: Width) -> Step:
    carried = [torch.zeros(batch, dtype=torch.int64), *torch.zeros(2, batch, width(256))]
    draw = for_serving(TokenDrawer(width), carried, compiler)

    def step() -> Tensor:
        carry(carried, draw(*carried))
        return carried[0]

    return step
