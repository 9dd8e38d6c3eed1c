"""The jobs that are timed. Each is also a function in torch_jobs.py or torch_models.py."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

CONFIGS = Path(__file__).resolve().parent / "configs"
LENGTH = 64  # The number of tokens in a language model's sequences.
TOKEN_KINDS = 65


@dataclass(frozen=True)
class Sizes:
    """Overrides for the sizes in the workloads' configs. A value of 0 keeps the config's."""

    batch_size: int = 0
    hidden: int = 0
    widen: int = 1

    def batch(self, written: int) -> int:
        return self.batch_size or written

    def width(self, written: int) -> int:
        """The new size of a hidden layer, embedding or set of channels."""
        return (self.hidden or written) * self.widen


Width = Callable[[int], int]


@dataclass(frozen=True)
class Workload:
    config: str  # In configs/.
    batch_size: int
    multiplications: Callable[[Width], float]  # For one sample, forward and backward.
    flags: tuple[str, ...] = ()  # For `paddle_trainer time`.
    # For a workload that only predicts: a row of data, from which a model is made to export.
    sample: str = ""
    pairs: Callable[[Width], float] = lambda _: 0  # Multiplications for each pair of samples.
    is_sparse: bool = False  # Whether PyTorch's gradients are, which no CUDA graph can capture.

    @property
    def trains(self) -> bool:
        return not any(flag.startswith("--mode") for flag in self.flags)

    def flops(self, sizes: Sizes) -> float:
        batch = sizes.batch(self.batch_size)
        return 2 * batch * (self.multiplications(sizes.width) + batch * self.pairs(sizes.width))

    def config_text(self, sizes: Sizes) -> str:
        text = (CONFIGS / self.config).read_text()
        return re.sub(r"\bsize: (\d+)", lambda size: f"size: {sizes.width(int(size[1]))}", text)


# Training takes three products for each weight, or two where the input needs no gradient.


def mlp(width: Width) -> float:
    return 2 * 784 * width(256) + 3 * (width(256) + 10) * width(128)


def tower(width: Width) -> float:
    return 2 * width(64) * width(128)


def lstm_step(width: Width) -> float:
    return (4 * (width(64) + width(256)) + TOKEN_KINDS) * width(256)


def cnn(width: Width) -> float:
    dense = (7 * 7 * width(64) + 10) * width(128)
    return 2 * 28 * 28 * 9 * width(32) + 3 * (14 * 14 * 9 * width(32) * width(64) + dense)


def gpt(width: Width) -> float:
    block = 4 * width(128) + 2 * width(512) + LENGTH + 1  # A causal head sees half of the steps.
    return 3 * LENGTH * (4 * block + TOKEN_KINDS) * width(128)


SEQUENCES = (f"--sequence_length={LENGTH}",)

STANDARD_WORKLOADS = {
    "mlp": Workload("mlp.prototxt", 64, mlp),
    "text": Workload(
        "text.prototxt", 64, lambda w: 3 * 77 * w(64), ("--sequence_length=32",), is_sparse=True
    ),
    "towers": Workload(
        "towers.prototxt", 256, lambda w: 6 * tower(w), pairs=lambda w: 3 * w(64), is_sparse=True
    ),
    "lstm": Workload("lstm.prototxt", 32, lambda w: 3 * LENGTH * lstm_step(w), SEQUENCES),
    "cnn": Workload("cnn.prototxt", 64, cnn),
    "gpt": Workload("gpt.prototxt", 12, gpt, SEQUENCES),
    "embed": Workload(
        "towers.prototxt", 1, tower, ("--mode=predict",), '{"query_id": 0, "item_id": 0}'
    ),
    "generate": Workload(
        "lstm.prototxt", 1, lstm_step, ("--mode=generate",), '{"tokens": [0], "targets": [0]}'
    ),
}

# These have the shapes of published models, so only their batch size can be changed.
MODEL_WORKLOADS = {
    "resnet": Workload("resnet.prototxt", 16, lambda _: 3 * 1.814e9 - 1.18e8),
    "minilm": Workload("minilm.prototxt", 32, lambda _: 3 * LENGTH * 1.09e7, SEQUENCES),
    "smollm2": Workload("smollm2.prototxt", 1, lambda _: 1.345e8, ("--mode=generate", *SEQUENCES)),
}

WORKLOADS = STANDARD_WORKLOADS | MODEL_WORKLOADS
