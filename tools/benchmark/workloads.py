"""The jobs that are timed. Each also has a function of its name in torch_jobs.py."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Workload:
    config: str  # In configs/.
    flags: tuple[str, ...] = ()  # For `paddle_trainer time`.
    serves: bool = False  # Whether it only predicts, so that frozen TorchScript can run it too.


WORKLOADS = {
    "mlp": Workload("mlp.prototxt"),
    "text": Workload("text.prototxt", ("--sequence_length=32",)),
    "towers": Workload("towers.prototxt"),
    "cnn": Workload("cnn.prototxt"),
    "embed": Workload("towers.prototxt", ("--mode=predict", "--batch_size=1"), serves=True),
    "lstm": Workload("lstm.prototxt", ("--sequence_length=64",)),
    "gpt": Workload("gpt.prototxt", ("--sequence_length=64",)),
    "generate": Workload("lstm.prototxt", ("--mode=generate", "--batch_size=1")),
}
