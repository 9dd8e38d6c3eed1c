"""Records what PyTorch computes in float64, beside the config that should compute the same.

A file's "config" metadata is that config. Its tensors are:

    <layer>.<parameter>       the first weights, as in a state_dict
    batch<n>/<layer>          the data of step n, with <layer>.lengths for a sequence
    output/<layer>            of each layer that nothing reads; a loss gives its mean
    output_gradient/<layer>   where backward starts
    gradient/<name>           of each trained parameter and each data layer of floats

With running statistics or an ensemble there is also prediction/<layer>, of the same layers as
output/, for batch1 in PyTorch's eval mode.

A training case has ten batches and, in place of the last three kinds, "learning_rates", "losses"
and trained/<name>.
"""

import itertools
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from safetensors.numpy import save_file
from torch import Tensor, nn

LENGTHS = [3, 0, 1, 6, 2]  # Of each sample's sequence.
SAMPLES = len(LENGTHS)
OFFSETS = torch.tensor([0, *itertools.accumulate(LENGTHS)][:-1])
STEPS = 10


def random_floats(*shape: int) -> Tensor:
    """Doubles that floats hold exactly, so that both sides start from the same numbers."""
    return torch.randn(shape, dtype=torch.float32).double()


def own_name(name: str) -> str:
    """What paddle_lite calls one of PyTorch's parameters."""
    return name.replace("parametrizations.weight.original0", "weight_g").replace(
        "parametrizations.weight.original1", "weight_v"
    )


class Case:
    """A network, told layer by layer together with the values that PyTorch gives."""

    def __init__(self) -> None:
        self.modules = nn.ModuleDict()
        self.tensors: dict[str, Tensor] = {}
        self.settings = ""  # The config outside its model.
        self.has_eval_mode = False  # Whether a layer predicts otherwise than it trains.
        self.start_batch(0)

    def start_batch(self, step: int) -> None:
        self.step = step
        self.layers: list[str] = []
        self.data: dict[str, Tensor] = {}
        self.outputs: dict[str, Tensor] = {}
        self.objective = torch.zeros((), dtype=torch.float64)

    def floats(
        self,
        name: str,
        *shape: int,
        sequence: bool = False,
        fill: Callable = random_floats,
        lengths: Sequence[int] = LENGTHS,
    ) -> Tensor:
        """A data layer of floats, with a row for each sample or step."""
        values = fill(sum(lengths) if sequence else SAMPLES, *shape).requires_grad_()
        return self._add_data(name, values, f"shape: {list(shape)}", lengths if sequence else ())

    def ids(
        self,
        name: str,
        vocab_size: int,
        *shape: int,
        first_id: int = 0,
        sequence: bool = False,
        lengths: Sequence[int] = LENGTHS,
    ) -> Tensor:
        """A data layer of ids. They are returned counted from 0, as PyTorch wants them."""
        values = torch.randint(vocab_size, (sum(lengths) if sequence else SAMPLES, *shape))
        options = f"vocab_size: {vocab_size} first_id: {first_id} shape: {list(shape)}"
        self._add_data(name, values + first_id, options, lengths if sequence else ())
        return values

    def module(self, name: str, module: nn.Module) -> nn.Module:
        """Gives a layer's module random parameters. In later steps, returns the first one."""
        if name not in self.modules:
            self.modules[name] = module.double()
            for key, parameter in self.modules.named_parameters():
                if key not in self.tensors:
                    parameter.data = random_floats(*parameter.shape) / 2
                    self.tensors[key] = parameter.detach().clone()
            for key, buffer in self.modules.named_buffers():
                if key not in self.tensors:
                    if buffer.is_floating_point():
                        buffer.data = (torch.rand(buffer.shape) + 0.25).double()
                    self.tensors[key] = buffer.clone()
        return self.modules[name]

    def layer(self, name: str, kind: str, inputs: str, value: Tensor, options: str = "") -> Tensor:
        """A layer that should give `value`. `inputs` is names with spaces between them."""
        reads = "".join(f' input: "{each}"' for each in inputs.split())
        self.layers.append(f'layer {{ name: "{name}" type: "{kind}"{reads} {options} }}')
        for each in inputs.split():
            self.outputs.pop(each, None)
        self.outputs[name] = value
        return value

    def loss(
        self, name: str, kind: str, inputs: str, mean: Tensor, options: str = "", weight: float = 1
    ) -> None:
        self.layer(name, kind, inputs, mean, f"{options} loss_weight: {weight}")
        self.objective = self.objective + weight * mean

    def record_gradients(self) -> None:
        for name, value in self.outputs.items():
            self.tensors[f"output/{name}"] = value
            if value.dim() > 0:
                gradient = self.tensors[f"output_gradient/{name}"] = random_floats(*value.shape)
                self.objective = self.objective + (value * gradient).sum()
        self.objective.backward()
        for name, leaf in [*self.data.items(), *self.modules.named_parameters()]:
            if leaf.grad is not None:
                self.tensors[f"gradient/{own_name(name)}"] = leaf.grad

    def record_predictions(self, describe: Callable[["Case"], None]) -> None:
        for key, buffer in self.modules.named_buffers():
            buffer.data = self.tensors[key]
        self.modules.eval()
        self.start_batch(1)
        describe(self)
        for name, value in self.outputs.items():
            self.tensors[f"prediction/{name}"] = value

    def record_training(self, learning_rates: Sequence[float], losses: Sequence[float]) -> None:
        self.tensors["learning_rates"] = torch.tensor(learning_rates)
        self.tensors["losses"] = torch.tensor(losses)
        for name, value in [*self.modules.named_parameters(), *self.modules.named_buffers()]:
            if value.is_floating_point():
                self.tensors[f"trained/{own_name(name)}"] = value

    def save(self, path: Path) -> None:
        config = "\n".join(["model {", *self.layers, "}", self.settings])
        arrays = {
            name: t.detach().numpy().astype("float32" if t.is_floating_point() else "int32", "C")
            for name, t in self.tensors.items()
        }
        save_file(arrays, path, {"config": config})

    def _add_data(self, name: str, values: Tensor, options: str, lengths: Sequence[int]) -> Tensor:
        self.data[name] = self.tensors[f"batch{self.step}/{name}"] = values
        if lengths:
            self.tensors[f"batch{self.step}/{name}.lengths"] = torch.tensor(lengths)
            options += " sequence: true"
        self.layers.append(f'layer {{ name: "{name}" type: "data" data {{ {options} }} }}')
        return values


CASES: dict[str, Callable[[Case], None]] = {}


def case(**choices: Sequence) -> Callable:
    """Registers a function as one case for each combination of its arguments' choices."""

    def register(function: Callable) -> Callable:
        for values in itertools.product(*choices.values()):
            arguments = dict(zip(choices, values, strict=True))
            words = [function.__name__, *(_word(*argument) for argument in arguments.items())]
            name = "_".join(word for word in words if word)
            assert name not in CASES, name
            CASES[name] = lambda c, arguments=arguments: function(c, **arguments)
        return function

    return register


def _word(key: str, value: object) -> str:
    if isinstance(value, bool):
        return key if value else ""
    return value.lower() if isinstance(value, str) else f"{key}{value}".replace("-", "_minus")
