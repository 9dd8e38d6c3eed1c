"""The workloads that have the shapes of published models, written as those of torch_jobs.py are."""

import itertools

import torch
from torch import Tensor, nn, optim
from torch.nn import functional

from torch_jobs import Compiler, Step, adam, carry, classifier_loss, random_images, training_step
from workloads import LENGTH, Width


def normed_conv(inputs: int, outputs: int, kernel: int, stride: int) -> nn.Module:
    conv = nn.Conv2d(inputs, outputs, kernel, stride, padding=kernel // 2, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs))


class BasicBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.first = normed_conv(inputs, outputs, 3, stride)
        self.second = normed_conv(outputs, outputs, 3, 1)
        self.skip = nn.Identity() if stride == 1 else normed_conv(inputs, outputs, 1, stride)

    def forward(self, images: Tensor) -> Tensor:
        residual: Tensor = self.second(self.first(images).relu_())
        return residual.add_(self.skip(images)).relu_()


def resnet(compiler: Compiler, batch: int, _width: Width) -> Step:
    channels = [64, 64, 64, 128, 128, 256, 256, 512, 512]
    network = nn.Sequential(normed_conv(3, 64, 7, 2), nn.ReLU(True), nn.MaxPool2d(3, 2, 1))
    network.extend(BasicBlock(*pair) for pair in itertools.pairwise(channels))
    network.extend([nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, 1000)])
    network.to(memory_format=torch.channels_last)
    return training_step(
        compiler(classifier_loss(network)),
        lambda: optim.SGD(network.parameters(), 0.01, momentum=0.9, fused=True),
        lambda: [random_images(batch, 224, 3), torch.randint(0, 1000, [batch])],
    )


class EncoderBlock(nn.Module):
    def __init__(self, size: int, wide: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.project, self.gather = nn.Linear(size, 3 * size), nn.Linear(size, size)
        self.mlp = nn.Sequential(nn.Linear(size, wide), nn.GELU(), nn.Linear(wide, size))
        self.attention_norm, self.mlp_norm = nn.LayerNorm(size), nn.LayerNorm(size)

    def forward(self, steps: Tensor) -> Tensor:
        by_head = self.project(steps).view(*steps.shape[:2], 3 * self.heads, -1).transpose(1, 2)
        mixed = functional.scaled_dot_product_attention(*by_head.chunk(3, 1))
        steps = self.attention_norm(steps + self.gather(mixed.transpose(1, 2).flatten(2)))
        return self.mlp_norm(steps + self.mlp(steps))


def minilm(compiler: Compiler, batch: int, _width: Width) -> Step:
    tokens, size, classes = 30522, 384, 77
    table, places = nn.Embedding(tokens, size), nn.Embedding(LENGTH, size)
    blocks = nn.Sequential(nn.LayerNorm(size), *[EncoderBlock(size, 1536, 12) for _ in range(6)])
    scores = nn.Linear(size, classes)

    def loss(ids: Tensor, labels: Tensor) -> Tensor:
        return functional.cross_entropy(scores(blocks(table(ids) + places.weight).mean(1)), labels)

    return training_step(
        compiler(loss),
        lambda: adam(nn.ModuleList([table, places, blocks, scores]), 1e-4),
        lambda: [torch.randint(0, tokens, [batch, LENGTH]), torch.randint(0, classes, [batch])],
    )


class DecoderBlock(nn.Module):
    """A block of SmolLM2 for one new token, with a static KV cache and fused projections."""

    HEADS, KV_HEADS, HEAD_SIZE, WIDE = 9, 3, 64, 1536
    SIZE = HEADS * HEAD_SIZE

    def __init__(self, batch: int) -> None:
        super().__init__()
        self.attention_norm, self.mlp_norm = nn.RMSNorm(self.SIZE), nn.RMSNorm(self.SIZE)
        self.project = nn.Linear(self.SIZE, self.SIZE + 2 * self.KV_HEADS * self.HEAD_SIZE, False)
        self.gather = nn.Linear(self.SIZE, self.SIZE, False)
        self.widen = nn.Linear(self.SIZE, 2 * self.WIDE, False)
        self.narrow = nn.Linear(self.WIDE, self.SIZE, False)
        self.keys, self.values = torch.zeros(2, batch, self.KV_HEADS, LENGTH, self.HEAD_SIZE)

    def forward(self, steps: Tensor, position: int, cos: Tensor, sin: Tensor) -> Tensor:
        heads = self.project(self.attention_norm(steps)).view(len(steps), -1, self.HEAD_SIZE)
        turned, values = heads.split([self.HEADS + self.KV_HEADS, self.KV_HEADS], 1)
        turned = turned * cos + turned.roll(self.HEAD_SIZE // 2, -1) * sin
        self.keys[:, :, position] = turned[:, self.HEADS :]
        self.values[:, :, position] = values
        # The query heads of a group count as the steps of one head, so no key is copied.
        queries = turned[:, : self.HEADS].unflatten(1, (self.KV_HEADS, -1))
        mixed = functional.scaled_dot_product_attention(
            queries, self.keys[:, :, : position + 1], self.values[:, :, : position + 1]
        )
        steps = steps + self.gather(mixed.flatten(1))
        gate, up = self.widen(self.mlp_norm(steps)).chunk(2, -1)
        return steps + self.narrow(functional.silu(gate) * up)


def smollm2(compiler: Compiler, batch: int, _width: Width) -> Step:
    table, norm = nn.Embedding(49152, DecoderBlock.SIZE), nn.RMSNorm(DecoderBlock.SIZE)
    nn.init.normal_(table.weight, std=0.02)
    blocks = [DecoderBlock(batch) for _ in range(30)]
    half = DecoderBlock.HEAD_SIZE // 2
    angles = torch.outer(torch.arange(LENGTH), 1e4 ** (-torch.arange(half) / half))
    cos, sin = angles.cos().repeat(1, 2), torch.cat([-angles.sin(), angles.sin()], 1)

    def draw(tokens: Tensor, position: int) -> Tensor:
        steps = table(tokens)
        for block in blocks:
            steps = block(steps, position, cos[position], sin[position])
        return functional.linear(norm(steps), table.weight).softmax(-1).multinomial(1).view(-1)

    drawn = [torch.zeros(batch, dtype=torch.int64)]
    # A CUDA graph repeats the position that it captured, so that is one near the middle.
    positions = itertools.islice(itertools.cycle(range(LENGTH)), LENGTH // 2, None)
    compiled = compiler(draw)

    def step() -> Tensor:
        carry(drawn, [compiled(drawn[0], next(positions))])
        return drawn[0]

    return step
